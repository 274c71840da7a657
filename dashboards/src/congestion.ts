import { graph, multiple, PORT, PORT_COLUMNS, page, readings, row, scrapeJobs, stat, table, variable } from "./panels";
import { byCounter, MARKED_SHARE, oneNode, PAUSED_SHARE, SWITCH_LOSSES } from "./queries";

const perPriority = (counter: string): string => oneNode.rate(counter, 'priority=~"$priority"');
const PRIORITY = "{{device}} {{netdev}} priority {{priority}}";
// Some drivers count only traffic per priority, and some only pause frames or only their duration.
const WITH_PRIORITY = `{__name__=~"rdmawatch_(pfc|priority)_.+_total", ${oneNode.matcher}}`;
const peakPauses = (direction: string): string =>
  oneNode.peakRate(`pfc_pause_frames_${direction}`, 'priority=~"$priority"');
const BURSTS = "Shorter bursts are averaged away: `rdmawatch burst PORT` on the node samples every millisecond.";

const NO_SWITCH = "Not scraped, or not matched";

const onHost = oneNode.metric("pfc_enabled", 'side="host"');
const onSwitch = oneNode.metric("pfc_enabled", 'side="switch"');
// A side that cannot be seen is unknown, and never a mismatch.
const pfcSides = [
  `(${onHost} + ignoring (side) 2 * ${onSwitch}) > 0`,
  `(4 * ${onHost} > 0 unless ignoring (side) ${onSwitch})`,
  `(5 * ${onSwitch} > 0 unless ignoring (side) ${onHost})`,
].join(" or ");

