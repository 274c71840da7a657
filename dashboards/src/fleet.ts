import { ALERT_COLUMNS, graph, multiple, page, row, SEVERITIES, scrapeJobs, stat, table, variable } from "./panels";
import { NODE_PORT, timePaused } from "./pauses";
import { count, MARKED_SHARE, nodes } from "./queries";

const silent = `up{${nodes.matcher}} == 0`;
// A daemon that does not answer has no alerts, and must not pass for a healthy one.
const faults = `${nodes.rankedAlerts()} or label_replace(2 + (${silent}), "rule", "RdmaWatchDown", "", "")`;

const alerting = (severity: string): string =>
  count(`group by (instance) (${nodes.metric("alert", `severity="${severity}"`)})`);
const worst = (expression: string): string => nodes.marked(`topk(10, ${expression})`);

export const fleet = page("fleet", "Which RDMA ports are sick, worst first.")
  .withVariable(scrapeJobs())
  // Without allValue, All would put every node's name into every query.
  .withVariable(multiple(variable("node", "Node", 'up{job=~"$job"}', "instance")).allValue(".+"))
  .withPanel(
    stat({
      title: "Nodes answering",
      description: "Daemons whose last scrape succeeded.",
      query: count(nodes.metric("build_info")),
    }),
  )
  .withPanel(
    stat({
      title: "Nodes not answering",
      description: "Daemons whose last scrape failed. Nothing is known about their ports.",
      query: count(silent),
      limits: { orange: 1 },
    }),
  )
  .withPanel(
    stat({
      title: "Critical nodes",
      description: "Nodes with at least one critical alert.",
      query: alerting("critical"),
      limits: { red: 1 },
    }),
  )
  .withPanel(
    stat({
      title: "Nodes with warnings",
      description: "Nodes with at least one warning, whether or not they are also critical.",
      query: alerting("warning"),
      limits: { orange: 1 },
    }),
  )
  .withPanel(
    stat({
      title: "Ports not up",
      description: "Ports that are not ACTIVE and LinkUp. This includes uncabled ports, which raise no alert.",
      query: count(`${nodes.portsUp()} == 0`),
      limits: { blue: 1 },
    }),
  )
  .withPanel(
    stat({
      title: "Simulated nodes",
      description: "Daemons that run with --demo or --replay. They count in every figure here, marked SIMULATED.",
      query: count(`${nodes.metric("simulated")} == 1`),
      limits: { purple: 1 },
    }),
  )
  .withPanel(
    table({
      title: "Sick ports, worst first",
      description:
        "A row for each firing alert and each daemon that does not answer, up to 500. Empty when all is well. " +
        "Run `rdmawatch check` on the node for the evidence and the next step.",
      query: `sort_desc(${nodes.marked(`topk(500, ${faults})`)})`,
      columns: { Value: "Severity", instance: "Node", ...ALERT_COLUMNS, simulated: "Simulated" },
      names: SEVERITIES,
      width: 24,
      height: 12,
    }),
  )
  .withRow(row("The ten highest at each moment"))
  .withPanel(
    graph({
      title: "Symbol errors",
      description: "Errors that error correction could not repair: a dirty, loose or failing cable.",
      unit: "cps",
      series: {
        [NODE_PORT]: worst(`${nodes.rate("port_symbol_errors")} > 0 or ${nodes.rate("phy_symbol_errors")} > 0`),
      },
      empty: "None counted",
      linkToNodes: true,
    }),
  )
  .withPanel(
    graph({
      title: "Link utilisation",
      description: "RDMA traffic as a share of the link's nominal rate.",
      unit: "percentunit",
      series: {
        [`${NODE_PORT} received`]: worst(nodes.utilisation("receive")),
        [`${NODE_PORT} sent`]: worst(nodes.utilisation("transmit")),
      },
      linkToNodes: true,
    }),
  )
  .withPanel(timePaused(worst))
  .withPanel(
    graph({
      title: "Packets with an ECN mark",
      description: "The share of received packets, on ports that receive at least 1,000 a second.",
      unit: "percentunit",
      limits: MARKED_SHARE,
      series: { [NODE_PORT]: worst(nodes.shareOfReceived("ecn_marked_packets")) },
      linkToNodes: true,
    }),
  )
  .withRow(row("Inventory"))
  .withPanel(
    table({
      title: "Firmware",
      description: "Devices by model and firmware. Cards with the same board ID should run the same version.",
      query: `count by (driver, board_id, firmware, simulated) (${nodes.marked(nodes.metric("device_info"))})`,
      columns: { driver: "Driver", board_id: "Board", firmware: "Firmware", Value: "Devices", simulated: "Simulated" },
      width: 24,
    }),
  );
