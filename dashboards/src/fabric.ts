import { graph, multiple, page, row, SEVERITIES, stat, table, variable } from "./panels";
import { Scope } from "./queries";

const subnet = new Scope('instance="$fabric"');
const metric = (name: string, matcher?: string): string => subnet.metric(`fabric_${name}`, matcher);
const rate = (counter: string): string => subnet.rate(`fabric_${counter}`);

// A daemon that cannot see the fabric must not show a healthy zero.
const orZero = (expression: string): string => `${expression} or 0 * max(${metric("up")} == 1)`;
const findings = (severity: string): string => orZero(`sum(${metric("finding", `severity="${severity}"`)})`);

// topk leaves one series for a port whose old description has not gone stale yet, as the join needs.
const onePerPort = (links: string): string => `topk by (guid, port) (1, ${links})`;
const chosenLinks = (over = (links: string): string => links): string =>
  ["name", "peer_name"].map((end) => over(metric("link_info", `${end}=~"$switch"`))).join(" or ");
const ends = onePerPort(chosenLinks());
/** What looks back over a window must also name the cables that have died within it. */
const named = (expression: string, window?: string): string => {
  const past = chosenLinks((links) => `last_over_time(${links}[${window}])`);
  const names = window ? `(${ends} or on (guid, port) ${onePerPort(past)})` : ends;
  return `(${expression}) * on (guid, port) group_left (name, peer_name, peer_port) ${names}`;
};
const worst = (expression: string): string => `topk(10, ${named(expression, "$__rate_interval")})`;
const lastInRange = (name: string): string => `last_over_time(${metric(name)}[$__range])`;
const SENDING = "{{name}}/{{port}} to {{peer_name}}/{{peer_port}}";
const RECEIVING = "{{name}}/{{port}} from {{peer_name}}/{{peer_port}}";
const END_COLUMNS = { name: "Node", port: "Port", peer_name: "Far node", peer_port: "Far port" };

const CABLE_ERRORS = [
  "symbol_errors",
  "receive_errors",
  "local_link_integrity_errors",
  "link_error_recoveries",
  "link_downed",
];
const errorGrowth = CABLE_ERRORS.map((counter) => {
  const growth = `increase(${metric(`port_${counter}_total`)}[$__range]) > 0`;
  return `label_replace(${growth}, "counter", "${counter}", "", "")`;
}).join(" or ");

const inRange = (counter: string): string => `increase(${metric(`port_${counter}_total`)}[$__range])`;
const linkRate = `last_over_time(${metric("port_rate_bytes_per_second")}[$__rate_interval])`;
const rawErrorRatio = `${inRange("fec_corrected_errors")} / (8 * ${inRange("phy_line_bytes")} > 0)`;

