import {
  ALERT_COLUMNS,
  graph,
  PORT,
  PORT_COLUMNS,
  page,
  readings,
  row,
  SEVERITIES,
  scrapeJobs,
  stat,
  table,
  variable,
} from "./panels";
import { byCounter, LINK_ERRORS, LOSSES, oneNode } from "./queries";

/** A series for each port whose counter moves, so that hundreds of zeros do not fill the legend. */
const moving = (counters: Record<string, string>): Record<string, string> => ({
  [`${PORT} {{netdev}} {{counter}}`]: byCounter(counters, (counter) => oneNode.rate(counter)),
});

const PATH = `${PORT} to {{peer}}`;
const NO_PROBES = "No peer is probed";
const roundTrip = (quantile: number): string =>
  `histogram_quantile(${quantile}, rate(${oneNode.metric("probe_round_trip_seconds_bucket")}[$__rate_interval]))`;
const findings = (severity: string): string => oneNode.metric("audit_finding", `severity="${severity}"`);

export const node = page("node", "One node's RDMA ports: alerts, state, traffic, errors and hardware.")
  .withVariable(scrapeJobs())
  .withVariable(variable("node", "Node", 'rdmawatch_devices{job=~"$job"}', "instance"))
  .withPanel(readings())
  .withPanel(
    stat({
      title: "Worst alert",
      description: "The highest severity among the daemon's firing alerts.",
      // Zero only while the daemon answers: silence is not health.
      query: `max(${oneNode.rankedAlerts()} or 0 * ${oneNode.metric("build_info")})`,
      names: { 0: ["none", "green"], ...SEVERITIES },
      empty: "no answer",
    }),
  )
  .withPanel(
    stat({
      title: "Ports up",
      description: "Ports that are ACTIVE and LinkUp.",
      query: `sum(${oneNode.portsUp()})`,
    }),
  )
  .withPanel(
    stat({
      title: "Ports not up",
      description: "This includes uncabled ports, which raise no alert.",
      query: `sum(1 - ${oneNode.portsUp()})`,
      limits: { blue: 1 },
    }),
  )
  .withPanel(
    stat({
      title: "Failing sources",
      description: "Sources whose last reading failed or is stale. Their series are missing from the panels below.",
      query: `sum(1 - ${oneNode.metric("source_up")})`,
      limits: { orange: 1 },
    }),
  )
  .withPanel(
    stat({
      title: "Age of the baseline",
      description: "Time since the active baseline was taken.",
      query: `time() - max(${oneNode.metric("baseline_timestamp_seconds")})`,
      unit: "s",
    }),
  )
  .withPanel(
    table({
      title: "Alerts",
      description: "Empty when all is well. Run `rdmawatch check` on the node for the evidence and the next step.",
      query: `sort_desc(${oneNode.rankedAlerts()})`,
      columns: { Value: "Severity", ...ALERT_COLUMNS },
      names: SEVERITIES,
    }),
  )
  .withPanel(
    table({
      title: "Ports",
      description: "Each port's logical state, lowest first. An InfiniBand port in INIT waits for a subnet manager.",
      query:
        `${oneNode.metric("port_state_id")} * on (job, instance, device, port) ` +
        `group_right () ${oneNode.metric("port_info")}`,
      columns: {
        ...PORT_COLUMNS,
        Value: "State",
        link_layer: "Link layer",
        generation: "Generation",
        netdev: "Netdev",
      },
      names: {
        1: ["DOWN", "red"],
        2: ["INIT", "orange"],
        3: ["ARMED", "orange"],
        4: ["ACTIVE", "green"],
        5: ["ACTIVE_DEFER", "orange"],
      },
      lowestFirst: true,
    }),
  )
  .withPanel(
    table({
      title: "Audit findings",
      description:
        "Empty when the settings are sound. Run `rdmawatch audit` on the node for both sides and the next step.",
      query: `2 * ${findings("warning")} or 1 * ${findings("info")}`,
      columns: { Value: "Severity", ...PORT_COLUMNS, netdev: "Netdev", check: "Check" },
      names: SEVERITIES,
      width: 24,
      height: 6,
    }),
  )
  .withRow(row("Traffic"))
  .withPanel(
    graph({
      title: "Received",
      description: "RDMA traffic received.",
      unit: "bps",
      series: { [PORT]: `8 * ${oneNode.rate("port_receive_bytes")}` },
      width: 8,
    }),
  )
  .withPanel(
    graph({
      title: "Sent",
      description: "RDMA traffic sent.",
      unit: "bps",
      series: { [PORT]: `8 * ${oneNode.rate("port_transmit_bytes")}` },
      width: 8,
    }),
  )
  .withPanel(
    graph({
      title: "Link rate",
      description: "The nominal rate. A step down is a link that lost lanes or speed, and a gap is no link.",
      unit: "bps",
      series: { [PORT]: `8 * ${oneNode.metric("port_rate_bytes_per_second")}` },
      width: 8,
    }),
  )
  .withRow(row("Errors"))
  .withPanel(
    graph({
      title: "Link errors",
      description: "Faults of the cable and the link. Only counters that move are drawn.",
      unit: "cps",
      series: moving(LINK_ERRORS),
      empty: "None counted",
    }),
  )
  .withPanel(
    graph({
      title: "Loss and retransmission",
      description: "Packets dropped here, or lost on the way. Only counters that move are drawn.",
      unit: "cps",
      series: moving(LOSSES),
      empty: "None counted",
    }),
  )
  .withPanel(
    table({
      title: "Growth since the baseline",
      description: "Error and congestion counters that have grown since the active baseline, across resets.",
      query: `${oneNode.metric("baseline_delta")} > 0`,
      columns: { ...PORT_COLUMNS, counter: "Counter", netdev: "Netdev", priority: "Priority", Value: "Growth" },
      unit: "short",
    }),
  )
  .withPanel(
    graph({
      title: "Waiting to send",
      description: "InfiniBand congestion, in ticks a second. A tick's length depends on the device.",
      unit: "cps",
      series: { [PORT]: oneNode.rate("port_transmit_wait_ticks") },
    }),
  )
  .withRow(row("Probes"))
  .withPanel(
    graph({
      title: "Round trip",
      description: "The median, estimated from histogram buckets, and the usual one over RC, which is exact.",
      unit: "s",
      series: {
        [`${PATH} {{transport}}`]: roundTrip(0.5),
        [`${PATH} usual`]: oneNode.metric("probe_usual_round_trip_seconds"),
      },
      empty: NO_PROBES,
      width: 8,
    }),
  )
  .withPanel(
    graph({
      title: "Round trip, 99th percentile",
      description: "Estimated from histogram buckets. RC sends lost packets again, so loss shows as its long tail.",
      unit: "s",
      series: { [`${PATH} {{transport}}`]: roundTrip(0.99) },
      empty: NO_PROBES,
      width: 8,
    }),
  )
  .withPanel(
    graph({
      title: "Probes lost",
      description:
        "The share without an answer in time: on UD, the network's loss. A peer that is unreachable is 100 %.",
      unit: "percentunit",
      series: {
        [`${PATH} {{transport}}`]: `${oneNode.rate("probe_lost")} / (${oneNode.rate("probe_sent")} > 0)`,
        // Without a connection nothing is sent, and so nothing is counted as lost.
        [`${PATH} unreachable`]: `1 - ${oneNode.metric("probe_up")} > 0`,
      },
      empty: NO_PROBES,
      width: 8,
    }),
  )
  .withRow(row("Hardware"))
  .withPanel(
    graph({
      title: "Temperature",
      description: "Sensors on the cards, and in the modules if the optics source is on.",
      unit: "celsius",
      series: {
        "{{device}} {{sensor}}": oneNode.metric("temperature_celsius"),
        "{{netdev}} module": oneNode.metric("module_temperature_celsius"),
      },
    }),
  )
  .withPanel(
    graph({
      title: "Light received",
      description: "The weakest lane of each module; no light at all is drawn at -40 dBm. Needs the optics source.",
      unit: "dBm",
      series: {
        "{{netdev}}": `10 * log10(clamp_min(1000 * min by (netdev) (${oneNode.metric("module_receive_power_watts")}), 1e-4))`,
      },
    }),
  )
  .withPanel(
    table({
      title: "Devices",
      description: "The identity of each RDMA device.",
      query: oneNode.metric("device_info"),
      columns: {
        device: "Device",
        driver: "Driver",
        firmware: "Firmware",
        board_id: "Board",
        pci_address: "PCI address",
        node_guid: "GUID",
      },
      width: 24,
    }),
  );
