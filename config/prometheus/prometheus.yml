# An example to run as it is, or to merge into your own. See docs/prometheus.md.
global:
  evaluation_interval: 15s
  # Where runbook links point: your copy of rdmawatch's docs folder, without a final slash.
  # external_labels:
  #   rdmawatch_docs: https://wiki.example.org/rdmawatch

rule_files:
  - recording.yml
  - fleet.yml
  - alerts.yml
  # To judge symbol errors, link downs and PFC pause growth here instead of in each daemon:
  # - alerts-promql.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  # RdmaWatchDown looks for these job names.
  - job_name: rdmawatch
    # A multiple of the daemon's counter intervals, so that rate() is not distorted.
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:19879"]
        # Nodes that should have the same cards and cabling.
        labels: {peer_group: compute}

  # `rdmawatch fabric serve`: about 24 series for each linked port, so 600,000 for 25,704 ports.
  - job_name: rdmawatch-fabric
    # Its sweep_interval.
    scrape_interval: 30s
    scrape_timeout: 25s
    static_configs:
      - targets: []  # such as ["mgmt1:19880"]
