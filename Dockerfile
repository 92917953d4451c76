# One image for the single server, a cluster's replicas and its workers.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS python
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates python3 \
 && rm -rf /var/lib/apt/lists/*

FROM python AS build
RUN apt-get update \
 && apt-get install --yes --no-install-recommends python3-venv \
 && python3 -m venv /opt/nearspan
WORKDIR /src
# The lock comes first, so that a change to the source installs no library again.
COPY requirements/cluster.txt ./
RUN /opt/nearspan/bin/pip install --no-cache-dir --no-deps --only-binary :all: --requirement cluster.txt
COPY pyproject.toml README.md LICENSE* ./
COPY app app
COPY nearspan nearspan
RUN /opt/nearspan/bin/pip install --no-cache-dir --no-deps .
# Where the hub cannot be reached this says so, and the image does without. HF_ENDPOINT names a mirror.
ARG HF_ENDPOINT HF_HUB_OFFLINE
RUN mkdir /opt/nearspan/networks \
 && (NEARSPAN_NETWORKS_DIR=/opt/nearspan/networks /opt/nearspan/bin/nearspan networks fetch || true)

FROM python
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp --shell /usr/sbin/nologin nearspan \
 && install --directory --owner nearspan --group nearspan --mode 700 /data
COPY --from=build /opt/nearspan /opt/nearspan
ENV PATH=/opt/nearspan/bin:/usr/local/bin:/usr/bin:/bin \
    NEARSPAN_DATA_DIR=/data \
    NEARSPAN_NETWORKS_DIR=/opt/nearspan/networks
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["nearspan", "serve", "--host", "0.0.0.0"]
