# One frontend and two retrievers. First: deploy/make-secrets deploy/secrets retriever-1 retriever-2
name: pagetext

x-pagetext: &pagetext
  build: {context: .., dockerfile: deploy/Dockerfile}
  env_file: secrets/token.env
  restart: unless-stopped
  stop_grace_period: 90s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-retriever: &retriever
  <<: *pagetext
  command: [retriever, --host, 0.0.0.0]
  secrets: [retriever.pem, retriever.key]
  environment:
    PAGETEXT_TLS_CERT_FILE: /run/secrets/retriever.pem
    PAGETEXT_TLS_KEY_FILE: /run/secrets/retriever.key

services:
  frontend:
    <<: *pagetext
    command: [frontend, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    secrets: [ca.pem]
    volumes:
      # Waiting documents spill into /tmp, so it is a volume on disk and not a tmpfs.
      - /tmp
      # A folder, since a mount of one file keeps the old text when an editor replaces that file.
      - {type: bind, source: ./secrets/clients, target: /etc/pagetext, read_only: true, bind: {create_host_path: false}}
    environment:
      PAGETEXT_RETRIEVERS: r1=https://retriever-1:8100,r2=https://retriever-2:8100
      PAGETEXT_TIER_CA_FILE: /run/secrets/ca.pem
      PAGETEXT_CLIENTS_FILE: /etc/pagetext/clients.toml
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
  retriever-1:
    <<: *retriever
    volumes: ["retriever-1:/var/lib/pagetext", /tmp]
  retriever-2:
    <<: *retriever
    volumes: ["retriever-2:/var/lib/pagetext", /tmp]

volumes:
  retriever-1:
  retriever-2:

secrets:
  ca.pem: {file: secrets/ca.pem}
  retriever.pem: {file: secrets/retriever.pem}
  retriever.key: {file: secrets/retriever.key}
