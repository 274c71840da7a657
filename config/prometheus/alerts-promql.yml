# Symbol errors, link downs and PFC pause growth judged by Prometheus from the raw counters, for sites that tune
# centrally. Needs Prometheus 2.42 or vmalert 1.92 or later, for keep_firing_for.
groups:
  - name: rdmawatch-promql
    rules:
      # These make alerts.yml stop forwarding the daemon's verdict on the same rules.
      - record: rdmawatch:rule:in_promql
        expr: vector(1)
        labels: {rule: RdmaSymbolErrors}
      - record: rdmawatch:rule:in_promql
        expr: vector(1)
        labels: {rule: RdmaLinkDowned}
      - record: rdmawatch:rule:in_promql
        expr: vector(1)
        labels: {rule: RdmaPfcPauseGrowth}

      # Ports in maintenance, which their own node or a fabric daemon has announced.
      - record: port:rdmawatch_maintenance:info
        expr: |
          max by (job, instance, device, port) (
            rdmawatch_maintenance{guid="", port!=""}
            or max by (node_guid, port) (
              label_replace(label_replace(
                rdmawatch_excused_until_timestamp_seconds{cause="work"} > time(),
                "node_guid", "$1", "cable", "(.*)/.*"), "port", "$1", "cable", ".*/(.*)")
            ) ^ 0
            * on (node_guid) group_left (job, instance, device) (
              rdmawatch_device_info and on (node_guid) count by (node_guid) (rdmawatch_device_info) == 1
            )
          )

      # Errors come with every link drop, so a window that holds a drop is left to RdmaLinkDowned.
      - record: port:rdmawatch_bit_errors:ratio
        expr: |
          (
            (rate(rdmawatch_port_symbol_errors_total[12m]) and increase(rdmawatch_port_symbol_errors_total[12m]) >= 3)
            or
            (rate(rdmawatch_phy_symbol_errors_total[12m]) and increase(rdmawatch_phy_symbol_errors_total[12m]) >= 3)
          )
          / ignoring (netdev) group_left () (8 * max_over_time(rdmawatch_port_rate_bytes_per_second[12m]))
          unless ignoring (netdev) increase(rdmawatch_port_link_downed_total[12m]) > 0
          unless increase(rdmawatch_phy_link_down_events_total[12m]) > 0
          unless on (job, instance, device, port) max_over_time(port:rdmawatch_maintenance:info[12m])

      - alert: RdmaSymbolErrors
        expr: port:rdmawatch_bit_errors:ratio > 1e-14
        keep_firing_for: 5m
        labels: {severity: warning}
        annotations: &symbol_errors
          summary: Symbol errors are growing on an RDMA link.
          description: >-
            {{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }}{{ with $labels.netdev }}
            ({{ . }}){{ end }} has too high a bit error ratio. Run 'rdmawatch diagnose
            {{ $labels.device }}/{{ $labels.port }}' there for the counts. Clean and reseat both ends of the cable. If
            the errors go on, replace the cable, then try another switch port.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmasymbolerrors

      # One event can give 16 errors. Neither that nor a port without RDMA is worth a page.
      - alert: RdmaSymbolErrors
        expr: |
          port:rdmawatch_bit_errors:ratio > 1e-12
          and (
            increase(rdmawatch_port_symbol_errors_total[12m]) > 16
            or increase(rdmawatch_phy_symbol_errors_total[12m]) > 16
          )
          unless ignoring (netdev, role) rdmawatch_port_role_info{role=~"no_rdma|nvswitch_bridge"}
        keep_firing_for: 5m
        labels: {severity: critical}
        annotations: *symbol_errors

      # The window is shorter than a reboot, so that it never compares counters from both sides of one.
      # VictoriaMetrics counts a new series from 0, so without the second condition old drops would fire.
      - alert: RdmaLinkDowned
        expr: |
          max without (netdev) (
            increase(rdmawatch_port_link_downed_total[2m]) > 0
              and max_over_time(rdmawatch_port_link_downed_total[2m])
                > min_over_time(rdmawatch_port_link_downed_total[2m])
            or increase(rdmawatch_phy_link_down_events_total[2m]) > 0
              and max_over_time(rdmawatch_phy_link_down_events_total[2m])
                > min_over_time(rdmawatch_phy_link_down_events_total[2m])
          )
          unless on (job, instance, device, port) max_over_time(port:rdmawatch_maintenance:info[3m])
        keep_firing_for: 1h
        labels: {severity: warning}
        annotations:
          summary: An RDMA link dropped.
          description: >-
            {{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} lost its link within the last hour. Run
            'rdmawatch events {{ $labels.device }}/{{ $labels.port }}' there to see when, and whether it is back. Unless
            someone worked on the cable or the switch, run 'rdmawatch diagnose {{ $labels.device }}/{{ $labels.port }}',
            and reseat or replace the cable if that finds errors or weak light.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmalinkdowned

      - record: priority:rdmawatch_pause_frames:rate
        expr: |
          label_replace(rate(rdmawatch_pfc_pause_frames_received_total[2m]), "direction", "received", "", "")
          or label_replace(rate(rdmawatch_pfc_pause_frames_sent_total[2m]), "direction", "sent", "", "")
      - record: priority:rdmawatch_paused:ratio
        expr: |
          label_replace(rate(rdmawatch_pfc_pause_received_seconds_total[2m]), "direction", "received", "", "")
          or label_replace(rate(rdmawatch_pfc_pause_sent_seconds_total[2m]), "direction", "sent", "", "")

      - alert: RdmaPfcPauseGrowth
        expr: |
          (priority:rdmawatch_pause_frames:rate > 0 or priority:rdmawatch_paused:ratio > 0)
          unless on (job, instance, device, port) port:rdmawatch_maintenance:info
        for: 5m
        keep_firing_for: 5m
        labels: {severity: info}
        annotations: &pause_growth
          summary: PFC pauses keep growing.
          description: >-
            {{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }}{{ with $labels.netdev }}
            ({{ . }}){{ end }} has {{ $labels.direction }} pauses for minutes{{ with $labels.priority }} on priority
            {{ . }}{{ end }}. Run 'rdmawatch diagnose {{ $labels.device }}/{{ $labels.port }}' there.
            {{ if eq $labels.direction "sent" }}This host cannot keep up: check the card's PCIe link, and the job's NUMA
            placement and memory load.{{ else }}The network holds this host back: look for incast or a peer that sends
            pauses, and check that the switches mark with ECN before they pause.{{ end }}
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapfcpausegrowth

      # Frames say little about the time lost, so they count only where the NIC has no duration counter.
      - alert: RdmaPfcPauseGrowth
        expr: |
          (
            priority:rdmawatch_paused:ratio > 0.05
            or (priority:rdmawatch_pause_frames:rate > 1000 unless priority:rdmawatch_paused:ratio)
          )
          unless on (job, instance, device, port) port:rdmawatch_maintenance:info
        for: 5m
        keep_firing_for: 5m
        labels: {severity: warning}
        annotations: *pause_growth
