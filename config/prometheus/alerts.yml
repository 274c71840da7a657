# Generated from src/health/rule_table.cpp. To update: RDMAWATCH_UPDATE=1 build/unit_tests "[docs]"
# Forwards the daemon's alerts under their own names. Thresholds and severities are set in rdmawatch.yaml.
# Only the fabric daemon's alerts have a check label. Their device is a node of the subnet, and alerts-promql.yml
# does not take them over.
groups:
  - name: rdmawatch-alerts
    rules:
      # A failed scrape ends a series at once, which would resolve its alert and page again afterwards. So an alert is
      # held for as long as its daemon does not answer, and for two minutes more.
      - record: rdmawatch:alert:held
        expr: |
          max_over_time(rdmawatch_alert[2m])
          or (rdmawatch:alert:held and on (job, instance) min_over_time(up[2m]) == 0)

      - alert: RdmaDeviceMissing
        expr: rdmawatch:alert:held{rule="RdmaDeviceMissing"}
        annotations:
          summary: An RDMA device is missing.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} is gone, or has no driver. Look in lspci and the kernel log:
            the card fell off the bus or its driver did not load. If it was removed on purpose, run 'rdmawatch ack {{
            $labels.device }}' there. For the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmadevicemissing

      - alert: RdmaNoSubnetManager
        expr: rdmawatch:alert:held{rule="RdmaNoSubnetManager"}
        annotations:
          summary: An InfiniBand port has no subnet manager.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} has a link, but
            nothing has activated it. If many nodes say so, the manager is down or cut off. Check that a subnet manager
            runs and can reach this switch (sminfo), and read its log. For the details, run 'rdmawatch check' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmanosubnetmanager

      - alert: RdmaPortDown
        expr: rdmawatch:alert:held{rule="RdmaPortDown"}
        annotations:
          summary: An RDMA port is down.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} is down. Check the
            cable and the switch port. If the port was retired, run 'rdmawatch ack {{ $labels.device }}{{ with
            $labels.port }}/{{ . }}{{ end }}' there. For the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaportdown

      - alert: RdmaLinkDegraded
        expr: rdmawatch:alert:held{rule="RdmaLinkDegraded"}
        annotations:
          summary: An RDMA link is slower than it should be.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }} runs below its accepted or expected rate or width or that of like
            ports, or its bond lost a member. Reseat the cable and compare the settings of both ends. If that is
            intended, accept it with 'rdmawatch ack'. For the details, run 'rdmawatch check{{ if $labels.check }}
            --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmalinkdegraded

      - alert: RdmaPortFlapping
        expr: rdmawatch:alert:held{rule="RdmaPortFlapping"}
        annotations:
          summary: An RDMA link keeps dropping.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }} has dropped or retrained repeatedly. {{ if not $labels.check }}Drain
            the node first. {{ end }}Clean and reseat both ends of the cable; if it goes on, replace the cable, then try
            another switch port. For the details, run 'rdmawatch check{{ if $labels.check }} --socket
            /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaportflapping

      - alert: RdmaLinkDowned
        expr: rdmawatch:alert:held{rule="RdmaLinkDowned"} unless on (rule, check) rdmawatch:rule:in_promql
        annotations:
          summary: An RDMA link dropped.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }} lost its link and has it again. Unless someone worked on the cable or
            restarted the switch, look at this port's symbol errors and optics. For the details, run 'rdmawatch check{{
            if $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmalinkdowned

      - alert: RdmaSymbolErrors
        expr: rdmawatch:alert:held{rule="RdmaSymbolErrors"} unless on (rule, check) rdmawatch:rule:in_promql
        annotations:
          summary: Symbol errors are growing on an RDMA link.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }}{{ with $labels.netdev }} ({{ . }}){{ end }} has too high a bit error
            ratio. Clean and reseat both ends of the cable; if it goes on, replace the cable, then try another switch
            port. After the repair, end the alert with 'rdmawatch ack'. For the details, run 'rdmawatch check{{ if
            $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmasymbolerrors

      - alert: RdmaLinkErrors
        expr: rdmawatch:alert:held{rule="RdmaLinkErrors"}
        annotations:
          summary: Packets arrive damaged on an RDMA link.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }} counts receive, CRC or link integrity errors. Clean and reseat both
            ends of the cable; if it goes on, replace the cable, then try another switch port. For the details, run
            'rdmawatch check{{ if $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmalinkerrors

      - alert: RdmaSignalDegraded
        expr: rdmawatch:alert:held{rule="RdmaSignalDegraded"}
        annotations:
          summary: The signal on an RDMA link has little margin.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }}{{ with $labels.netdev }} ({{ . }}){{ end }} needs much error
            correction, but loses nothing yet. Clean the fibre's ends, and plan to replace the cable. For the details,
            run 'rdmawatch check{{ if $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmasignaldegraded

      - alert: RdmaPacketLoss
        expr: rdmawatch:alert:held{rule="RdmaPacketLoss"}
        annotations:
          summary: RDMA packets are being lost.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }} discards packets or receives them out of sequence{{ with
            $labels.priority }} on priority {{ . }}{{ end }}. {{ if $labels.check }}Look for a stalled receiver beyond
            it, or an MTU that differs.{{ else }}Run 'rdmawatch diagnose PORT'. Sequence errors without discards of the
            port's own mean that a switch drops the packets.{{ end }} For the details, run 'rdmawatch check{{ if
            $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapacketloss

      - alert: RdmaRetransmits
        expr: rdmawatch:alert:held{rule="RdmaRetransmits"}
        annotations:
          summary: An RDMA port is retransmitting.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} has to send packets
            again. What this port sends is being lost: look for discards on the switches and at the receivers. For the
            details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaretransmits

      - alert: RdmaPfcStorm
        expr: rdmawatch:alert:held{rule="RdmaPfcStorm"}
        annotations:
          summary: A PFC storm is stopping traffic.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }}{{ with
            $labels.netdev }} ({{ . }}){{ end }} has {{ $labels.direction }} pauses almost without a break{{ with
            $labels.priority }} on priority {{ . }}{{ end }}. If the pauses are sent, take this node off the network,
            since it stalls everyone who sends to it. If they are received, find the host that sends them, by this alert
            on another node or by the switch's pause counters. For the details, run 'rdmawatch check' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapfcstorm

      - alert: RdmaCongestion
        expr: rdmawatch:alert:held{rule="RdmaCongestion"}
        annotations:
          summary: An InfiniBand port waits far longer than usual to send.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} waits far longer
            than usual to send. The fabric is holding this port back: follow PortXmitWait from switch to switch to the
            slow receiver or the full link. For the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmacongestion

      - alert: RdmaEcnMarking
        expr: rdmawatch:alert:held{rule="RdmaEcnMarking"}
        annotations:
          summary: Many RoCE packets carry an ECN mark.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} receives many
            packets with an ECN mark. A switch queue on the way here stays full: look for incast or uneven hashing
            across paths. For the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaecnmarking

      - alert: RdmaPfcPauseGrowth
        expr: rdmawatch:alert:held{rule="RdmaPfcPauseGrowth"} unless on (rule) rdmawatch:rule:in_promql
        annotations:
          summary: PFC pauses keep growing.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }}{{ with
            $labels.netdev }} ({{ . }}){{ end }} has {{ $labels.direction }} pauses for minutes{{ with $labels.priority
            }} on priority {{ . }}{{ end }}. Pauses sent mean that this host cannot keep up: check PCIe, NUMA placement
            and memory bandwidth. Pauses received mean that the network holds it back: look for incast or a slow
            receiver, and check that ECN marks first. For the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapfcpausegrowth

      - alert: RdmaPcieDegraded
        expr: rdmawatch:alert:held{rule="RdmaPcieDegraded"}
        annotations:
          summary: An RDMA card's PCIe link is slower than it should be.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} has a PCIe link, its own or one above it, that is slower or
            narrower than it should be. Reseat the card and its riser. For the details, run 'rdmawatch check' on {{
            $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapciedegraded

      - alert: RdmaPcieErrors
        expr: rdmawatch:alert:held{rule="RdmaPcieErrors"}
        annotations:
          summary: An RDMA card has PCIe errors.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} reports uncorrectable PCIe errors, or many correctable ones.
            Reseat the card and its riser; the kernel log's AER lines name the error. For the details, run 'rdmawatch
            check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapcieerrors

      - alert: RdmaOptics
        expr: rdmawatch:alert:held{rule="RdmaOptics"}
        annotations:
          summary: A transceiver is outside its own limits.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }}{{ with $labels.netdev }} ({{ . }}){{ end }} has a module past a warning
            or alarm limit. For weak light received, clean the fibre's ends and check the far module; for heat, the
            airflow; else replace this module. For the details, run 'rdmawatch check{{ if $labels.check }} --socket
            /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaoptics

      - alert: RdmaOverheating
        expr: rdmawatch:alert:held{rule="RdmaOverheating"}
        annotations:
          summary: An RDMA card or its module is too hot.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} is past its own
            temperature limit. Check the server's fans and airflow, and the temperature of the aisle. For the details,
            run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaoverheating

      - alert: RdmaDriverFault
        expr: rdmawatch:alert:held{rule="RdmaDriverFault"}
        annotations:
          summary: An RDMA driver reported a fatal fault.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} may have stopped working. Drain the node, save the kernel
            log, and reset the card or reboot. For the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmadriverfault

      - alert: RdmaDeviceReset
        expr: rdmawatch:alert:held{rule="RdmaDeviceReset"}
        annotations:
          summary: An RDMA device was reset.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} was reset, which ended every job that used it. Unless
            someone reloaded the driver, read the kernel log and 'devlink health show'. If it happens again, update the
            firmware or replace the card. For the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmadevicereset

      - alert: RdmaConfigMismatch
        expr: rdmawatch:alert:held{rule="RdmaConfigMismatch"}
        annotations:
          summary: An RDMA port's settings do not fit its network.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} differs from its
            switch, from like ports or from what is expected, or is not lossless. 'rdmawatch audit' shows the settings.
            Correct the side that is wrong. For the details, run 'rdmawatch check' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaconfigmismatch

      - alert: RdmaProbeFailing
        expr: rdmawatch:alert:held{rule="RdmaProbeFailing"}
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
        expr: rdmawatch:alert:held{rule="RdmaLatencyDeviation"}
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
        expr: rdmawatch:alert:held{rule="RdmaCounterSaturated"}
        annotations:
          summary: An RDMA error counter is stuck at its maximum.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric of{{ else
            }}on{{ end }} {{ $labels.instance }} is blind to new errors on that counter. Clear the port's counters with
            'perfquery -R'; rdmawatch's totals carry on across that. For the details, run 'rdmawatch check{{ if
            $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmacountersaturated

      - alert: RdmaSourceStale
        expr: rdmawatch:alert:held{rule="RdmaSourceStale"}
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
        expr: rdmawatch:alert:held{rule="RdmaStoreFailing"}
        annotations:
          summary: rdmawatch cannot save its state.
          description: >-
            Baselines and history are not being saved on {{ $labels.instance }}. Free space on the state folder's disk,
            or mend its permissions. Monitoring goes on meanwhile. For the details, run 'rdmawatch check{{ if
            $labels.check }} --socket /run/rdmawatch-fabric/rdmawatch.sock{{ end }}' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmastorefailing

      - alert: RdmaFabricSubnetManager
        expr: rdmawatch:alert:held{rule="RdmaFabricSubnetManager"}
        annotations:
          summary: The subnet does not have one steady master subnet manager.
          description: >-
            {{ $labels.instance }} finds {{ $labels.check }}. List the managers with 'rdmawatch fabric sa managers'
            there. Start a manager, or stop all masters but one. After a failover, read the old master's log. For the
            details, run 'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricsubnetmanager

      - alert: RdmaFabricAddressing
        expr: rdmawatch:alert:held{rule="RdmaFabricAddressing"}
        annotations:
          summary: Addresses in the fabric clash or are invalid.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }}, seen from {{ $labels.instance }}, has {{
            $labels.check }}. Have the subnet manager sweep again, and look for a second one or for hand-set LIDs.
            Unplug one of two nodes with the same GUID. For the details, run 'rdmawatch check --socket
            /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricaddressing

      - alert: RdmaFabricRouting
        expr: rdmawatch:alert:held{rule="RdmaFabricRouting"}
        annotations:
          summary: The fabric's routes lose packets or can deadlock.
          description: >-
            {{ $labels.instance }} finds a {{ $labels.check }} at {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{
            end }}. Have the subnet manager route again. For a credit loop, use an engine that is free of deadlock, such
            as updn with root GUIDs or ftree, and check in its log that it did not fall back to minhop. For the details,
            run 'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricrouting

      - alert: RdmaFabricNodeSilent
        expr: rdmawatch:alert:held{rule="RdmaFabricNodeSilent"}
        annotations:
          summary: A node of the fabric does not answer.
          description: >-
            {{ $labels.instance }} finds {{ $labels.check }} at {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{
            end }}. Check the node's power, driver and cables, and that the M_Key is right. For the details, run
            'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricnodesilent

      - alert: RdmaFabricLinkInit
        expr: rdmawatch:alert:held{rule="RdmaFabricLinkInit"}
        annotations:
          summary: A link of the fabric is up but not active.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }}, seen from {{ $labels.instance }}, has a link
            that carries no traffic. The subnet manager has not brought it up: read its log. For the details, run
            'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabriclinkinit

      - alert: RdmaFabricLinkLost
        expr: rdmawatch:alert:held{rule="RdmaFabricLinkLost"}
        annotations:
          summary: A cable between switches is gone.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }}, seen from {{ $labels.instance }}, has lost
            its link to another switch. Check the cable and both switches. If it was removed on purpose, accept that
            with 'rdmawatch ack'. For the details, run 'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock'
            on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabriclinklost

      - alert: RdmaFabricPartitions
        expr: rdmawatch:alert:held{rule="RdmaFabricPartitions"}
        annotations:
          summary: Partitions keep nodes from talking.
          description: >-
            {{ $labels.instance }} finds a P_Key mismatch at {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end
            }}. Correct the subnet manager's partition file. For the details, run 'rdmawatch check --socket
            /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricpartitions

      - alert: RdmaFabricRouter
        expr: rdmawatch:alert:held{rule="RdmaFabricRouter"}
        annotations:
          summary: Traffic cannot be routed out of the subnet.
          description: >-
            {{ $labels.instance }} finds a fault in {{ $labels.check }}. Give each subnet a prefix of its own, add the
            router to the partition, or have the subnet manager assign routable GIDs; 'rdmawatch check' says which. For
            the details, run 'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricrouter

      - alert: RdmaFabricCongestion
        expr: rdmawatch:alert:held{rule="RdmaFabricCongestion"}
        annotations:
          summary: A port of the fabric waits long to send.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }}, seen from {{ $labels.instance }}, is held
            back by its far end. Follow the wait from switch to switch with 'rdmawatch fabric path'; where it ends is
            the slow receiver or the full link. For the details, run 'rdmawatch check --socket
            /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabriccongestion

      - alert: RdmaFabricFirmware
        expr: rdmawatch:alert:held{rule="RdmaFabricFirmware"}
        annotations:
          summary: Fabric nodes of one model run different firmware.
          description: >-
            {{ $labels.instance }} finds several versions, which 'rdmawatch fabric nodes' lists. Bring nodes of one
            model to one version. For the details, run 'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock'
            on {{ $labels.instance }}.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricfirmware

      - alert: RdmaFabricSwitchHardware
        expr: rdmawatch:alert:held{rule="RdmaFabricSwitchHardware"}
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
        expr: rdmawatch:alert:held{rule="RdmaFabricSwitchDown"}
        annotations:
          summary: A switch is gone, or has restarted.
          description: >-
            The switch {{ $labels.device }} in the fabric of {{ $labels.instance }} is gone, or dropped its links
            together. Check the switch's power and read its log. The cables of its hosts are not to blame. For the
            details, run 'rdmawatch check --socket /run/rdmawatch-fabric/rdmawatch.sock' on {{ $labels.instance }}.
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
          }
        annotations:
          summary: A custom rdmawatch rule is firing.
          description: >-
            {{ $labels.rule }} is firing for {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{
            $labels.instance }}. Run 'rdmawatch check' there for the numbers.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/prometheus.md#rdmacustomrule
