# Rates and shares for dashboards. No alert depends on them.
groups:
  - name: rdmawatch-recording
    interval: 1m
    rules:
      - record: port:rdmawatch_receive_bytes:rate5m
        expr: rate(rdmawatch_port_receive_bytes_total[5m])
      - record: port:rdmawatch_transmit_bytes:rate5m
        expr: rate(rdmawatch_port_transmit_bytes_total[5m])
      # Not from the two above: vmalert adds its external labels to those, and they would match no raw series.
      - record: port:rdmawatch_receive_utilisation:ratio_rate5m
        expr: rate(rdmawatch_port_receive_bytes_total[5m]) / rdmawatch_port_rate_bytes_per_second
      - record: port:rdmawatch_transmit_utilisation:ratio_rate5m
        expr: rate(rdmawatch_port_transmit_bytes_total[5m]) / rdmawatch_port_rate_bytes_per_second

      # As in the daemon, a share needs 1,000 packets a second: one mark on an idle link means nothing.
      - record: port:rdmawatch_ecn_marked:ratio_rate5m
        expr: rate(rdmawatch_ecn_marked_packets_total[5m]) / (rate(rdmawatch_port_receive_packets_total[5m]) >= 1000)
      - record: port:rdmawatch_out_of_sequence:ratio_rate5m
        expr: rate(rdmawatch_out_of_sequence_total[5m]) / (rate(rdmawatch_port_receive_packets_total[5m]) >= 1000)

      - record: priority:rdmawatch_pause_received:ratio_rate5m
        expr: rate(rdmawatch_pfc_pause_received_seconds_total[5m])
      - record: priority:rdmawatch_pause_sent:ratio_rate5m
        expr: rate(rdmawatch_pfc_pause_sent_seconds_total[5m])
