# Prometheus's alert rules, for a scrape job named nearspan. docs/events.md has the job.
groups:
  - name: nearspan
    rules:
      - alert: NearspanDown
        expr: up{job="nearspan"} == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} does not answer, or refuses the key for its metrics." }

      # Each replica reports every source. One that sends no heartbeats is offline whenever nobody passes.
      - alert: NearspanSourceOffline
        expr: max by (gallery, source) (nearspan_source_online{heartbeats="true"}) == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.source }} of {{ $labels.gallery }} is offline." }

      - alert: NearspanFailing
        expr: >-
          sum by (instance) (rate(nearspan_requests_total{status=~"5.."}[5m]))
          / sum by (instance) (rate(nearspan_requests_total[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} fails over 5% of requests. See its log, and its disk." }

      - alert: NearspanSlow
        expr: >-
          histogram_quantile(0.95,
          sum by (instance, le) (rate(nearspan_request_seconds_bucket{route=~".*/(classify|verify)"}[10m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} takes over a second for one answer in twenty." }

      - alert: NearspanNobodyNamed
        expr: >-
          sum(increase(nearspan_probes_total{outcome="named"}[1h])) == 0
          and sum(increase(nearspan_probes_total[1h])) > 50
        labels: { severity: warning }
        annotations: { summary: "Nobody has been named in an hour of probes. Look at the cameras and the light." }

      - alert: NearspanPicturesShown
        expr: sum(increase(nearspan_refusals_total{cause=~"picture|enrolled_photo"}[10m])) > 5
        labels: { severity: warning }
        annotations: { summary: "Photos or screens are being shown to a camera. See `nearspan attempts`." }
