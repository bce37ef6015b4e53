# Retrievers that render: docker compose -f deploy/compose.yaml -f deploy/compose.browser.yaml up -d
x-rendering: &rendering
  build: {context: .., dockerfile: deploy/Dockerfile, target: browser}
  init: true
  # Docker's own profile refuses the user namespaces that Chromium's sandbox is made of.
  security_opt: ["seccomp=unconfined"]

services:
  retriever-1: *rendering
  retriever-2: *rendering
