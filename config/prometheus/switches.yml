# Optional: gives each RoCE port the counters of the switch port at the other end of its cable, as LLDP names it.
# Load it with switches-snmp.yml, switches-gnmic.yml or both. See docs/switches.md.
groups:
  - name: rdmawatch-switches
    rules:
      # One series for each netdev. It outlasts a node that hangs, whose switch then has the most to tell.
      - record: netdev:rdmawatch_neighbor:last
        expr: |
          topk without (neighbor, neighbor_port) (1,
            rdmawatch_neighbor_info or ignoring (neighbor, neighbor_port) last_over_time(rdmawatch_neighbor_info[5m])
          )
      - record: netdev:rdmawatch_neighbor_alias:last
        expr: |
          rdmawatch_neighbor_alias_info
          or ignoring (neighbor_address, neighbor_port_description) last_over_time(rdmawatch_neighbor_alias_info[5m])
      - record: netdev:rdmawatch_neighbor_names:last
        expr: |
          netdev:rdmawatch_neighbor:last
          * ignoring (neighbor, neighbor_port, neighbor_address, neighbor_port_description)
            group_left (neighbor_address, neighbor_port_description)
          topk without (neighbor_address, neighbor_port_description) (1, netdev:rdmawatch_neighbor_alias:last)
          or ignoring (neighbor_address, neighbor_port_description) netdev:rdmawatch_neighbor:last

      # A name without its domain counts only if it stands for one switch, among those scraped and those heard.
      - record: switch:rdmawatch_short_name:info
        expr: |
          label_replace(
            group by (cluster, scraped_switch) (switch_port:rdmawatch_name:info{scraped_switch!~"[0-9.]+|.*:.*"}),
            "short_name", "$1", "scraped_switch", "([^.]+).*")
      - record: switch:rdmawatch_short_name:unique
        expr: |
          switch:rdmawatch_short_name:info
          and on (cluster, short_name) count by (cluster, short_name) (switch:rdmawatch_short_name:info) == 1
          unless on (cluster, short_name) count by (cluster, short_name) (
            label_replace(group by (cluster, neighbor) (netdev:rdmawatch_neighbor:last),
              "short_name", "$1", "neighbor", "([^.]+).*")
          ) > 1

      # The switch: by its whole name or its management address, or else by its short name.
      - record: netdev:rdmawatch_switch:info
        expr: |
          (
            label_replace(netdev:rdmawatch_neighbor_names:last, "scraped_switch", "$1", "neighbor", "(.+)")
            or label_replace(netdev:rdmawatch_neighbor_names:last, "scraped_switch", "$1", "neighbor_address", "(.+)")
          ) and on (cluster, scraped_switch) switch_port:rdmawatch_name:info
          or ignoring (scraped_switch) group without (short_name) (
            label_replace(netdev:rdmawatch_neighbor_names:last, "short_name", "$1", "neighbor", "([^.]+).*")
            * on (cluster, short_name) group_left (scraped_switch)
              topk by (cluster, short_name) (1, switch:rdmawatch_short_name:unique)
          )

      # A description that several ports of a switch share names none of them.
      - record: switch_port:rdmawatch_name:unique
        expr: |
          group by (cluster, scraped_switch, scraped_port, known_as) (switch_port:rdmawatch_name:info{known_as!=""})
          and on (cluster, scraped_switch, known_as) count by (cluster, scraped_switch, known_as) (
            group by (cluster, scraped_switch, scraped_port, known_as) (switch_port:rdmawatch_name:info)
          ) == 1

      # Its port: by name, or else by what LLDP gives as its name or its description.
      - record: netdev:rdmawatch_switch_port:info
        expr: |
          group without (neighbor, neighbor_port, neighbor_address, neighbor_port_description, known_as) (
            label_replace(netdev:rdmawatch_switch:info, "scraped_port", "$1", "neighbor_port", "(.+)")
            and on (cluster, scraped_switch, scraped_port) switch_port:rdmawatch_name:info
            or ignoring (scraped_port, known_as)
              label_replace(netdev:rdmawatch_switch:info, "known_as", "$1", "neighbor_port", "(.+)")
              * on (cluster, scraped_switch, known_as) group_left (scraped_port)
                topk by (cluster, scraped_switch, known_as) (1, switch_port:rdmawatch_name:unique)
            or ignoring (scraped_port, known_as)
              label_replace(netdev:rdmawatch_switch:info, "known_as", "$1", "neighbor_port_description", "(.+)")
              * on (cluster, scraped_switch, known_as) group_left (scraped_port)
                topk by (cluster, scraped_switch, known_as) (1, switch_port:rdmawatch_name:unique)
          )

      # What `rdmawatch fleet incident` and the dashboards read. A switch that is scraped twice counts once, and the
      # members of a bond add up.
      - record: port:rdmawatch_switch_in_errors:rate5m
        expr: |
          sum without (netdev) (max without (scraped_switch, scraped_port) (
            netdev:rdmawatch_switch_port:info * on (cluster, scraped_switch, scraped_port) group_left
            max by (cluster, scraped_switch, scraped_port) (switch_port:rdmawatch_in_errors:rate5m)
          ))
      - record: port:rdmawatch_switch_in_discards:rate5m
        expr: |
          sum without (netdev) (max without (scraped_switch, scraped_port) (
            netdev:rdmawatch_switch_port:info * on (cluster, scraped_switch, scraped_port) group_left
            max by (cluster, scraped_switch, scraped_port) (switch_port:rdmawatch_in_discards:rate5m)
          ))
      - record: port:rdmawatch_switch_out_discards:rate5m
        expr: |
          sum without (netdev) (max without (scraped_switch, scraped_port) (
            netdev:rdmawatch_switch_port:info * on (cluster, scraped_switch, scraped_port) group_left
            max by (cluster, scraped_switch, scraped_port) (switch_port:rdmawatch_out_discards:rate5m)
          ))
      - record: port:rdmawatch_switch_pfc_received:rate5m
        expr: |
          sum without (netdev) (max without (scraped_switch, scraped_port) (
            netdev:rdmawatch_switch_port:info * on (cluster, scraped_switch, scraped_port) group_left
            max by (cluster, scraped_switch, scraped_port) (switch_port:rdmawatch_pfc_received:rate5m)
          ))
      - record: port:rdmawatch_switch_pfc_sent:rate5m
        expr: |
          sum without (netdev) (max without (scraped_switch, scraped_port) (
            netdev:rdmawatch_switch_port:info * on (cluster, scraped_switch, scraped_port) group_left
            max by (cluster, scraped_switch, scraped_port) (switch_port:rdmawatch_pfc_sent:rate5m)
          ))
      - record: port:rdmawatch_switch_ecn_marked:rate5m
        expr: |
          sum without (netdev) (max without (scraped_switch, scraped_port) (
            netdev:rdmawatch_switch_port:info * on (cluster, scraped_switch, scraped_port) group_left
            max by (cluster, scraped_switch, scraped_port) (switch_port:rdmawatch_ecn_marked:rate5m)
          ))

      # Ports that are up and whose switch's side is unknown, and why. Other roles have no cable, or no RDMA.
      - record: port:rdmawatch_roce:up
        expr: |
          rdmawatch_port_up == 1
          and on (cluster, job, instance, device, port) rdmawatch_port_info{link_layer="Ethernet"}
          unless on (cluster, job, instance, device, port) rdmawatch_port_role_info{role!~"rail|shared"}
      - record: netdev:rdmawatch_switch_unmatched:info
        expr: |
          (
            label_replace(group without (scraped_switch) (netdev:rdmawatch_switch:info), "missing", "port", "", "")
            or ignoring (missing) label_replace(netdev:rdmawatch_neighbor_names:last, "missing", "switch", "", "")
            or on (cluster, job, instance, device, port) label_replace(port:rdmawatch_roce:up, "missing", "lldp", "", "")
          )
          and on (cluster, job, instance, device, port) port:rdmawatch_roce:up
          unless on (cluster, job, instance, device, port, netdev) netdev:rdmawatch_switch_port:info
      - record: instance:rdmawatch_switch_unmatched_ports:count
        expr: |
          count without (device, port) (
            port:rdmawatch_roce:up and on (cluster, job, instance, device, port) netdev:rdmawatch_switch_unmatched:info
          )
          or 0 * count without (device, port) (port:rdmawatch_roce:up)
