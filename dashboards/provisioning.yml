# Copy to /etc/grafana/provisioning/dashboards/rdmawatch.yml.
apiVersion: 1
providers:
  - name: rdmawatch
    folder: RDMA
    type: file
    options:
      # Grafana takes every JSON file here for a dashboard, so the folder must hold nothing else.
      path: /var/lib/grafana/dashboards/rdmawatch
