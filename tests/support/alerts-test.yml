# For `promtool test rules`.
rule_files: [../../deploy/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'nearspan_source_online{instance="a",gallery="staff",source="door",heartbeats="true"}', values: 1 0x9 }
      - { series: 'nearspan_source_online{instance="b",gallery="staff",source="door",heartbeats="true"}', values: 1 0x9 }
      - { series: 'nearspan_source_online{instance="a",gallery="staff",source="hall",heartbeats="true"}', values: 1 0 1x8 }
      - { series: 'nearspan_source_online{instance="a",gallery="home",source="drive",heartbeats="false"}', values: 0x10 }
    alert_rule_test:
      - { eval_time: 2m, alertname: NearspanSourceOffline, exp_alerts: [] }
      - eval_time: 4m
        alertname: NearspanSourceOffline
        exp_alerts:
          - exp_labels: { severity: critical, gallery: staff, source: door }
            exp_annotations: { summary: door of staff is offline. }
