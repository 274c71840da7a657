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
        # One subnet manager serves every node, so wait for them all and page once.
        - matchers: ['alertname="RdmaNoSubnetManager"']
          group_by: [alertname]
          group_wait: 1m
          group_interval: 15m
        - matchers: ['alertname=~"RdmaProbeFailing|RdmaLatencyDeviation"']
          group_by: [alertname]
    # These come by the rack.
    - matchers: ['alertname=~"RdmaWatchDown|RdmaNoSubnetManager|Rdma(Pfc|Mtu|Pkey)Drift"']
      group_by: [alertname]
    # One sick host alerts for each of its peers, and so does each node that probes it. Neither label gathers both.
    - matchers: ['alertname=~"RdmaProbeFailing|RdmaLatencyDeviation"']
      group_by: [alertname]

inhibit_rules:
  # The same trouble at a lower severity.
  - source_matchers: ['alertname=~"Rdma.+"', 'severity="critical"']
    target_matchers: ['severity="warning"']
    equal: [alertname, rule, check, instance, device, guid, port, netdev, priority, direction, peer]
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
