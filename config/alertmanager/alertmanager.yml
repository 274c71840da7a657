# An example: critical pages, warning is a ticket, info goes nowhere. See docs/prometheus.md.
route:
  receiver: ticket
  group_by: [alertname, instance]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 1d
  routes:
    - matchers: ['severity="info"']
      receiver: nowhere
    - matchers: ['severity="critical"']
      receiver: page
      repeat_interval: 4h
      routes:
        # Keep these two minutes. In that time Prometheus withdraws the alerts that a dead switch explains, and the
        # other end of a cable reports.
        - &causes
          group_wait: 2m
          routes:
            # One subnet manager serves every node.
            - matchers: ['alertname=~"RdmaNoSubnetManager|RdmaFabricSubnetManager"']
              group_by: [cluster]
              group_interval: 15m
            # Rails that fail in the same moment lead to one switch, or to one power feed.
            - matchers: ['alertname="RdmaSharedFault"', 'shared=~"rail .*"']
              group_by: [alertname, cluster, since]
            - matchers: ['alertname="RdmaSharedFault"']
              group_by: [alertname, cluster, since, shared]
            - matchers: ['alertname="RdmaFabricSwitchDown"']
              group_by: [alertname, guid]
            # Each cable is a group: with its host's and the fabric's alerts, or else with those of its port.
            - matchers: ['alertname=~"Rdma.+"', 'cable!=""']
              group_by: [cable]
            - matchers:
                - alertname=~"Rdma(Port(Down|Flapping)|Link(Degraded|Downed|Errors)|SymbolErrors|SignalDegraded|Optics)"
              group_by: [instance, device, guid, port]
            # Without the instance, two fabric daemons give one notification.
            - matchers: ['alertname=~"Rdma.+"', 'check!=""']
              group_by: [alertname, cluster]
            # One sick host alerts for each of its peers, and so does each node that probes it.
            - matchers: ['alertname=~"RdmaProbeFailing|RdmaLatencyDeviation"']
              group_by: [alertname]
              group_wait: 30s
            - group_wait: 30s
    # These come by the rack.
    - matchers: ['alertname=~"RdmaWatchDown|Rdma(Pfc|Mtu|Pkey)Drift"']
      group_by: [alertname]
    - *causes

inhibit_rules:
  # The same trouble at a lower severity.
  - source_matchers: ['alertname=~"Rdma.+"', 'severity="critical"']
    target_matchers: ['severity="warning"']
    equal: [alertname, rule, check, cluster, shared, instance, device, guid, port, netdev, priority, direction, peer]
  # A cable that has paged needs no ticket, whichever daemon would open it.
  - source_matchers: ['alertname=~"Rdma.+"', 'alertname!="RdmaNoSubnetManager"', 'severity="critical"', 'cable!=""']
    target_matchers: ['alertname=~"Rdma.+"', 'severity="warning"']
    equal: [cable]
  # What a silent daemon last said is no news. A host's node and fabric daemons can have the same instance.
  - source_matchers: ['alertname="RdmaWatchDown"']
    target_matchers: ['alertname=~"Rdma.+"', 'alertname!="RdmaWatchDown"']
    equal: [job, instance]
  # The daemon gives one alert for one cause, but alerts that are held or judged in PromQL can overlap.
  - source_matchers: ['alertname="RdmaDeviceMissing"', 'severity="critical"']
    target_matchers: ['alertname=~"Rdma.+"', 'alertname!="RdmaDeviceMissing"']
    equal: [instance, device]
  - source_matchers: ['alertname=~"RdmaPortDown|RdmaPortFlapping"']
    target_matchers: ['alertname=~"RdmaLinkDowned|RdmaLinkDegraded|RdmaSlowerThanPeers"', 'severity="warning"']
    equal: [instance, device, guid, port]
  - source_matchers: ['alertname="RdmaPfcStorm"']
    target_matchers: ['alertname="RdmaPfcPauseGrowth"', 'severity="warning"']
    equal: [instance, device, port]

# Replace the two webhooks with your pager and your ticket system.
receivers:
  - name: page
    webhook_configs:
      - url: http://127.0.0.1:5001/page
  - name: ticket
    webhook_configs:
      - url: http://127.0.0.1:5001/ticket
  - name: nowhere