export const congestion = page("congestion", "One node's PFC pauses for each priority, and its ECN marks and CNPs.")
  .withVariable(scrapeJobs())
  .withVariable(variable("node", "Node", 'rdmawatch_port_info{job=~"$job", link_layer="Ethernet"}', "instance"))
  .withVariable(multiple(variable("priority", "Priority", WITH_PRIORITY)).allValue(".+"))
  .withPanel(readings())
  .withPanel(
    stat({
      title: "Paused by the network",
      description: "The highest share of time for which a priority could not send.",
      query: `max(${perPriority("pfc_pause_received_seconds")})`,
      unit: "percentunit",
      limits: PAUSED_SHARE,
      width: 5,
    }),
  )
  .withPanel(
    stat({
      title: "Pausing the network",
      description: "The highest share of time for which this host stopped a priority.",
      query: `max(${perPriority("pfc_pause_sent_seconds")})`,
      unit: "percentunit",
      limits: PAUSED_SHARE,
      width: 5,
    }),
  )
  .withPanel(
    stat({
      title: "ECN marks",
      description: "The highest share of marked packets on a port that receives at least 1,000 a second.",
      query: `max(${oneNode.shareOfReceived("ecn_marked_packets")})`,
      unit: "percentunit",
      limits: MARKED_SHARE,
      width: 5,
    }),
  )
  .withPanel(
    stat({
      title: "CNPs ignored",
      description: "Above zero, a NIC is told to slow down and does not: its congestion control is off.",
      query: `sum(${oneNode.rate("cnp_ignored")})`,
      unit: "pps",
      limits: { orange: 0.001 },
      width: 5,
    }),
  )
  .withRow(row("Host and switch"))
  .withPanel(
    table({
      title: "PFC, host against switch",
      description: "Each priority that has PFC on either side. `rdmawatch audit` on the node shows the other settings.",
      query: pfcSides,
      columns: { ...PORT_COLUMNS, netdev: "Netdev", priority: "Priority", Value: "PFC is on at" },
      names: {
        1: ["the host only", "red"],
        2: ["the switch only", "red"],
        3: ["both", "green"],
        4: ["the host; switch unknown", "text"],
        5: ["the switch; host unknown", "text"],
      },
      lowestFirst: true,
    }),
  )
  .withPanel(
    table({
      title: "Neighbours",
      description: "The other end of each cable. Needs the lldp source.",
      query: oneNode.metric("neighbor_info"),
      columns: { ...PORT_COLUMNS, netdev: "Netdev", neighbor: "Switch", neighbor_port: "Switch port" },
    }),
  )
  .withRow(row("PFC, for each priority"))
  .withPanel(
    graph({
      title: "Time paused by the network",
      description: "The congestion is in the fabric or at a peer. Not every driver counts the duration.",
      unit: "percentunit",
      limits: PAUSED_SHARE,
      series: { [PRIORITY]: perPriority("pfc_pause_received_seconds") },
    }),
  )
  .withPanel(
    graph({
      title: "Time pausing the network",
      description: "This host cannot keep up: look at its PCIe link and memory. Not every driver counts the duration.",
      unit: "percentunit",
      limits: PAUSED_SHARE,
      series: { [PRIORITY]: perPriority("pfc_pause_sent_seconds") },
    }),
  )
  .withPanel(
    graph({
      title: "Pause frames received",
      description: "PFC frames with which the network stops this host.",
      unit: "pps",
      series: { [PRIORITY]: perPriority("pfc_pause_frames_received") },
    }),
  )
  .withPanel(
    graph({
      title: "Pause frames sent",
      description: "PFC frames with which this host stops the network.",
      unit: "pps",
      series: { [PRIORITY]: perPriority("pfc_pause_frames_sent") },
    }),
  )
  .withRow(row("ECN and CNP, for each port: NICs do not count them by priority"))
  .withPanel(
    graph({
      title: "Packets with an ECN mark",
      description: "The share of received packets, from 1,000 a second. Pauses without marks: ECN is off on a switch.",
      unit: "percentunit",
      limits: MARKED_SHARE,
      series: { [PORT]: oneNode.shareOfReceived("ecn_marked_packets") },
      width: 8,
    }),
  )
  .withPanel(
    graph({
      title: "CNPs sent",
      description: "Congestion notifications with which this host answers ECN marks.",
      unit: "pps",
      series: { [PORT]: oneNode.rate("cnp_sent") },
      width: 8,
    }),
  )
  .withPanel(
    graph({
      title: "CNPs received",
      description: "Handled notifications slowed a sender. Ignored ones mean that congestion control is off.",
      unit: "pps",
      series: { [`${PORT} handled`]: oneNode.rate("cnp_handled"), [`${PORT} ignored`]: oneNode.rate("cnp_ignored") },
      width: 8,
    }),
  )
  .withRow(row("The switch's side, with the optional rule files of docs/switches.md"))
  .withPanel(
    stat({
      title: "Ports without a match",
      description: "This node's ports that are up and whose switch port was not found. The graphs below lack them.",
      query: `sum(instance:rdmawatch_switch_unmatched_ports:count{${oneNode.matcher}})`,
      limits: { orange: 1 },
      empty: "no rules",
    }),
  )
  .withPanel(
    stat({
      title: "Without a match, on all nodes",
      description: "The same for every node of the chosen scrape jobs.",
      query: 'sum(instance:rdmawatch_switch_unmatched_ports:count{job=~"$job"})',
      limits: { orange: 1 },
      empty: "no rules",
    }),
  )
  .withPanel(
    table({
      title: "Why they have no match",
      description: "Missing lldp: no switch is heard. Missing switch or port: nothing is scraped under these names.",
      query: `netdev:rdmawatch_switch_unmatched:info{${oneNode.matcher}}`,
      columns: {
        ...PORT_COLUMNS,
        missing: "Missing",
        neighbor: "Switch",
        neighbor_address: "Address",
        neighbor_port: "Switch port",
        neighbor_port_description: "Description",
      },
      width: 16,
      height: 4,
    }),
  )
  .withPanel(
    graph({
      title: "Errors and discards at the switch",
      description: "Over 5 minutes, for all priorities together. Only counters that move are drawn.",
      unit: "pps",
      series: { [`${PORT} {{counter}}`]: byCounter(SWITCH_LOSSES, (counter) => oneNode.atSwitch(counter)) },
      empty: "None counted",
      width: 8,
    }),
  )
  .withPanel(
    graph({
      title: "Pause frames at the switch",
      description: "Over 5 minutes. They should agree with the host's own counts.",
      unit: "pps",
      series: {
        [`${PORT} from the host`]: oneNode.atSwitch("pfc_received"),
        [`${PORT} towards the host`]: oneNode.atSwitch("pfc_sent"),
      },
      empty: NO_SWITCH,
      width: 8,
    }),
  )
  .withPanel(
    graph({
      title: "ECN marks at the switch",
      description: "Over 5 minutes. Packets that the last switch marked on their way to this host.",
      unit: "pps",
      series: { [PORT]: oneNode.atSwitch("ecn_marked") },
      empty: NO_SWITCH,
      width: 8,
    }),
  )
  .withRow(row("Bursts"))
  .withPanel(
    graph({
      title: "Peak pause rate",
      description: `The most PFC frames a second between two scrapes. ${BURSTS}`,
      unit: "pps",
      series: { [`${PRIORITY} received`]: peakPauses("received"), [`${PRIORITY} sent`]: peakPauses("sent") },
    }),
  )
  .withPanel(
    graph({
      title: "Peak ECN rate",
      description: `The most marked packets a second between two scrapes. ${BURSTS}`,
      unit: "pps",
      series: { [PORT]: oneNode.peakRate("ecn_marked_packets") },
    }),
  )
  .withRow(row("Traffic and discards, for each priority"))
  .withPanel(
    graph({
      title: "Received",
      description: "All traffic, RDMA or not. RoCE should be on the priority that has PFC.",
      unit: "bps",
      series: { [PRIORITY]: `8 * ${perPriority("priority_receive_bytes")}` },
      width: 8,
    }),
  )
  .withPanel(
    graph({
      title: "Sent",
      description: "All traffic, RDMA or not.",
      unit: "bps",
      series: { [PRIORITY]: `8 * ${perPriority("priority_transmit_bytes")}` },
      width: 8,
    }),
  )
  .withPanel(
    graph({
      title: "Discards",
      description: "Packets dropped for lack of port buffer. A priority with PFC should have none.",
      unit: "pps",
      series: { [PRIORITY]: perPriority("priority_receive_discards") },
      width: 8,
    }),
  );