export const fabric = page("fabric", "Which cables and switches of an InfiniBand subnet are sick or full.")
  .withVariable(variable("fabric", "Fabric daemon", "rdmawatch_fabric_up", "instance"))
  .withVariable(multiple(variable("switch", "Switch", metric("node_info", 'type="switch"'), "name")).allValue(".*"))
  .withPanel(
    stat({
      title: "Sweep",
      description: "Whether the last sweep succeeded and is fresh. If not, the daemon's log says why.",
      query: `max(${metric("up")})`,
      names: { 0: ["failing", "red"], 1: ["ok", "green"] },
      empty: "no answer",
    }),
  )
  .withPanel(
    stat({
      title: "Critical findings",
      description: "What the checks find now, however new.",
      query: findings("critical"),
      limits: { red: 1 },
    }),
  )
  .withPanel(
    stat({
      title: "Warnings",
      description: "Findings that are warnings now, however new.",
      query: findings("warning"),
      limits: { orange: 1 },
    }),
  )
  .withPanel(
    stat({
      title: "Unread ports",
      description: "Linked ports that gave no counters in the last sweep. Nothing is known about their errors.",
      query: `max(${metric("unread_ports")})`,
      limits: { orange: 1 },
    }),
  )
  .withPanel(
    stat({ title: "Nodes", description: "Switches, adapters and routers.", query: `count(${metric("node_info")})` }),
  )
  .withPanel(
    stat({ title: "Cables", description: "Links with both ends known.", query: `count(${metric("link_info")}) / 2` }),
  )
  .withPanel(
    table({
      title: "Alerts, worst first",
      description: "Up to 500. Empty when all is well. The daemon's own page has the evidence and the next step.",
      // The host's node daemon can have the same instance.
      query: `sort_desc(topk(500, (${subnet.rankedAlerts()}) and on (job, instance) ${metric("up")}))`,
      columns: { Value: "Severity", rule: "Alert", check: "Check", device: "Node", port: "Port", guid: "GUID" },
      names: SEVERITIES,
      width: 16,
    }),
  )
  .withPanel(
    table({
      title: "Findings",
      description: "By check, including those that have not yet lasted long enough for an alert.",
      query: metric("finding"),
      columns: { check: "Check", severity: "Severity", Value: "Findings" },
      width: 8,
    }),
  )
  .withRow(row("Cables"))
  .withPanel(
    table({
      title: "Worst cables",
      description:
        "The 50 error counters that grew most in the time range, on dead cables too. The first node counted.",
      query: `sort_desc(topk(50, ${named(errorGrowth, "$__range")}))`,
      columns: { ...END_COLUMNS, counter: "Counter", Value: "Growth" },
      unit: "short",
    }),
  )
  .withPanel(
    graph({
      title: "Symbol errors",
      description: "The ten highest. Errors that error correction could not repair: a dirty, loose or failing cable.",
      unit: "cps",
      series: { [RECEIVING]: worst(`${rate("port_symbol_errors")} > 0`) },
      empty: "None counted",
    }),
  )
  .withPanel(
    table({
      title: "Widths and speeds",
      description: "Cables by what they run at, rarest first.",
      query: `count by (width, speed) (${ends}) / 2`,
      columns: { width: "Width", speed: "Speed", Value: "Cables" },
      lowestFirst: true,
    }),
  )
  .withPanel(
    table({
      title: "Stuck counters",
      description: "Counters at their maximum, up to 500. Their growth is not seen until `perfquery -R` clears them.",
      query: `topk(500, ${named(metric("saturated"))})`,
      columns: { ...END_COLUMNS, counter: "Counter" },
    }),
  )
  .withRow(row("Signal quality, with phy on"))
  .withPanel(
    table({
      title: "Thinnest margins",
      description: "The 50 highest raw bit error ratios in the time range. The first node is the end that receives.",
      query: `sort_desc(topk(50, ${named(rawErrorRatio, "$__range")}))`,
      columns: { ...END_COLUMNS, Value: "Raw bit error ratio" },
      unit: "sci",
    }),
  )
  .withPanel(
    table({
      title: "Weakest light",
      description: "The 50 ports whose weakest lane received the least light when it was last read.",
      query: `sort(bottomk(50, ${named(lastInRange("module_lowest_receive_power_watts"), "$__range")}))`,
      columns: { ...END_COLUMNS, Value: "Light received" },
      unit: "watt",
      lowestFirst: true,
    }),
  )
  .withRow(row("Congestion and traffic: the ten highest at each moment"))
  .withPanel(
    graph({
      title: "Wait for each packet",
      description:
        "Ticks spent waiting to send. As in the daemon, a port counts as sending 1,000 packets a second or more.",
      unit: "short",
      limits: { blue: 100 },
      series: {
        [SENDING]: worst(
          `(${rate("port_transmit_wait_ticks")} > 0) / clamp_min(${rate("port_transmit_packets")}, 1000)`,
        ),
      },
      empty: "None counted",
    }),
  )
  .withPanel(
    graph({
      title: "Discards",
      description: "Packets dropped on sending, mostly after waiting too long for a stalled receiver.",
      unit: "pps",
      series: { [SENDING]: worst(`${rate("port_transmit_discards")} > 0`) },
      empty: "None counted",
    }),
  )
  .withPanel(
    graph({
      title: "Throughput",
      description: "Data sent over each direction of a cable.",
      unit: "Bps",
      series: { [SENDING]: worst(rate("port_transmit_bytes")) },
    }),
  )
  .withPanel(
    graph({
      title: "Link utilisation",
      description: "Data sent as a share of the link's nominal rate.",
      unit: "percentunit",
      series: { [SENDING]: worst(`${rate("port_transmit_bytes")} / (${linkRate} > 0)`) },
    }),
  )
  .withRow(row("Sweeps"))
  .withPanel(
    graph({
      title: "Time taken",
      description: "A sweep reads every counter; a discovery reads the topology and the tables.",
      unit: "s",
      series: { sweep: metric("sweep_duration_seconds"), discovery: metric("discovery_duration_seconds") },
    }),
  )
  .withPanel(
    graph({
      title: "Requests",
      description: "Management datagrams. Unanswered ones point to a silent node, a lossy link or too wide a window.",
      unit: "reqps",
      series: { sent: rate("requests"), unanswered: rate("timeouts") },
    }),
  );
