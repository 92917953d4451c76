# A cluster on one Docker host. It has no default password: docs/deploying.md makes the three secrets.
#   docker compose --file docker-compose.cluster.yml up --detach
name: nearspan-cluster

x-store-credentials: &store-credentials
  AWS_ACCESS_KEY_ID: nearspan
  AWS_SECRET_ACCESS_KEY: ${STORE_SECRET:?set it in .env, as docs/deploying.md shows}

x-nearspan: &nearspan
  build: .
  restart: unless-stopped
  init: true
  environment:
    <<: *store-credentials
    AWS_ENDPOINT_URL: http://store:8333
    NEARSPAN_STORE_URL: s3://nearspan
    NEARSPAN_DATABASE_URL: postgresql://nearspan@postgres/nearspan
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env, as docs/deploying.md shows}
    NEARSPAN_API_KEY: ${NEARSPAN_API_KEY:?set it in .env, as docs/deploying.md shows}
    NEARSPAN_CORS_ORIGINS: ${NEARSPAN_CORS_ORIGINS:-}
  volumes:
    - networks:/opt/nearspan/networks:ro
  networks: [inside]
  depends_on:
    fetch: {condition: service_completed_successfully}
    postgres: {condition: service_healthy}
    bucket: {condition: service_completed_successfully}
  read_only: true
  tmpfs:
    - /tmp:mode=1777
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 40s

services:
  proxy:
    image: haproxy:lts
    restart: unless-stopped
    ports:
      - ${NEARSPAN_PUBLISH:-127.0.0.1:8000:8000}
    environment:
      NEARSPAN_CERTIFICATE: ${NEARSPAN_CERTIFICATE:-}
    volumes:
      - ./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
      - ${NEARSPAN_CERTIFICATE:-/dev/null}:/run/certificate.pem:ro
    networks: [outside, inside]
    depends_on:
      replica: {condition: service_healthy}

  replica:
    <<: *nearspan
    command: [nearspan, serve, --host, 0.0.0.0]
    deploy: {replicas: 2}

  worker:
    <<: *nearspan
    command: [nearspan, worker]
    healthcheck: {disable: true}  # It has no port.

  # Downloads the networks for the replicas and workers, which reach no hub. Where that fails, they do without.
  fetch:
    <<: *nearspan
    restart: "no"
    command: [sh, -c, "nearspan networks fetch || true"]
    environment:
      HF_ENDPOINT:
      HF_HUB_OFFLINE:
      HTTPS_PROXY:
      ALL_PROXY:
      NO_PROXY:
    volumes:
      - networks:/opt/nearspan/networks
    networks: [outside]
    depends_on: {}
    healthcheck: {disable: true}

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: nearspan
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, as docs/deploying.md shows}
    volumes:
      - catalogue:/var/lib/postgresql/data
    networks: [inside]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, nearspan]
      interval: 3s
      retries: 40

  store:
    image: &seaweedfs chrislusf/seaweedfs:4.18
    restart: unless-stopped
    entrypoint: [weed]
    command:
      - server
      - -dir=/data
      # Only the S3 gateway asks for credentials, so only it listens beyond the container.
      - -ip=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.iam=false
      - -s3.port.iceberg=0
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=256
      - -volume.max=0
      # By default a deleted object's bytes stay until 30% of their volume is deleted.
      - -master.garbageThreshold=0.0000001
    environment: *store-credentials
    volumes:
      - objects:/data
    networks: [inside]
    stop_grace_period: 60s
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=/dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 3s
      retries: 40

  # Makes the bucket, and has each write flushed before it is acknowledged.
  bucket:
    image: *seaweedfs
    network_mode: service:store
    entrypoint: [sh, -c]
    command:
      - >-
        printf '%s\n' 's3.bucket.create -name nearspan' 'fs.configure -locationPrefix /buckets/ -fsync -apply'
        | weed shell -master 127.0.0.1:9333 -filer 127.0.0.1:8888
    depends_on:
      store: {condition: service_healthy}

networks:
  outside:
  inside: {internal: true}

volumes:
  catalogue:
  objects:
  networks:
