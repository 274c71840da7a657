# What no single daemon can know: that it is down, or that its node differs from the others.
groups:
  - name: rdmawatch-fleet
    rules:
      # When the work on a whole node or subnet ends. It is remembered, since a node is often switched off for it.
      - record: instance:rdmawatch_maintenance_end:held
        expr: |
          (
            rdmawatch_maintenance_end_timestamp_seconds{device=""}
            or (instance:rdmawatch_maintenance_end:held and on (job, instance) up == 0)
          ) > time()

      # Long enough for a reboot.
      - alert: RdmaWatchDown
        expr: |
          up{job=~"rdmawatch|rdmawatch-fabric"} == 0
          unless on (job, instance) instance:rdmawatch_maintenance_end:held
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: rdmawatch does not answer.
          description: >-
            Scrapes of {{ $labels.instance }} fail, so nothing watches its
            {{ if eq $labels.job "rdmawatch-fabric" }}fabric{{ else }}RDMA ports{{ end }}. If the machine is up, run
            'systemctl status {{ $labels.job }}' there. If the daemon has stopped, 'journalctl -u {{ $labels.job }}'
            says why, and 'rdmawatch config check' finds a bad config. If it runs, check the firewall, its listen
            address, and the scrape job's TLS and login.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/prometheus.md#rdmawatchdown

  # These read every port, and wait for half an hour or more.
  - name: rdmawatch-peers
    interval: 1m
    rules:
      # Long enough for a rolling upgrade.
      - alert: RdmaFirmwareDrift
        expr: |
          count by (job, board_id) (
            count by (job, board_id, firmware) (
              last_over_time(rdmawatch_device_info{board_id!="", firmware!=""}[30m])
              unless on (job, instance) instance:rdmawatch_maintenance_end:held
            )
          ) > 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: RDMA cards of one model run different firmware.
          description: >-
            Cards with the board ID {{ $labels.board_id }} run {{ $value }} firmware versions. The query
            'rdmawatch_device_info{board_id="{{ $labels.board_id }}"}' lists each card's node and version. Upgrade the
            stragglers and confirm with 'rdmawatch status' there, or silence this for the length of a trial.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/prometheus.md#rdmafirmwaredrift

      # Only targets with a peer_group label are compared. A node without any device has no port series, yet counts.
      # Release 0.1.0 names no roles, so a port has the role that any peer gives to the port of its name.
      - record: instance:rdmawatch_ports_up:sum
        expr: |
          sum without (device, port) (
            max_over_time(rdmawatch_port_up{peer_group!=""}[10m])
            unless on (job, peer_group, device, port)
              max_over_time(rdmawatch_port_role_info{role=~"plane|representor"}[10m])
          )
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
          unless on (job, instance) max_over_time(rdmawatch_maintenance[10m])
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A node has fewer active RDMA ports than its peers.
          description: >-
            {{ $labels.instance }} has {{ $value }} RDMA ports up, fewer than the median of {{ $labels.peer_group }}.
            Compare 'rdmawatch status' there and on a peer. For a port that is down, check its cable and switch port.
            For a missing card, look in 'lspci' and 'dmesg'. If the node is meant to differ, give it another peer_group.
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
          unless on (job, instance, device, port) max_over_time(rdmawatch_maintenance[10m])
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: An RDMA link is slower than the same link on its peers.
          description: >-
            {{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} runs below the median rate of that port in
            {{ $labels.peer_group }}. Compare the rate and width in 'rdmawatch status
            {{ $labels.device }}/{{ $labels.port }}' there and on a peer. Reseat the cable if lanes are missing.
            Otherwise check the cable's type and the switch port's speed.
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
          unless on (job, instance, device, port) max_over_time(rdmawatch_maintenance[10m])
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A RoCE port's PFC priorities differ from its peers'.
          description: >-
            {{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} has the PFC priorities {{ $labels.pfc }},
            unlike most of {{ $labels.peer_group }}, so its RoCE traffic may be dropped. Compare 'rdmawatch audit
            {{ $labels.device }}/{{ $labels.port }}' there and on a peer. Give the odd one the switch's priorities, with
            'dcb pfc set dev NETDEV prio-pfc PRIORITY:on' or the vendor's tool, and keep that in its boot set-up.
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
          unless on (job, instance, device, port) max_over_time(rdmawatch_maintenance[10m])
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A RoCE port's MTU differs from its peers'.
          description: >-
            {{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} has a netdev MTU of {{ $labels.mtu }},
            unlike most of {{ $labels.peer_group }}, so large packets may be dropped. Compare 'rdmawatch audit
            {{ $labels.device }}/{{ $labels.port }}' there and on a peer. Correct the odd one with 'ip link set NETDEV
            mtu BYTES' and in its network config. The switch port must allow that size too.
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
          unless on (job, instance, device, port) max_over_time(rdmawatch_maintenance[10m])
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: An InfiniBand port's P_Keys differ from its peers'.
          description: >-
            {{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} has the P_Keys {{ $labels.pkeys }}, unlike
            most of {{ $labels.peer_group }}, so it may not reach them. Compare 'rdmawatch audit
            {{ $labels.device }}/{{ $labels.port }}' there and on a peer. Correct the subnet manager's partition file
            for the port GUID that 'rdmawatch status {{ $labels.device }}/{{ $labels.port }}' shows. If the node is
            meant to differ, give it another peer_group.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/prometheus.md#rdmapkeydrift
