# An example: put your own mail server and addresses in place of these.
global:
  smtp_smarthost: "127.0.0.1:25"
  smtp_from: fluxwatch@example.org
  smtp_require_tls: false

route:
  receiver: operators
  group_by: [alertname, instance]
  group_wait: 1m
  repeat_interval: 24h
  routes:
    - matchers: ['audience = "science"']
      receiver: scientists

# While the service is failing, that it is behind is no further news.
inhibit_rules:
  - source_matchers: ['alertname = "FluxwatchFault"']
    target_matchers: ['alertname =~ "FluxwatchDaysOverdue|FluxwatchCycleSilent"']
    equal: [instance]

receivers:
  - name: operators
    email_configs:
      - to: operators@example.org
        send_resolved: true
  - name: scientists
    email_configs:
      - to: scientists@example.org
