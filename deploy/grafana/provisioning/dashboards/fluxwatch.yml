apiVersion: 1
providers:
  - name: fluxwatch
    type: file
    options:
      path: /var/lib/grafana/dashboards
