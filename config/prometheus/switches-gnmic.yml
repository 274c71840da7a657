# Optional: gnmic's OpenConfig series, under the names that switches.yml joins. See docs/switches.md.
groups:
  - name: rdmawatch-switches-gnmic
    rules:
      # One series for each interface. The switch is the source, without a port number. A name may have any prefix.
      - record: interface:rdmawatch_gnmic:info
        expr: |
          label_replace(label_replace(
            group by (cluster, source, interface_name) (
              {__name__=~"(.+_)?interfaces_interface_state_counters_in_errors"}
            ),
            "scraped_port", "$1", "interface_name", "(.+)"),
            "scraped_switch", "$1$2$3", "source", `(?:\w+://)?(?:\[(.+)\](?::\d+)?|([^:]+)(?::\d+)?|(.+))`)
      - record: switch_port:rdmawatch_name:info
        labels: {exporter: gnmic}
        expr: |
          group by (cluster, scraped_switch, scraped_port, known_as) (
            label_replace(interface:rdmawatch_gnmic:info, "known_as", "$1", "interface_name", "(.+)")
            or label_replace(
              group by (cluster, source, interface_name, description) (
                {__name__=~"(.+_)?interfaces_interface_state_description"}
              ) * on (cluster, source, interface_name) group_left (scraped_switch, scraped_port)
                interface:rdmawatch_gnmic:info,
              "known_as", "$1", "description", "(.+)")
          )

      # rate() drops the name, and would fail on two series that differ only in their prefix. So it becomes a label.
      - record: switch_port:rdmawatch_in_errors:rate5m
        labels: {exporter: gnmic}
        expr: |
          max by (cluster, scraped_switch, scraped_port) (
            rate(label_replace({__name__=~"(.+_)?interfaces_interface_state_counters_in_errors"},
              "metric", "$1", "__name__", "(.+)")[5m:15s])
            * on (cluster, source, interface_name) group_left (scraped_switch, scraped_port)
              interface:rdmawatch_gnmic:info
          )
      - record: switch_port:rdmawatch_in_discards:rate5m
        labels: {exporter: gnmic}
        expr: |
          max by (cluster, scraped_switch, scraped_port) (
            rate(label_replace({__name__=~"(.+_)?interfaces_interface_state_counters_in_discards"},
              "metric", "$1", "__name__", "(.+)")[5m:15s])
            * on (cluster, source, interface_name) group_left (scraped_switch, scraped_port)
              interface:rdmawatch_gnmic:info
          )
      - record: switch_port:rdmawatch_out_discards:rate5m
        labels: {exporter: gnmic}
        expr: |
          max by (cluster, scraped_switch, scraped_port) (
            rate(label_replace({__name__=~"(.+_)?interfaces_interface_state_counters_out_discards"},
              "metric", "$1", "__name__", "(.+)")[5m:15s])
            * on (cluster, source, interface_name) group_left (scraped_switch, scraped_port)
              interface:rdmawatch_gnmic:info
          )
      # Under /qos the port's key has another name, and each queue counts for itself.
      - record: switch_port:rdmawatch_ecn_marked:rate5m
        labels: {exporter: gnmic}
        expr: |
          max by (cluster, scraped_switch, scraped_port) (
            label_replace(sum without (queue_name) (
              rate(label_replace({__name__=~"(.+_)?qos_interfaces_interface_output_queues_queue_state_ecn_marked_pkts"},
                "metric", "$1", "__name__", "(.+)")[5m:15s])
            ), "interface_name", "$1", "interface_interface_id", "(.+)")
            * on (cluster, source, interface_name) group_left (scraped_switch, scraped_port)
              interface:rdmawatch_gnmic:info
          )
