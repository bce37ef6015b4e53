# An object store for the retrievers: docker compose -f deploy/compose.yaml -f deploy/compose.seaweedfs.yaml up -d
# deploy/make-secrets makes its keys.
x-storing: &storing
  env_file: [secrets/token.env, secrets/object-store.env]
  environment:
    PAGETEXT_OBJECT_STORE: s3://pagetext
    AWS_ENDPOINT_URL: http://seaweedfs:8333
  networks: [default, objects]
  depends_on: {seaweedfs: {condition: service_healthy}}

services:
  retriever-1: *storing
  retriever-2: *storing
  seaweedfs:
    image: chrislusf/seaweedfs:4.18
    command: [mini, -dir=/data, -admin.ui=false, -webdav=false]
    env_file: secrets/object-store.env
    restart: unless-stopped
    volumes: ["seaweedfs:/data"]
    # Only its S3 port asks for the keys, so only the retrievers may reach it.
    networks: [objects]
    healthcheck:
      # Makes the bucket if it is missing.
      test:
        - CMD-SHELL
        - >-
          echo s3.bucket.list | weed shell -master=localhost:9333 | grep -qw pagetext ||
          { echo s3.bucket.create -name pagetext | weed shell -master=localhost:9333; false; }
      interval: 10s
      start_period: 60s

networks:
  objects: {internal: true}

volumes:
  seaweedfs:
