apiVersion: 1
datasources:
  - name: Fluxwatch Prometheus
    uid: fluxwatch-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
