# What no single daemon can know: that it is down, or that its node differs from the others.
groups:
  - name: rdmawatch-fleet
    rules:
      # Long enough for a reboot.
      - alert: RdmaWatchDown
        expr: up{job=~"rdmawatch|rdmawatch-fabric"} == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: rdmawatch does not answer.
          description: >-
            Prometheus cannot scrape {{ $labels.instance }}, so nothing watches its
            {{ if eq $labels.job "rdmawatch-fabric" }}fabric{{ else }}RDMA ports{{ end }}. Check the node and the
            daemon's log.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/prometheus.md#rdmawatchdown

      # Long enough for a rolling upgrade.
      - alert: RdmaFirmwareDrift
        expr: |
          count by (job, board_id) (
            count by (job, board_id, firmware) (last_over_time(rdmawatch_device_info{board_id!="", firmware!=""}[30m]))
          ) > 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: RDMA cards of one model run different firmware.
          description: >-
            Cards with the board ID {{ $labels.board_id }} run {{ $value }} firmware versions. Bring them to one.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/prometheus.md#rdmafirmwaredrift

      # Only targets with a peer_group label are compared. A node without any device has no port series, yet counts.
      - record: instance:rdmawatch_ports_up:sum
        expr: |
          sum without (device, port) (max_over_time(rdmawatch_port_up{peer_group!=""}[10m]))
          or 0 * (max_over_time(rdmawatch_devices{peer_group!=""}[10m]) == 0)
      - record: port:rdmawatch_rate_bytes_per_second:max
        expr: max_over_time(rdmawatch_port_rate_bytes_per_second{peer_group!=""}[10m])

      - alert: RdmaFewerPortsThanPeers
        expr: |
          instance:rdmawatch_ports_up:sum
          < on (job, peer_group) group_left quantile by (job, peer_group) (0.5, instance:rdmawatch_ports_up:sum)
          and on (job, peer_group) count by (job, peer_group) (instance:rdmawatch_ports_up:sum) >= 3
          unless on (job, instance)
            max_over_time(rdmawatch_alert{rule=~"RdmaPortDown|RdmaDeviceMissing|RdmaNoSubnetManager"}[10m])
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A node has fewer active RDMA ports than its peers.
          description: >-
            {{ $labels.instance }} has {{ $value }} ports up, fewer than the median of {{ $labels.peer_group }}.
            Compare 'rdmawatch status' there and on a peer.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/prometheus.md#rdmafewerportsthanpeers

      - alert: RdmaSlowerThanPeers
        expr: |
          port:rdmawatch_rate_bytes_per_second:max
          < on (job, peer_group, device, port) group_left
            quantile by (job, peer_group, device, port) (0.5, port:rdmawatch_rate_bytes_per_second:max)
          and on (job, peer_group, device, port)
            count by (job, peer_group, device, port) (port:rdmawatch_rate_bytes_per_second:max) >= 3
          unless on (job, instance, device, port) max_over_time(rdmawatch_alert{rule="RdmaLinkDegraded"}[10m])
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: An RDMA link is slower than the same link on its peers.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} runs below the
            median rate of that port in {{ $labels.peer_group }}. Check the cable's type and the switch port's
            settings.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/prometheus.md#rdmaslowerthanpeers

      # A setting drifts unless more than half of the group's nodes have it on the port of that name. A bond's members
      # count as one port, and ports that are down do not count.
      - record: port_pfc:rdmawatch_settings:group
        expr: |
          group without (netdev, trust) (
            last_over_time(rdmawatch_dcb_info{peer_group!=""}[10m])
            and on (job, instance, device, port) max_over_time(rdmawatch_port_up[10m]) == 1
          )
      - alert: RdmaPfcDrift
        expr: |
          port_pfc:rdmawatch_settings:group
          and on (job, peer_group, device, port, pfc) (
            2 * count by (job, peer_group, device, port, pfc) (port_pfc:rdmawatch_settings:group)
            <= on (job, peer_group, device, port) group_left
              count by (job, peer_group, device, port) (group without (pfc) (port_pfc:rdmawatch_settings:group))
          )
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A RoCE port's PFC priorities differ from its peers'.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} has PFC on
            {{ $labels.pfc }}, which is not the rule in {{ $labels.peer_group }}. Compare 'rdmawatch audit' there and
            on a peer.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/prometheus.md#rdmapfcdrift

      - record: port_mtu:rdmawatch_settings:group
        expr: |
          count_values without (netdev) ("mtu",
            last_over_time(rdmawatch_netdev_mtu_bytes{peer_group!=""}[10m])
            and on (job, instance, device, port) max_over_time(rdmawatch_port_up[10m]) == 1
          )
      - alert: RdmaMtuDrift
        expr: |
          port_mtu:rdmawatch_settings:group
          and on (job, peer_group, device, port, mtu) (
            2 * count by (job, peer_group, device, port, mtu) (port_mtu:rdmawatch_settings:group)
            <= on (job, peer_group, device, port) group_left
              count by (job, peer_group, device, port) (group without (mtu) (port_mtu:rdmawatch_settings:group))
          )
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A RoCE port's MTU differs from its peers'.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} has a netdev MTU of
            {{ $labels.mtu }}, which is not the rule in {{ $labels.peer_group }}. Compare 'rdmawatch audit' there and
            on a peer.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/prometheus.md#rdmamtudrift

      - record: port_pkeys:rdmawatch_settings:group
        expr: |
          last_over_time(rdmawatch_port_pkeys_info{peer_group!=""}[10m])
      - alert: RdmaPkeyDrift
        expr: |
          port_pkeys:rdmawatch_settings:group
          and on (job, peer_group, device, port, pkeys) (
            2 * count by (job, peer_group, device, port, pkeys) (port_pkeys:rdmawatch_settings:group)
            <= on (job, peer_group, device, port) group_left
              count by (job, peer_group, device, port) (group without (pkeys) (port_pkeys:rdmawatch_settings:group))
          )
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: An InfiniBand port's P_Keys differ from its peers'.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} has the P_Keys
            {{ $labels.pkeys }}, which are not the rule in {{ $labels.peer_group }}. Check the subnet manager's
            partition file.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/prometheus.md#rdmapkeydrift
