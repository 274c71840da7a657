# Forwards the daemons' alerts under their own names, less those that another page or announced work explains.
# Thresholds and severities are set in rdmawatch.yaml. docs/prometheus.md says what is held back, and why.
# Only the fabric daemon's alerts have a check label. Their device is a node of the subnet, and alerts-promql.yml
# does not take them over.
#
# The rules run in this order. One that reads its own name keeps its last result. A join that finds two matches fails,
# and takes every alert with it, so the side that must be unique is always an aggregate or a single series.
groups:
  - name: rdmawatch-alerts
    rules:
      # Test rigs and cheap cards have one GUID on many hosts. It says nothing about whose cable is meant.
      - record: rdmawatch:guid:reused
        expr: count by (node_guid) (count by (node_guid, instance) (rdmawatch_device_info{node_guid!=""})) > 1

      # A failed scrape ends a series at once, which would resolve its alert and page again afterwards. So an alert is
      # held for as long as its daemon does not answer, and for two minutes more.
      # It keeps the labels cable, far_end and serial that it began with, since other labels would make it a new alert.
      # A node's alert gets the cable label only if a fabric daemon knows that cable.
      - record: rdmawatch:alert:held
        expr: |
          (rdmawatch:alert:held and ignoring (cable, far_end, serial) max_over_time(rdmawatch_alert[2m]))
          or (rdmawatch:alert:held and on (job, instance) min_over_time(up[2m]) == 0)
          or ignoring (cable, far_end, serial) max_over_time(rdmawatch_alert_cable_info{check!=""}[2m])
          or ignoring (cable, far_end, serial) (
            max without (far_end, serial, node_guid) (
              max_over_time(rdmawatch_alert_cable_info{check=""}[2m])
              or label_join(
                rdmawatch_alert{rule="RdmaNoSubnetManager"}
                * on (job, instance, device) group_left (node_guid) topk by (job, instance, device) (1,
                  rdmawatch_device_info and on (job, instance, device) rdmawatch_alert{rule="RdmaNoSubnetManager"}
                ),
                "cable", "/", "node_guid", "port")
            )
            * on (cable) group_left (far_end, serial) topk by (cable) (1,
              label_replace(
                rdmawatch_fabric_host_cable_info or on (cable) max_over_time(rdmawatch_fabric_host_cable_info[10m]),
                "node_guid", "$1", "cable", "(.*)/.*")
              unless on (node_guid) rdmawatch:guid:reused
            )
          )
          or ignoring (cable, far_end, serial) max without (cable) (max_over_time(rdmawatch_alert_cable_info[2m]))
          or ignoring (cable, far_end, serial) max_over_time(rdmawatch_alert[2m])

      # When an alert began, or 0 if nobody was looking: after a long pause, old faults all seem to begin together.
      - record: rdmawatch:alert:since
        expr: |
          (rdmawatch:alert:since and rdmawatch:alert:held)
          or (
            rdmawatch:alert:held * time()
            and on (job, instance) max_over_time(up[3m] offset 1m) == 1
            unless (rdmawatch:alert:held offset 1m unless rdmawatch:alert:since offset 1m)
          )
          or rdmawatch:alert:held * 0

      # An excuse outlasts its daemon, since a node is often switched off for the work.
      - record: rdmawatch:excuse:held
        expr: |
          (
            label_replace(rdmawatch_excused_until_timestamp_seconds, "node_guid", "$1", "cable", "(.*)/.*")
            unless on (node_guid) rdmawatch:guid:reused
          )
          or (rdmawatch:excuse:held and on (job, instance) min_over_time(up[2m]) == 0)

      # Alerts that work, a repair or RdmaFabricSwitchDown has dealt with. The last term is for those that their own
      # daemon has withdrawn for maintenance, and that are only held.
      - record: rdmawatch:alert:excused
        expr: |
          (
            rdmawatch:alert:held{cable!=""}
            * ignoring (cable, far_end, serial) group_left ()
              max_over_time(rdmawatch_alert_last_evidence_timestamp_seconds[2m])
            <= on (cable) group_left () max by (cable) (rdmawatch:excuse:held{cause="work"})
          )
          or (
            rdmawatch:alert:held{cable!="", rule=~"Rdma(PortDown|PortFlapping|LinkDowned|NoSubnetManager)"}
            * ignoring (cable, far_end, serial) group_left ()
              max_over_time(rdmawatch_alert_last_evidence_timestamp_seconds[2m])
            <= on (cable) group_left () max by (cable) (rdmawatch:excuse:held{cause="switch"})
          )
          or (
            rdmawatch:alert:excused and rdmawatch:alert:held
            and on (cable) (rdmawatch:excuse:held{cause="switch"} and on (job, instance) up == 0)
          )
          or (
            rdmawatch:alert:held and on (job, instance, device, guid, port) max_over_time(rdmawatch_maintenance[2m])
            or rdmawatch:alert:held and on (job, instance) max_over_time(rdmawatch_maintenance{device=""}[2m])
          ) unless ignoring (cable, far_end, serial) rdmawatch_alert

      # The nodes' link faults of the last two minutes, each with its switch, or else its rail.
      - record: rdmawatch:alert:recent
        expr: |
          max without (neighbor) (label_replace(
            (
              rdmawatch:alert:since{rule=~"Rdma(Port(Down|Flapping)|LinkDowned)", check="", port!="", severity!="info"}
              > time() - 120
              unless rdmawatch:alert:excused
            )
            * on (job, instance, device, port) group_left (neighbor)
              topk by (job, instance, device, port) (1, max_over_time(rdmawatch_neighbor_info{neighbor!=""}[10m])),
            "shared", "switch $1", "neighbor", "(.*)"))
          or ignoring (shared) label_replace(
            label_join(
              rdmawatch:alert:since{rule=~"Rdma(Port(Down|Flapping)|LinkDowned)", check="", port!="", severity!="info"}
              > time() - 120
              unless rdmawatch:alert:excused,
              "shared", "/", "device", "port"),
            "shared", "rail $1", "shared", "(.*)")

      # The members of a shared fault, valued by its start. They are recent faults on three nodes that share something,
      # or else the ports of a node that has lost them all. Ports that fail together again stay in their fault.
      - record: rdmawatch:alert:shared
        expr: |
          (
            (rdmawatch:alert:shared{shared!~"node .*"} and ignoring (shared) rdmawatch:alert:held)
            or ignoring (shared) (
              (
                0 * rdmawatch:alert:recent
                and on (job, cluster, shared) count by (job, cluster, shared) (
                  count by (job, cluster, shared, instance) (rdmawatch:alert:recent)
                ) >= 3
              )
              + on (job, cluster, shared) group_left () floor(min by (job, cluster, shared) (
                (rdmawatch:alert:shared and on (job, instance, device, port) rdmawatch:alert:recent)
                or rdmawatch:alert:recent
              ))
            )
            or ignoring (shared) (rdmawatch:alert:shared and ignoring (shared) rdmawatch:alert:held)
            or ignoring (shared) label_replace(
              0 * max without (shared) (rdmawatch:alert:recent{rule="RdmaPortDown"})
              + on (job, instance) group_left () floor(
                min by (job, instance) (
                  rdmawatch:alert:shared{shared=~"node .*"} and on (job, instance, device, port) rdmawatch:alert:recent
                  or rdmawatch:alert:recent{rule="RdmaPortDown"}
                )
                and count by (job, instance) (rdmawatch:alert:recent{rule="RdmaPortDown"}) >= 2
                unless on (job, instance) (
                  rdmawatch_port_up == 1 unless ignoring (role) rdmawatch_port_role_info{role!~"rail|shared"}
                )
              ),
              "shared", "node $1", "instance", "(.*)")
          )
          unless ignoring (shared) rdmawatch:alert:excused

      # The ports in each shared fault. The last one left pages by itself.
      - record: rdmawatch:shared_fault:ports
        expr: |
          count by (job, cluster, shared, since, severity) (
            count_values by (job, cluster, shared, severity, instance, device, port) (
              "since", rdmawatch:alert:shared{shared!~"node .*"})
          ) >= 2
          or count without (device, port) (
            count_values without (rule, netdev, cable, far_end, serial) (
              "since", rdmawatch:alert:shared{shared=~"node .*"})
          ) >= 2

      # Of the daemons that report one fault, the first speaks for all, unless it has gone silent.
      - record: rdmawatch:alert:first
        expr: |
          bottomk by (rule, severity, cable) (1,
            rdmawatch:alert:since{cable!=""} unless rdmawatch:alert:explained unless rdmawatch:alert:excused
            unless on (job, instance) max_over_time(up[15m]) == 0
          )
          or bottomk by (rule, severity, check, guid, port) (1,
            rdmawatch:alert:since{cable="", guid!=""} unless rdmawatch:alert:explained
            unless on (job, instance) max_over_time(up[15m]) == 0
          )

      # The alerts that are not sent.
      - record: rdmawatch:alert:explained
        expr: |
          rdmawatch:alert:held and (
            rdmawatch:alert:excused
            or max without (shared, since) (
              count_values without () ("since", rdmawatch:alert:shared)
              and on (job, cluster, shared, since, severity) rdmawatch:shared_fault:ports
            )
            # The next bounce reaches some members before the others, so their new alerts wait for the rest.
            or (
              rdmawatch:alert:since{rule=~"Rdma(PortDown|PortFlapping|LinkDowned)"} > time() - 45
              and on (job, instance, device, port) rdmawatch:alert:shared
              unless ignoring (shared) rdmawatch:alert:shared
            )
            # The fabric's view of a member.
            or (rdmawatch:alert:held{check!=""} and on (rule, cable) rdmawatch:alert:shared{cable!=""})
            # The hosts of a subnet whose daemon says that it has no manager.
            or (
              rdmawatch:alert:held{rule="RdmaNoSubnetManager"} and on (cable) (
                rdmawatch_fabric_host_cable_info
                and on (job, instance) rdmawatch:alert:held{check="no_master_sm", severity="critical"}
              )
            )
            # What another daemon has said first.
            or (
              rdmawatch:alert:held{cable!=""} and on (rule, severity, cable) rdmawatch:alert:first
              or rdmawatch:alert:held{guid!=""} and on (rule, severity, check, guid, port) rdmawatch:alert:first
            ) unless rdmawatch:alert:first
            # What was explained stays so while its daemon says nothing of it, or while it only waits to clear.
            or (rdmawatch:alert:explained unless ignoring (cable, far_end, serial) rdmawatch_alert)
            or (
              rdmawatch:alert:explained and rdmawatch:alert:explained offset 3m
              and ignoring (cable, far_end, serial) deriv(rdmawatch_alert_last_evidence_timestamp_seconds[2m]) < 0.25
            )
          )

      - alert: RdmaSharedFault
        expr: rdmawatch:shared_fault:ports
        annotations:
          summary: Several RDMA ports failed together.
          description: >-
            {{ printf "%.0f" $value }} ports of the {{ $labels.shared }} lost their links together.
            {{ if $labels.instance }}Check the node's cards and its kernel log, and whether its cables were pulled. For
            the details, run 'rdmawatch check' there.{{ else }}Check the power and the log of the switch that they lead
            to, before any cable.{{ with printf `count by (instance) (rdmawatch:alert:shared{cluster=%q,shared=%q} ==
            %s)` (or $labels.cluster "") $labels.shared $labels.since | query }} The nodes:{{ range $count, $node :=
            sortByLabel "instance" . }}{{ if lt $count 64 }} {{ label "instance" $node }}{{ end }}{{ end }}{{ if gt
            (len .) 64 }} and more, {{ len . }} in all{{ end }}.{{ end }}{{ end }}
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/prometheus.md#rdmasharedfault

      # The rest is generated from src/health/rule_table.cpp. To update: RDMAWATCH_UPDATE=1 build/unit_tests "[docs]"

      - alert: RdmaDeviceMissing
        expr: |
          rdmawatch:alert:held{rule="RdmaDeviceMissing"}
          unless rdmawatch:alert:explained{rule="RdmaDeviceMissing"}
        annotations:
          summary: An RDMA device is missing.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} went missing, or lost its driver. Look in lspci and the
            kernel log: the card fell off the bus or its driver did not load. If it was removed on purpose, run
            'rdmawatch ack {{ $labels.device }}' there. For the details, run 'rdmawatch check' on {{ $labels.instance
            }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmadevicemissing

      - alert: RdmaNoSubnetManager
        expr: |
          rdmawatch:alert:held{rule="RdmaNoSubnetManager"}
          unless rdmawatch:alert:explained{rule="RdmaNoSubnetManager"}
        annotations:
          summary: An InfiniBand port has no subnet manager.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} got a link that no
            subnet manager activated. If many nodes say so, the manager is down or cut off. Check that a subnet manager
            runs and can reach this switch (sminfo), and read its log. For the details, run 'rdmawatch check' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmanosubnetmanager

      - alert: RdmaPortDown
        expr: |
          rdmawatch:alert:held{rule="RdmaPortDown"}
          unless rdmawatch:alert:explained{rule="RdmaPortDown"}
        annotations:
          summary: An RDMA port went down.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} went down.{{ with
            $labels.far_end }} The far end is {{ . }}.{{ end }}{{ with $labels.serial }} The cable's serial is {{ .
            }}.{{ end }} Check the cable and the switch port. Confirm the repair with 'rdmawatch verify {{ or
            $labels.guid $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} --for 15m --clear'. If the port was
            retired, run 'rdmawatch ack {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }}' there. For the
            details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaportdown

      - alert: RdmaLinkDegraded
        expr: |
          rdmawatch:alert:held{rule="RdmaLinkDegraded"}
          unless rdmawatch:alert:explained{rule="RdmaLinkDegraded"}
        annotations:
          summary: An RDMA link is slower than it should be.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }} became slower than it should be.{{ $own := printf
            `{job=%q,instance=%q,rule=%q,check=%q,netdev=%q,port=%q,%s=%q}` (or $labels.job ``) (or $labels.instance ``)
            $labels.rule (or $labels.check ``) (or $labels.netdev ``) (or $labels.port ``) (or (and $labels.guid `guid`)
            `device`) (or $labels.guid $labels.device ``) }}{{ with printf
            `max(last_over_time(rdmawatch_alert_value%s[5m]))` $own | query }} The rate is {{ first . | value | humanize
            }}b/s{{ with printf `max(last_over_time(rdmawatch_alert_limit%s[5m]))` $own | query }}, and should be {{
            first . | value | humanize }}b/s{{ end }}.{{ end }}{{ with $labels.far_end }} The far end is {{ . }}.{{ end
            }}{{ with $labels.serial }} The cable's serial is {{ . }}.{{ end }} Reseat the cable and compare the
            settings of both ends. Confirm the repair with 'rdmawatch verify {{ or $labels.guid $labels.device }}{{ with
            $labels.port }}/{{ . }}{{ end }} --for 15m --clear{{ if $labels.check }} --socket
            /run/rdmawatch-fabric/rdmawatch.sock{{ end }}'. If the link is meant to be so, accept it with
            'rdmawatch ack'. For the details, run
            'rdmawatch check{{ if $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmalinkdegraded

      - alert: RdmaPortFlapping
        expr: |
          rdmawatch:alert:held{rule="RdmaPortFlapping"}
          unless rdmawatch:alert:explained{rule="RdmaPortFlapping"}
        annotations:
          summary: An RDMA link keeps dropping.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }} has dropped or retrained repeatedly.{{ $own := printf
            `{job=%q,instance=%q,rule=%q,check=%q,netdev=%q,port=%q,%s=%q}` (or $labels.job ``) (or $labels.instance ``)
            $labels.rule (or $labels.check ``) (or $labels.netdev ``) (or $labels.port ``) (or (and $labels.guid `guid`)
            `device`) (or $labels.guid $labels.device ``) }}{{ with printf
            `max(last_over_time(rdmawatch_alert_value%s[5m]))` $own | query }} The count is {{ first . | value | printf
            `%.0f` }}{{ with printf `max(last_over_time(rdmawatch_alert_limit%s[5m]))` $own | query }}, and the limit is
            {{ first . | value | printf `%.0f` }}{{ end }}.{{ end }}{{ with $labels.far_end }} The far end is {{ . }}.{{
            end }}{{ with $labels.serial }} The cable's serial is {{ . }}.{{ end }} {{ if not $labels.check }}Drain the
            node first. {{ end }}Clean and reseat both ends of the cable; if it goes on, replace the cable, then try
            another switch port. Confirm the repair with 'rdmawatch verify {{ or $labels.guid $labels.device }}{{ with
            $labels.port }}/{{ . }}{{ end }} --for 15m --clear{{ if $labels.check }} --socket
            /run/rdmawatch-fabric/rdmawatch.sock{{ end }}'. For the details, run
            'rdmawatch check{{ if $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaportflapping

      - alert: RdmaLinkDowned
        expr: |
          rdmawatch:alert:held{rule="RdmaLinkDowned"}
          unless rdmawatch:alert:explained{rule="RdmaLinkDowned"}
          unless on (rule, check) rdmawatch:rule:in_promql
        annotations:
          summary: An RDMA link dropped.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }} lost its link and has it again.{{ $own := printf
            `{job=%q,instance=%q,rule=%q,check=%q,netdev=%q,port=%q,%s=%q}` (or $labels.job ``) (or $labels.instance ``)
            $labels.rule (or $labels.check ``) (or $labels.netdev ``) (or $labels.port ``) (or (and $labels.guid `guid`)
            `device`) (or $labels.guid $labels.device ``) }}{{ with printf
            `max(last_over_time(rdmawatch_alert_value%s[5m]))` $own | query }} The count is {{ first . | value | printf
            `%.0f` }}{{ with printf `max(last_over_time(rdmawatch_alert_limit%s[5m]))` $own | query }}, and the limit is
            {{ first . | value | printf `%.0f` }}{{ end }}.{{ end }}{{ with $labels.far_end }} The far end is {{ . }}.{{
            end }}{{ with $labels.serial }} The cable's serial is {{ . }}.{{ end }} Unless someone worked on the cable
            or restarted the switch, look at this port's symbol errors and optics. For the details, run
            'rdmawatch check{{ if $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmalinkdowned

      - alert: RdmaSymbolErrors
        expr: |
          rdmawatch:alert:held{rule="RdmaSymbolErrors"}
          unless rdmawatch:alert:explained{rule="RdmaSymbolErrors"}
          unless on (rule, check) rdmawatch:rule:in_promql
        annotations:
          summary: Symbol errors are growing on an RDMA link.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }}{{ with $labels.netdev }} ({{ . }}){{ end }} has too high a bit error
            ratio.{{ $own := printf `{job=%q,instance=%q,rule=%q,check=%q,netdev=%q,port=%q,%s=%q}` (or $labels.job ``)
            (or $labels.instance ``) $labels.rule (or $labels.check ``) (or $labels.netdev ``) (or $labels.port ``) (or
            (and $labels.guid `guid`) `device`) (or $labels.guid $labels.device ``) }}{{ with printf
            `max(last_over_time(rdmawatch_alert_value%s[5m]))` $own | query }} The ratio is {{ first . | value | printf
            `%.2g` }}{{ with printf `max(last_over_time(rdmawatch_alert_limit%s[5m]))` $own | query }}, and the limit is
            {{ first . | value | printf `%.2g` }}{{ end }}.{{ end }}{{ with $labels.far_end }} The far end is {{ . }}.{{
            end }}{{ with $labels.serial }} The cable's serial is {{ . }}.{{ end }} Clean and reseat both ends of the
            cable; if it goes on, replace the cable, then try another switch port. Confirm the repair with 'rdmawatch
            verify {{ or $labels.guid $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} --for 15m --clear{{ if
            $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}'. For the details, run
            'rdmawatch check{{ if $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmasymbolerrors

      - alert: RdmaLinkErrors
        expr: |
          rdmawatch:alert:held{rule="RdmaLinkErrors"}
          unless rdmawatch:alert:explained{rule="RdmaLinkErrors"}
        annotations:
          summary: Packets arrive damaged on an RDMA link.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }} counts receive, CRC or link integrity errors.{{ $own := printf
            `{job=%q,instance=%q,rule=%q,check=%q,netdev=%q,port=%q,%s=%q}` (or $labels.job ``) (or $labels.instance ``)
            $labels.rule (or $labels.check ``) (or $labels.netdev ``) (or $labels.port ``) (or (and $labels.guid `guid`)
            `device`) (or $labels.guid $labels.device ``) }}{{ with printf
            `max(last_over_time(rdmawatch_alert_value%s[5m]))` $own | query }} The count is {{ first . | value | printf
            `%.0f` }}{{ with printf `max(last_over_time(rdmawatch_alert_limit%s[5m]))` $own | query }}, and the limit is
            {{ first . | value | printf `%.0f` }}{{ end }}.{{ end }}{{ with $labels.far_end }} The far end is {{ . }}.{{
            end }}{{ with $labels.serial }} The cable's serial is {{ . }}.{{ end }} Clean and reseat both ends of the
            cable; if it goes on, replace the cable, then try another switch port. Confirm the repair with 'rdmawatch
            verify {{ or $labels.guid $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} --for 15m --clear{{ if
            $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}'. For the details, run
            'rdmawatch check{{ if $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmalinkerrors

      - alert: RdmaSignalDegraded
        expr: |
          rdmawatch:alert:held{rule="RdmaSignalDegraded"}
          unless rdmawatch:alert:explained{rule="RdmaSignalDegraded"}
        annotations:
          summary: The signal on an RDMA link has little margin.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }}{{ with $labels.netdev }} ({{ . }}){{ end }} needs much error
            correction, but loses nothing yet.{{ $own := printf
            `{job=%q,instance=%q,rule=%q,check=%q,netdev=%q,port=%q,%s=%q}` (or $labels.job ``) (or $labels.instance ``)
            $labels.rule (or $labels.check ``) (or $labels.netdev ``) (or $labels.port ``) (or (and $labels.guid `guid`)
            `device`) (or $labels.guid $labels.device ``) }}{{ with printf
            `max(last_over_time(rdmawatch_alert_value%s[5m]))` $own | query }} The ratio is {{ first . | value | printf
            `%.2g` }}{{ with printf `max(last_over_time(rdmawatch_alert_limit%s[5m]))` $own | query }}, and the limit is
            {{ first . | value | printf `%.2g` }}{{ end }}.{{ end }}{{ with $labels.far_end }} The far end is {{ . }}.{{
            end }}{{ with $labels.serial }} The cable's serial is {{ . }}.{{ end }} Clean the fibre's ends, and plan to
            replace the cable. Confirm the repair with 'rdmawatch verify {{ or $labels.guid $labels.device }}{{ with
            $labels.port }}/{{ . }}{{ end }} --for 15m --clear{{ if $labels.check }} --socket
            /run/rdmawatch-fabric/rdmawatch.sock{{ end }}'. For the details, run
            'rdmawatch check{{ if $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmasignaldegraded

      - alert: RdmaPacketLoss
        expr: |
          rdmawatch:alert:held{rule="RdmaPacketLoss"}
          unless rdmawatch:alert:explained{rule="RdmaPacketLoss"}
        annotations:
          summary: RDMA packets are being lost.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }} discards packets or receives them out of sequence{{ with
            $labels.priority }} on priority {{ . }}{{ end }}. {{ if $labels.check }}Look for a stalled receiver beyond
            it, or an MTU that differs.{{ else }}Run 'rdmawatch diagnose PORT'. Sequence errors without discards of the
            port's own mean that a switch drops the packets.{{ end }} For the details, run
            'rdmawatch check{{ if $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapacketloss

      - alert: RdmaRetransmits
        expr: |
          rdmawatch:alert:held{rule="RdmaRetransmits"}
          unless rdmawatch:alert:explained{rule="RdmaRetransmits"}
        annotations:
          summary: An RDMA port is retransmitting.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} has to send packets
            again. What this port sends is being lost: look for discards on the switches and at the receivers. For the
            details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaretransmits

      - alert: RdmaPfcStorm
        expr: |
          rdmawatch:alert:held{rule="RdmaPfcStorm"}
          unless rdmawatch:alert:explained{rule="RdmaPfcStorm"}
        annotations:
          summary: A PFC storm is stopping traffic.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }}{{ with $labels.netdev
            }} ({{ . }}){{ end }} has {{ $labels.direction }} pauses almost all the time{{ with $labels.priority }} on
            priority {{ . }}{{ end }}. If the pauses are sent, take this node off the network, since it stalls everyone
            who sends to it. If they are received, find the host that sends them, by this alert on another node or by
            the switch's pause counters. For the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapfcstorm

      - alert: RdmaCongestion
        expr: |
          rdmawatch:alert:held{rule="RdmaCongestion"}
          unless rdmawatch:alert:explained{rule="RdmaCongestion"}
        annotations:
          summary: An InfiniBand port waits far longer than usual to send.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} waits far longer than
            usual to send. The fabric is holding this port back: follow PortXmitWait from switch to switch to the slow
            receiver or the full link. For the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmacongestion

      - alert: RdmaEcnMarking
        expr: |
          rdmawatch:alert:held{rule="RdmaEcnMarking"}
          unless rdmawatch:alert:explained{rule="RdmaEcnMarking"}
        annotations:
          summary: Many RoCE packets carry an ECN mark.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} receives many packets
            with an ECN mark. A switch queue on the way here stays full: look for incast or uneven hashing across paths.
            For the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaecnmarking

      - alert: RdmaPfcPauseGrowth
        expr: |
          rdmawatch:alert:held{rule="RdmaPfcPauseGrowth"}
          unless rdmawatch:alert:explained{rule="RdmaPfcPauseGrowth"}
          unless on (rule) rdmawatch:rule:in_promql
        annotations:
          summary: PFC pauses keep growing.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }}{{ with $labels.netdev
            }} ({{ . }}){{ end }} has {{ $labels.direction }} pauses for minutes{{ with $labels.priority }} on priority
            {{ . }}{{ end }}. Pauses sent mean that this host cannot keep up: check PCIe, NUMA placement and memory
            bandwidth. Pauses received mean that the network holds it back: look for incast or a slow receiver, and
            check that ECN marks first. For the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapfcpausegrowth

      - alert: RdmaPcieDegraded
        expr: |
          rdmawatch:alert:held{rule="RdmaPcieDegraded"}
          unless rdmawatch:alert:explained{rule="RdmaPcieDegraded"}
        annotations:
          summary: An RDMA card's PCIe link is slower than it should be.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} has a slow PCIe link, at the card or above it. Reseat the
            card and its riser. For the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapciedegraded

      - alert: RdmaPcieErrors
        expr: |
          rdmawatch:alert:held{rule="RdmaPcieErrors"}
          unless rdmawatch:alert:explained{rule="RdmaPcieErrors"}
        annotations:
          summary: An RDMA card has PCIe errors.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} reports uncorrectable PCIe errors, or many correctable ones.
            Reseat the card and its riser; the kernel log's AER lines name the error. For the details, run
            'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapcieerrors

      - alert: RdmaOptics
        expr: |
          rdmawatch:alert:held{rule="RdmaOptics"}
          unless rdmawatch:alert:explained{rule="RdmaOptics"}
        annotations:
          summary: A transceiver is outside its own limits.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }}{{ with $labels.netdev }} ({{ . }}){{ end }} has a module past a warning
            or alarm limit.{{ with $labels.far_end }} The far end is {{ . }}.{{ end }}{{ with $labels.serial }} The
            cable's serial is {{ . }}.{{ end }} For weak light received, clean the fibre's ends and check the far
            module; for heat, the airflow; else replace this module. Confirm the repair with 'rdmawatch verify {{ or
            $labels.guid $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} --for 15m --clear{{ if $labels.check
            }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}'. For the details, run
            'rdmawatch check{{ if $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaoptics

      - alert: RdmaOverheating
        expr: |
          rdmawatch:alert:held{rule="RdmaOverheating"}
          unless rdmawatch:alert:explained{rule="RdmaOverheating"}
        annotations:
          summary: An RDMA card or its module is too hot.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} is past its own
            temperature limit. Check the server's fans and airflow, and the temperature of the aisle. For the details,
            run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaoverheating

      - alert: RdmaDriverFault
        expr: |
          rdmawatch:alert:held{rule="RdmaDriverFault"}
          unless rdmawatch:alert:explained{rule="RdmaDriverFault"}
        annotations:
          summary: An RDMA driver reported a fatal fault.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} may have stopped working. Drain the node, save the kernel
            log, and reset the card or reboot. For the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmadriverfault

      - alert: RdmaDeviceReset
        expr: |
          rdmawatch:alert:held{rule="RdmaDeviceReset"}
          unless rdmawatch:alert:explained{rule="RdmaDeviceReset"}
        annotations:
          summary: An RDMA device was reset.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} was reset, which ended every job that used it. Unless someone
            reloaded the driver, read the kernel log and 'devlink health show'. If it happens again, update the firmware
            or replace the card. For the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmadevicereset

      - alert: RdmaConfigMismatch
        expr: |
          rdmawatch:alert:held{rule="RdmaConfigMismatch"}
          unless rdmawatch:alert:explained{rule="RdmaConfigMismatch"}
        annotations:
          summary: An RDMA port's settings do not fit its network.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} has a setting that
            does not fit its network. Run 'rdmawatch audit' to see the settings, and correct the side that is wrong. For
            the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaconfigmismatch

      - alert: RdmaProbeFailing
        expr: |
          rdmawatch:alert:held{rule="RdmaProbeFailing"}
          unless rdmawatch:alert:explained{rule="RdmaProbeFailing"}
        annotations:
          summary: A peer does not answer RDMA probes.
          description: >-
            {{ $labels.instance }} loses some or all probes to {{ $labels.peer }}{{ with $labels.device }} through {{ .
            }}{{ end }}{{ with $labels.port }}/{{ . }}{{ end }}. Check that the peer is up, responds and allows this
            host; if it does, RDMA traffic is being lost on the way. If many nodes name this peer, look at the peer. For
            the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaprobefailing

      - alert: RdmaLatencyDeviation
        expr: |
          rdmawatch:alert:held{rule="RdmaLatencyDeviation"}
          unless rdmawatch:alert:explained{rule="RdmaLatencyDeviation"}
        annotations:
          summary: RDMA round trips take longer than usual.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} reaches {{
            $labels.peer }} more slowly than usual. A queue on the way is filling, or a host is slow to wake: compare
            other peers, and run 'rdmawatch diagnose' at both ends. For the details, run 'rdmawatch check' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmalatencydeviation

      - alert: RdmaCounterSaturated
        expr: |
          rdmawatch:alert:held{rule="RdmaCounterSaturated"}
          unless rdmawatch:alert:explained{rule="RdmaCounterSaturated"}
        annotations:
          summary: An RDMA error counter is stuck at its maximum.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }} is blind to new errors on that counter. Clear the port's counters with
            'perfquery -R'; rdmawatch's totals carry on across that. For the details, run
            'rdmawatch check{{ if $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmacountersaturated

      - alert: RdmaSourceStale
        expr: |
          rdmawatch:alert:held{rule="RdmaSourceStale"}
          unless rdmawatch:alert:explained{rule="RdmaSourceStale"}
        annotations:
          summary: rdmawatch cannot read a device.
          description: >-
            The health of {{ or $labels.device "the fabric" }} on {{ $labels.instance }} is unknown. The daemon's log
            has the reason. {{ if $labels.check }}Check its port, and its access to /dev/infiniband/umad*.{{ else }}Look
            in the kernel log for firmware timeouts; a device that does not answer may need a reset.{{ end }} For the
            details, run 'rdmawatch check{{ if $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}'
            on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmasourcestale

      - alert: RdmaStoreFailing
        expr: |
          rdmawatch:alert:held{rule="RdmaStoreFailing"}
          unless rdmawatch:alert:explained{rule="RdmaStoreFailing"}
        annotations:
          summary: rdmawatch cannot save its state.
          description: >-
            Baselines and history are not being saved on {{ $labels.instance }}. Free space on the state folder's disk,
            or mend its permissions. Monitoring goes on meanwhile. For the details, run
            'rdmawatch check{{ if $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmastorefailing

      - alert: RdmaFabricSubnetManager
        expr: |
          rdmawatch:alert:held{rule="RdmaFabricSubnetManager"}
          unless rdmawatch:alert:explained{rule="RdmaFabricSubnetManager"}
        annotations:
          summary: The subnet does not have one steady master subnet manager.
          description: >-
            The subnet of {{ $labels.instance }} does not have one steady master subnet manager ({{ $labels.check }}).
            List the managers with 'rdmawatch fabric sa managers' there. Start a manager, or stop all masters but one.
            After a failover, read the old master's log. For the details, run
            'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricsubnetmanager

      - alert: RdmaFabricAddressing
        expr: |
          rdmawatch:alert:held{rule="RdmaFabricAddressing"}
          unless rdmawatch:alert:explained{rule="RdmaFabricAddressing"}
        annotations:
          summary: Addresses in the fabric clash or are invalid.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} in the fabric of {{ $labels.instance }} has an
            address that is taken or invalid ({{ $labels.check }}). Have the subnet manager sweep again, and look for a
            second one or for hand-set LIDs. Unplug one of two nodes with the same GUID. For the details, run
            'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricaddressing

      - alert: RdmaFabricRouting
        expr: |
          rdmawatch:alert:held{rule="RdmaFabricRouting"}
          unless rdmawatch:alert:explained{rule="RdmaFabricRouting"}
        annotations:
          summary: The fabric's routes lose packets or can deadlock.
          description: >-
            The routes at {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} in the fabric of {{
            $labels.instance }} are broken ({{ $labels.check }}). Have the subnet manager route again. For a credit
            loop, use an engine that is free of deadlock, such as updn with root GUIDs or ftree, and check in its log
            that it did not fall back to minhop. For the details, run
            'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricrouting

      - alert: RdmaFabricNodeSilent
        expr: |
          rdmawatch:alert:held{rule="RdmaFabricNodeSilent"}
          unless rdmawatch:alert:explained{rule="RdmaFabricNodeSilent"}
        annotations:
          summary: A node of the fabric does not answer.
          description: >-
            A node at {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} in the fabric of {{ $labels.instance
            }} does not answer ({{ $labels.check }}). Check the node's power, driver and cables, and that the M_Key is
            right. For the details, run 'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricnodesilent

      - alert: RdmaFabricLinkInit
        expr: |
          rdmawatch:alert:held{rule="RdmaFabricLinkInit"}
          unless rdmawatch:alert:explained{rule="RdmaFabricLinkInit"}
        annotations:
          summary: A link of the fabric is up but not active.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} in the fabric of {{ $labels.instance }} got a
            link that was not activated.{{ with $labels.far_end }} The far end is {{ . }}.{{ end }}{{ with
            $labels.serial }} The cable's serial is {{ . }}.{{ end }} The subnet manager has not brought it up: read its
            log. For the details, run 'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabriclinkinit

      - alert: RdmaFabricLinkLost
        expr: |
          rdmawatch:alert:held{rule="RdmaFabricLinkLost"}
          unless rdmawatch:alert:explained{rule="RdmaFabricLinkLost"}
        annotations:
          summary: A cable between switches is gone.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} in the fabric of {{ $labels.instance }} lost
            its link to another switch.{{ with $labels.far_end }} The far end is {{ . }}.{{ end }}{{ with $labels.serial
            }} The cable's serial is {{ . }}.{{ end }} Check the cable and both switches. Confirm the repair with
            'rdmawatch verify {{ or $labels.guid $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} --for 15m
            --clear --socket /run/rdmawatch-fabric/rdmawatch.sock'. If it was removed on purpose, accept that with
            'rdmawatch ack'. For the details, run 'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabriclinklost

      - alert: RdmaFabricPartitions
        expr: |
          rdmawatch:alert:held{rule="RdmaFabricPartitions"}
          unless rdmawatch:alert:explained{rule="RdmaFabricPartitions"}
        annotations:
          summary: Partitions keep nodes from talking.
          description: >-
            The P_Keys at {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} in the fabric of {{
            $labels.instance }} do not match. Correct the subnet manager's partition file. For the details, run
            'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricpartitions

      - alert: RdmaFabricRouter
        expr: |
          rdmawatch:alert:held{rule="RdmaFabricRouter"}
          unless rdmawatch:alert:explained{rule="RdmaFabricRouter"}
        annotations:
          summary: Traffic cannot be routed out of the subnet.
          description: >-
            Traffic cannot leave the subnet of {{ $labels.instance }} ({{ $labels.check }}). Give each subnet a prefix
            of its own, add the router to the partition, or have the subnet manager assign routable GIDs;
            'rdmawatch check' says which. For the details, run
            'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricrouter

      - alert: RdmaFabricCongestion
        expr: |
          rdmawatch:alert:held{rule="RdmaFabricCongestion"}
          unless rdmawatch:alert:explained{rule="RdmaFabricCongestion"}
        annotations:
          summary: A port of the fabric waits long to send.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} in the fabric of {{ $labels.instance }} is held
            back by its far end. Follow the wait from switch to switch with 'rdmawatch fabric path'; where it ends is
            the slow receiver or the full link. For the details, run
            'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabriccongestion

      - alert: RdmaFabricFirmware
        expr: |
          rdmawatch:alert:held{rule="RdmaFabricFirmware"}
          unless rdmawatch:alert:explained{rule="RdmaFabricFirmware"}
        annotations:
          summary: Fabric nodes of one model run different firmware.
          description: >-
            Nodes of one model in the fabric of {{ $labels.instance }} run different firmware; 'rdmawatch fabric nodes'
            lists it. Bring nodes of one model to one version. For the details, run
            'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricfirmware

      - alert: RdmaFabricSwitchHardware
        expr: |
          rdmawatch:alert:held{rule="RdmaFabricSwitchHardware"}
          unless rdmawatch:alert:explained{rule="RdmaFabricSwitchHardware"}
        annotations:
          summary: A switch's fan or temperature is past its own limit.
          description: >-
            The switch {{ $labels.device }} in the fabric of {{ $labels.instance }} has a fan or a temperature past its
            own limit. Replace a fan that has failed. For heat, check the switch's fans, its airflow and the temperature
            of the aisle. For the details, run 'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricswitchhardware

      - alert: RdmaFabricSwitchDown
        expr: |
          rdmawatch:alert:held{rule="RdmaFabricSwitchDown"}
          unless rdmawatch:alert:explained{rule="RdmaFabricSwitchDown"}
        annotations:
          summary: A switch is gone, or has restarted.
          description: >-
            The switch {{ $labels.device }} in the fabric of {{ $labels.instance }} went away, or dropped its links
            together.{{ with printf `count by (host) (rdmawatch:excuse:held{guid=%q,host!=""})` $labels.guid | query }}
            Hosts behind it, {{ len . }} in all:{{ range $count, $host := sortByLabel "host" . }}{{ if lt $count 64 }}
            {{ label "host" $host }}{{ end }}{{ end }}{{ if gt (len .) 64 }} and more{{ end }}.{{ end }} Check the
            switch's power and read its log. The cables of its hosts are not to blame. For the details, run
            'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricswitchdown

      # Also catches the rules of a daemon that is newer than this file.
      - alert: RdmaCustomRule
        expr: |
          rdmawatch:alert:held{
            rule!="RdmaDeviceMissing",
            rule!="RdmaNoSubnetManager",
            rule!="RdmaPortDown",
            rule!="RdmaLinkDegraded",
            rule!="RdmaPortFlapping",
            rule!="RdmaLinkDowned",
            rule!="RdmaSymbolErrors",
            rule!="RdmaLinkErrors",
            rule!="RdmaSignalDegraded",
            rule!="RdmaPacketLoss",
            rule!="RdmaRetransmits",
            rule!="RdmaPfcStorm",
            rule!="RdmaCongestion",
            rule!="RdmaEcnMarking",
            rule!="RdmaPfcPauseGrowth",
            rule!="RdmaPcieDegraded",
            rule!="RdmaPcieErrors",
            rule!="RdmaOptics",
            rule!="RdmaOverheating",
            rule!="RdmaDriverFault",
            rule!="RdmaDeviceReset",
            rule!="RdmaConfigMismatch",
            rule!="RdmaProbeFailing",
            rule!="RdmaLatencyDeviation",
            rule!="RdmaCounterSaturated",
            rule!="RdmaSourceStale",
            rule!="RdmaStoreFailing",
            rule!="RdmaFabricSubnetManager",
            rule!="RdmaFabricAddressing",
            rule!="RdmaFabricRouting",
            rule!="RdmaFabricNodeSilent",
            rule!="RdmaFabricLinkInit",
            rule!="RdmaFabricLinkLost",
            rule!="RdmaFabricPartitions",
            rule!="RdmaFabricRouter",
            rule!="RdmaFabricCongestion",
            rule!="RdmaFabricFirmware",
            rule!="RdmaFabricSwitchHardware",
            rule!="RdmaFabricSwitchDown",
          } unless rdmawatch:alert:explained
        annotations:
          summary: A custom rdmawatch rule is firing.
          description: >-
            {{ $labels.rule }} is firing for {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{
            $labels.instance }}. Run 'rdmawatch check' there for the numbers.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/prometheus.md#rdmacustomrule
