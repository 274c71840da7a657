# Optional: snmp_exporter's series, under the names that switches.yml joins. See docs/switches.md.
groups:
  - name: rdmawatch-switches-snmp
    rules:
      # One series for each interface. The switch is the target, without a transport or a port number.
      - record: interface:rdmawatch_snmp:info
        expr: |
          label_replace(label_replace(label_replace(
            topk by (cluster, instance, ifIndex) (1, group by (cluster, instance, ifIndex, ifName, ifDescr, ifAlias) (
              ifInErrors or on (cluster, instance, ifIndex) last_over_time(ifInErrors[5m])
            )),
            "scraped_port", "$1", "ifDescr", "(.+)"),
            "scraped_port", "$1", "ifName", "(.+)"),
            "scraped_switch", "$1$2$3", "instance", `(?:\w+://)?(?:\[(.+)\](?::\d+)?|([^:]+)(?::\d+)?|(.+))`)
      - record: switch_port:rdmawatch_name:info
        labels: {exporter: snmp}
        expr: |
          group by (cluster, scraped_switch, scraped_port, known_as) (
            label_replace(interface:rdmawatch_snmp:info, "known_as", "$1", "ifName", "(.+)")
            or label_replace(interface:rdmawatch_snmp:info, "known_as", "$1", "ifDescr", "(.+)")
            or label_replace(interface:rdmawatch_snmp:info, "known_as", "$1", "ifAlias", "(.+)")
          )

      - record: switch_port:rdmawatch_in_errors:rate5m
        labels: {exporter: snmp}
        expr: |
          max by (cluster, scraped_switch, scraped_port) (
            rate(ifInErrors[5m]) * on (cluster, instance, ifIndex) group_left (scraped_switch, scraped_port)
            topk by (cluster, instance, ifIndex) (1, interface:rdmawatch_snmp:info)
          )
      - record: switch_port:rdmawatch_in_discards:rate5m
        labels: {exporter: snmp}
        expr: |
          max by (cluster, scraped_switch, scraped_port) (
            rate(ifInDiscards[5m]) * on (cluster, instance, ifIndex) group_left (scraped_switch, scraped_port)
            topk by (cluster, instance, ifIndex) (1, interface:rdmawatch_snmp:info)
          )
      - record: switch_port:rdmawatch_out_discards:rate5m
        labels: {exporter: snmp}
        expr: |
          max by (cluster, scraped_switch, scraped_port) (
            rate(ifOutDiscards[5m]) * on (cluster, instance, ifIndex) group_left (scraped_switch, scraped_port)
            topk by (cluster, instance, ifIndex) (1, interface:rdmawatch_snmp:info)
          )

      # IEEE8021-PFC-MIB, which the exporter's stock snmp.yml lacks.
      - record: switch_port:rdmawatch_pfc_received:rate5m
        labels: {exporter: snmp}
        expr: |
          max by (cluster, scraped_switch, scraped_port) (
            rate(ieee8021PfcIndications[5m]) * on (cluster, instance, ifIndex) group_left (scraped_switch, scraped_port)
            topk by (cluster, instance, ifIndex) (1, interface:rdmawatch_snmp:info)
          )
      - record: switch_port:rdmawatch_pfc_sent:rate5m
        labels: {exporter: snmp}
        expr: |
          max by (cluster, scraped_switch, scraped_port) (
            rate(ieee8021PfcRequests[5m]) * on (cluster, instance, ifIndex) group_left (scraped_switch, scraped_port)
            topk by (cluster, instance, ifIndex) (1, interface:rdmawatch_snmp:info)
          )
