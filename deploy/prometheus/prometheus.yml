# Merge this into Prometheus's own settings. The rules and the dashboard rely on the job's name.
global:
  scrape_interval: 1m
  evaluation_interval: 1m

rule_files:
  - fluxwatch.rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: fluxwatch
    static_configs:
      # One address for each domain, as in its service.listen.
      - targets: ["127.0.0.1:9847"]
