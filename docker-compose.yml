# The single server:  docker compose up --detach
# Its admin key:      docker compose exec nearspan nearspan key show
# With cameras:       docker compose --profile cameras up --detach  (see docs/events.md)
name: nearspan

services:
  nearspan:
    build: .
    image: nearspan:local
    pull_policy: build
    restart: unless-stopped
    init: true
    ports:
      # Loopback only, since plain HTTP would show keys and faces to the network. docs/deploying.md adds TLS.
      - ${NEARSPAN_PUBLISH:-127.0.0.1:8000:8000}
    environment:
      NEARSPAN_API_KEY: ${NEARSPAN_API_KEY:-}
      NEARSPAN_CORS_ORIGINS: ${NEARSPAN_CORS_ORIGINS:-}
      # For the download of the networks. Each is passed on only where it is set.
      HF_ENDPOINT:
      HF_HUB_OFFLINE:
      HTTPS_PROXY:
      ALL_PROXY:
      NO_PROXY:
    volumes:
      - data:/data
      - networks:/opt/nearspan/networks
    read_only: true
    tmpfs:
      - /tmp:mode=1777
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 40s

  watch:
    profiles: [cameras]
    image: nearspan:local
    pull_policy: never
    command: [nearspan, watch, "${NEARSPAN_WATCH_GALLERY:-staff}", /etc/nearspan/cameras.toml]
    restart: unless-stopped
    init: true
    depends_on:
      nearspan: { condition: service_healthy }
    environment:
      NEARSPAN_URL: http://nearspan:8000
      NEARSPAN_API_KEY: ${NEARSPAN_WATCH_KEY:-}
    volumes:
      - networks:/opt/nearspan/networks:ro
      - type: bind
        source: ./cameras.toml
        target: /etc/nearspan/cameras.toml
        read_only: true
        bind: { create_host_path: false }
    # The image's check asks a server. Whether the cameras work is in `nearspan source list`.
    healthcheck: { disable: true }
    # Its output names people, and no erasure reaches a log. So little is kept.
    logging: { driver: local, options: { max-size: 100k, max-file: "2" } }
    read_only: true
    tmpfs:
      - /tmp:mode=1777
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
  networks:
