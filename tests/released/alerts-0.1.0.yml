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

      - alert: RdmaPortDown
        expr: rdmawatch:alert:held{rule="RdmaPortDown"}
        annotations:
          summary: An RDMA port is down.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} has been up before,
            or is expected to be, and is not. Check the cable and the switch port.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaportdown

      - alert: RdmaNoSubnetManager
        expr: rdmawatch:alert:held{rule="RdmaNoSubnetManager"}
        annotations:
          summary: An InfiniBand port has no subnet manager.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} has a link, but
            nothing has activated it. Check that a subnet manager runs.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmanosubnetmanager

      - alert: RdmaDeviceMissing
        expr: rdmawatch:alert:held{rule="RdmaDeviceMissing"}
        annotations:
          summary: An RDMA device is missing.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} is known or expected, and is not there. Look in lspci and
            the kernel log.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmadevicemissing

      - alert: RdmaLinkDowned
        expr: rdmawatch:alert:held{rule="RdmaLinkDowned"} unless on (rule, check) rdmawatch:rule:in_promql
        annotations:
          summary: An RDMA link dropped.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric
            of{{ else }}on{{ end }} {{ $labels.instance }} lost its link and has it again. Unless someone worked on
            it, look at its symbol errors and optics.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmalinkdowned

      - alert: RdmaPortFlapping
        expr: rdmawatch:alert:held{rule="RdmaPortFlapping"}
        annotations:
          summary: An RDMA link keeps dropping.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric
            of{{ else }}on{{ end }} {{ $labels.instance }} has dropped or retrained repeatedly.
            {{ if $labels.check }}Reseat{{ else }}Drain the node, then reseat{{ end }} or replace the cable.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaportflapping

      - alert: RdmaLinkDegraded
        expr: rdmawatch:alert:held{rule="RdmaLinkDegraded"}
        annotations:
          summary: An RDMA link is slower than it should be.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric
            of{{ else }}on{{ end }} {{ $labels.instance }} runs below its accepted or expected rate or width, or its
            bond lost a member. Reseat the cable.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmalinkdegraded

      - alert: RdmaPcieDegraded
        expr: rdmawatch:alert:held{rule="RdmaPcieDegraded"}
        annotations:
          summary: An RDMA card's PCIe link is slower than it should be.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} runs below its accepted or expected PCIe speed or width.
            Reseat the card.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapciedegraded

      - alert: RdmaSymbolErrors
        expr: rdmawatch:alert:held{rule="RdmaSymbolErrors"} unless on (rule, check) rdmawatch:rule:in_promql
        annotations:
          summary: Symbol errors are growing on an RDMA link.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric
            of{{ else }}on{{ end }} {{ $labels.instance }}{{ with $labels.netdev }} ({{ . }}){{ end }} has too high a
            bit error ratio. Clean, reseat or replace the cable.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmasymbolerrors

      - alert: RdmaLinkErrors
        expr: rdmawatch:alert:held{rule="RdmaLinkErrors"}
        annotations:
          summary: Packets arrive damaged on an RDMA link.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric
            of{{ else }}on{{ end }} {{ $labels.instance }} counts receive, CRC or link integrity errors. Clean, reseat
            or replace the cable.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmalinkerrors

      - alert: RdmaSignalDegraded
        expr: rdmawatch:alert:held{rule="RdmaSignalDegraded"}
        annotations:
          summary: The signal on an RDMA link has little margin.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on
            {{ $labels.instance }}{{ with $labels.netdev }} ({{ . }}){{ end }} needs much error correction. Clean the
            fibre's ends, and plan to replace the cable.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmasignaldegraded

      - alert: RdmaCounterSaturated
        expr: rdmawatch:alert:held{rule="RdmaCounterSaturated"}
        annotations:
          summary: An RDMA error counter is stuck at its maximum.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric
            of{{ else }}on{{ end }} {{ $labels.instance }} is blind to new errors on that counter. Clear it with
            'perfquery -R'.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmacountersaturated

      - alert: RdmaPacketLoss
        expr: rdmawatch:alert:held{rule="RdmaPacketLoss"}
        annotations:
          summary: RDMA packets are being lost.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} {{ if $labels.check }}in the fabric
            of{{ else }}on{{ end }} {{ $labels.instance }} discards packets or receives them out of
            sequence{{ with $labels.priority }} on priority {{ . }}{{ end }}. {{ if $labels.check }}Look for a stalled
            receiver beyond it.{{ else }}Run 'rdmawatch diagnose' there.{{ end }}
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapacketloss

      - alert: RdmaRetransmits
        expr: rdmawatch:alert:held{rule="RdmaRetransmits"}
        annotations:
          summary: An RDMA port is retransmitting.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} has to send packets
            again. Look for discards on the switches and at the receivers.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaretransmits

      - alert: RdmaEcnMarking
        expr: rdmawatch:alert:held{rule="RdmaEcnMarking"}
        annotations:
          summary: Many RoCE packets carry an ECN mark.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} receives through a
            switch queue that stays full. Look for incast or uneven hashing.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaecnmarking

      - alert: RdmaPfcPauseGrowth
        expr: rdmawatch:alert:held{rule="RdmaPfcPauseGrowth"} unless on (rule) rdmawatch:rule:in_promql
        annotations:
          summary: PFC pauses keep growing.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on
            {{ $labels.instance }}{{ with $labels.netdev }} ({{ . }}){{ end }} has {{ $labels.direction }} pauses for
            minutes{{ with $labels.priority }} on priority {{ . }}{{ end }}. Sent pauses point to this host, received
            ones to the network.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapfcpausegrowth

      - alert: RdmaPfcStorm
        expr: rdmawatch:alert:held{rule="RdmaPfcStorm"}
        annotations:
          summary: A PFC storm is stopping traffic.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on
            {{ $labels.instance }}{{ with $labels.netdev }} ({{ . }}){{ end }} has {{ $labels.direction }} pauses
            almost without a break{{ with $labels.priority }} on priority {{ . }}{{ end }}. Find the host that sends
            them, and take it off the network.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapfcstorm

      - alert: RdmaCongestion
        expr: rdmawatch:alert:held{rule="RdmaCongestion"}
        annotations:
          summary: An InfiniBand port waits far longer than usual to send.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} is held back by the
            fabric. Follow PortXmitWait from switch to switch.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmacongestion

      - alert: RdmaConfigMismatch
        expr: rdmawatch:alert:held{rule="RdmaConfigMismatch"}
        annotations:
          summary: An RDMA port's settings do not fit its network.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} differs from its
            switch or from what is expected, or is not lossless. Run 'rdmawatch audit' there.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaconfigmismatch

      - alert: RdmaProbeFailing
        expr: rdmawatch:alert:held{rule="RdmaProbeFailing"}
        annotations:
          summary: A peer does not answer RDMA probes.
          description: >-
            {{ $labels.instance }} gets no answer from {{ $labels.peer }}{{ with $labels.device }} through
            {{ . }}{{ end }}{{ with $labels.port }}/{{ . }}{{ end }}. Check that the peer is up, responds and allows
            this host.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaprobefailing

      - alert: RdmaLatencyDeviation
        expr: rdmawatch:alert:held{rule="RdmaLatencyDeviation"}
        annotations:
          summary: RDMA round trips take longer than usual.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} reaches
            {{ $labels.peer }} more slowly than usual. Compare other peers, and run 'rdmawatch diagnose' at both ends.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmalatencydeviation

      - alert: RdmaOptics
        expr: rdmawatch:alert:held{rule="RdmaOptics"}
        annotations:
          summary: A transceiver is outside its own limits.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on
            {{ $labels.instance }}{{ with $labels.netdev }} ({{ . }}){{ end }} has a module past a warning or alarm
            limit. Clean the fibre, or replace the module.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaoptics

      - alert: RdmaOverheating
        expr: rdmawatch:alert:held{rule="RdmaOverheating"}
        annotations:
          summary: An RDMA card or its module is too hot.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on {{ $labels.instance }} is past its own
            temperature limit. Check the fans and the airflow.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmaoverheating

      - alert: RdmaPcieErrors
        expr: rdmawatch:alert:held{rule="RdmaPcieErrors"}
        annotations:
          summary: An RDMA card has PCIe errors.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} reports uncorrectable PCIe errors, or many correctable
            ones. Reseat the card.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmapcieerrors

      - alert: RdmaDriverFault
        expr: rdmawatch:alert:held{rule="RdmaDriverFault"}
        annotations:
          summary: An RDMA driver reported a fatal fault.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} may have stopped working. Drain the node and read the
            kernel log.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmadriverfault

      - alert: RdmaSourceStale
        expr: rdmawatch:alert:held{rule="RdmaSourceStale"}
        annotations:
          summary: rdmawatch cannot read a device.
          description: >-
            The health of {{ or $labels.device "the fabric" }} on {{ $labels.instance }} is unknown. Look in the
            daemon's log, and in the kernel's for firmware timeouts.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmasourcestale

      - alert: RdmaStoreFailing
        expr: rdmawatch:alert:held{rule="RdmaStoreFailing"}
        annotations:
          summary: rdmawatch cannot save its state.
          description: >-
            Baselines and history are not being saved on {{ $labels.instance }}, though monitoring goes on. Check the
            state folder's disk.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmastorefailing

      - alert: RdmaFabricSubnetManager
        expr: rdmawatch:alert:held{rule="RdmaFabricSubnetManager"}
        annotations:
          summary: The subnet does not have one steady master subnet manager.
          description: >-
            {{ $labels.instance }} finds {{ $labels.check }}. Run 'rdmawatch fabric sa managers' there, and read the
            managers' logs.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricsubnetmanager

      - alert: RdmaFabricAddressing
        expr: rdmawatch:alert:held{rule="RdmaFabricAddressing"}
        annotations:
          summary: Addresses in the fabric clash or are invalid.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }}, seen from {{ $labels.instance }}, has
            {{ $labels.check }}. The report on that daemon's page names the ports.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricaddressing

      - alert: RdmaFabricRouting
        expr: rdmawatch:alert:held{rule="RdmaFabricRouting"}
        annotations:
          summary: The fabric's routes lose packets or can deadlock.
          description: >-
            {{ $labels.instance }} finds a {{ $labels.check }} at
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }}. Check the routing engine, and have the
            subnet manager route again.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricrouting

      - alert: RdmaFabricNodeSilent
        expr: rdmawatch:alert:held{rule="RdmaFabricNodeSilent"}
        annotations:
          summary: A node of the fabric does not answer.
          description: >-
            {{ $labels.instance }} finds {{ $labels.check }} at
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }}. Check the node's power, driver and cables.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricnodesilent

      - alert: RdmaFabricLinkInit
        expr: rdmawatch:alert:held{rule="RdmaFabricLinkInit"}
        annotations:
          summary: A link of the fabric is up but not active.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }}, seen from {{ $labels.instance }}, has a link
            that the subnet manager has not brought up. Read its log.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabriclinkinit

      - alert: RdmaFabricLinkLost
        expr: rdmawatch:alert:held{rule="RdmaFabricLinkLost"}
        annotations:
          summary: A cable between switches is gone.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }}, seen from {{ $labels.instance }}, has lost
            its link to another switch. Check the cable and both switches.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabriclinklost

      - alert: RdmaFabricPartitions
        expr: rdmawatch:alert:held{rule="RdmaFabricPartitions"}
        annotations:
          summary: Partitions keep nodes from talking.
          description: >-
            {{ $labels.instance }} finds a P_Key mismatch at
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }}. Correct the subnet manager's partition file.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricpartitions

      - alert: RdmaFabricRouter
        expr: rdmawatch:alert:held{rule="RdmaFabricRouter"}
        annotations:
          summary: Traffic cannot be routed out of the subnet.
          description: >-
            {{ $labels.instance }} finds a fault in {{ $labels.check }}. Check the subnet prefix, the router's
            partitions and the hosts' GIDs.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricrouter

      - alert: RdmaFabricCongestion
        expr: rdmawatch:alert:held{rule="RdmaFabricCongestion"}
        annotations:
          summary: A port of the fabric waits long to send.
          description: >-
            {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }}, seen from {{ $labels.instance }}, is held
            back by its far end. Follow the wait with 'rdmawatch fabric path'.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabriccongestion

      - alert: RdmaFabricFirmware
        expr: rdmawatch:alert:held{rule="RdmaFabricFirmware"}
        annotations:
          summary: Fabric nodes of one model run different firmware.
          description: >-
            {{ $labels.instance }} finds several versions. List them with 'rdmawatch fabric nodes', and bring them to
            one.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/alerts.md#rdmafabricfirmware

      # Also catches the rules of a daemon that is newer than this file.
      - alert: RdmaCustomRule
        expr: |
          rdmawatch:alert:held{
            rule!~"Rdma(PortDown|NoSubnetManager|DeviceMissing|LinkDowned|PortFlapping|LinkDegraded|PcieDegraded)",
            rule!~"Rdma(SymbolErrors|LinkErrors|SignalDegraded|CounterSaturated|PacketLoss|Retransmits|EcnMarking)",
            rule!~"Rdma(PfcPauseGrowth|PfcStorm|Congestion|Optics|Overheating|PcieErrors|DriverFault|SourceStale)",
            rule!~"Rdma(StoreFailing|ConfigMismatch|ProbeFailing|LatencyDeviation)",
            rule!~"RdmaFabric(SubnetManager|Addressing|Routing|NodeSilent|LinkInit|LinkLost|Partitions|Router)",
            rule!~"RdmaFabric(Congestion|Firmware)"
          }
        annotations:
          summary: A custom rdmawatch rule is firing.
          description: >-
            {{ $labels.rule }} is firing for {{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }} on
            {{ $labels.instance }}. Run 'rdmawatch check' there for the numbers.
          runbook_url: >-
            {{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}/prometheus.md#rdmacustomrule
