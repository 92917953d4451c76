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
# For a container that will reach no hub, `--build-arg NETWORKS=faces` puts those sets into the image.
# A failed download fails the build, so that it is never cached as a good layer.
ARG NETWORKS HF_ENDPOINT
ENV NEARSPAN_NETWORKS_DIR=/opt/nearspan/networks
RUN if [ -n "$NETWORKS" ]; then /opt/nearspan/bin/nearspan networks fetch $NETWORKS; fi

FROM python
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp --shell /usr/sbin/nologin nearspan \
 && install --directory --owner nearspan --group nearspan --mode 700 /data
COPY --from=build /opt/nearspan /opt/nearspan
RUN install --directory --owner nearspan --group nearspan /opt/nearspan/networks
ENV PATH=/opt/nearspan/bin:/usr/local/bin:/usr/bin:/bin \
    NEARSPAN_DATA_DIR=/data \
    NEARSPAN_NETWORKS_DIR=/opt/nearspan/networks
USER 10001:10001
WORKDIR /data
VOLUME /data /opt/nearspan/networks
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m \
  CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
# Where the download fails it says why, the server does without, and the next start tries again.
CMD ["sh", "-c", "nearspan networks fetch >/dev/null; exec nearspan serve --host 0.0.0.0"]
