# The single server:  docker compose up --detach
# Its admin key:      docker compose exec nearspan nearspan key show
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

volumes:
  data:
  networks:
