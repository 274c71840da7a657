import {
  computed,
  graph,
  multiple,
  PORT_COLUMNS,
  page,
  row,
  SEVERITIES,
  scrapeJobs,
  stat,
  table,
  variable,
} from "./panels";
import { NODE_PORT, timePaused } from "./pauses";
import { byCounter, LINK_ERRORS, LOSSES, nodes, SWITCH_LOSSES } from "./queries";

/** Prometheus renames our namespace and pod where the target has such a label itself, as under the Helm chart. */
function workloads(matcher: string, namespace: string, pod: string, over = (series: string): string => series): string {
  const select = (...matchers: string[]): string =>
    over(`rdmawatch_workload_info{${[matcher, ...matchers].join(", ")}}`);
  const restore = (label: string, series: string): string =>
    `label_replace(${series}, "${label}", "$1", "exported_${label}", "(.+)")`;
  const renamed = `exported_namespace!="", exported_namespace=~"${namespace}"`;
  const forms = [
    select(`exported_namespace="", namespace=~"${namespace}", pod=~"${pod}"`),
    select(renamed, `exported_pod="", pod=~"${pod}"`),
    select(renamed, `exported_pod!="", exported_pod=~"${pod}"`),
  ];
  return restore("namespace", restore("pod", forms.join(" or ")));
}

const inRange = (series: string): string => `last_over_time(${series}[$__range] @ end())`;
const ANY = 'job=~"$job"';
const SLURM_JOB = 'hpc_job=~"$hpc_job"';
const inUse = workloads(`${nodes.matcher}, ${SLURM_JOB}`, "$namespace", "$pod");
// Over the whole time range, so that a job that has died keeps its ports, and graphs go on past its end.
const used = workloads(`${nodes.matcher}, ${SLURM_JOB}`, "$namespace", "$pod", inRange);
const onItsPorts = (expression: string): string => `(${expression}) and on (job, instance, device, port) ${used}`;
const onItsNodes = (expression: string): string => `(${expression}) and on (job, instance) ${used}`;

const growth = (counter: string): string => `round(increase(${nodes.metric(`${counter}_total`)}[$__range]))`;
// Two counters can count the same thing.
const total = (...counters: string[]): string =>
  `sum(${onItsPorts(counters.map((counter) => `max by (job, instance, device, port) (${growth(counter)})`).join(" or "))})`;
const worst = (expression: string): string => nodes.marked(`topk(10, ${onItsPorts(expression)})`);
const GIVEN_UP = { transport_retries_exceeded: "connections given up" };

const pastAlerts = nodes.rankedAlerts((alerts) => `max_over_time(${alerts}[$__range])`);
const anyAlertWithoutPort = `max_over_time(${nodes.metric("alert", 'port=""')}[$__range])`;
const itsAlerts = `${onItsPorts(pastAlerts)} or ${onItsNodes(`(${pastAlerts}) and ${anyAlertWithoutPort}`)}`;

export const job = page("job", "What the ports of a Slurm job or of Kubernetes pods went through in the time range.")
  .withVariable(scrapeJobs())
  .withVariable(multiple(variable("hpc_job", "Slurm job", `rdmawatch_workload_info{${ANY}}`)).allValue(".*"))
  .withVariable(multiple(computed("namespace", "Namespace", workloads(ANY, ".+", ".+", inRange))).allValue(".*"))
  .withVariable(multiple(computed("pod", "Pod", workloads(ANY, "$namespace", ".+", inRange))).allValue(".*"))
  // All stands for the job's nodes by name, which keeps every query as small as the job.
  .withVariable(
    multiple(computed("node", "Node", workloads(`${ANY}, ${SLURM_JOB}`, "$namespace", "$pod", inRange), "instance")),
  )
  .withPanel(
    stat({
      title: "Nodes",
      description: "Nodes on which it used an RDMA port in the time range.",
      query: `count(group by (job, instance) (${used}))`,
      empty: "no such job",
      width: 6,
    }),
  )
  .withPanel(
    stat({
      title: "Nodes with gaps",
      description: "Nodes that missed a scrape in the time range. What happened to them meanwhile may be unknown.",
      query: `sum(${onItsNodes(`1 - min_over_time(up{${nodes.matcher}}[$__range])`)})`,
      limits: { orange: 1 },
      width: 6,
    }),
  )
  .withPanel(
    stat({
      title: "Link drops",
      description: "On its ports, in the time range. `rdmawatch fleet incident` says whether they broke the job.",
      query: total("phy_link_down_events", "port_link_downed"),
      limits: { red: 1 },
      width: 6,
    }),
  )
  .withPanel(
    stat({
      title: "Connections given up",
      description: "On its ports, in the time range. It is a symptom, which a killed peer also causes.",
      query: total("transport_retries_exceeded"),
      limits: { orange: 1 },
      width: 6,
    }),
  )
  .withPanel(
    table({
      title: "Alerts in the time range",
      description: "Those of its ports, and those of its nodes that name no port, up to 500. They may have ended.",
      query: `sort_desc(${nodes.marked(`topk(500, ${itsAlerts})`)})`,
      columns: { Value: "Severity", instance: "Node", ...PORT_COLUMNS, rule: "Alert", simulated: "Simulated" },
      names: SEVERITIES,
    }),
  )
  .withPanel(
    table({
      title: "Errors in the time range",
      description: "The 50 counters of its ports that grew most. Other jobs on the same port count too.",
      query: `sort_desc(topk(50, ${onItsPorts(byCounter({ ...LINK_ERRORS, ...LOSSES, ...GIVEN_UP }, growth))}))`,
      columns: { instance: "Node", ...PORT_COLUMNS, counter: "Counter", Value: "Growth" },
      unit: "short",
    }),
  )
  .withRow(row("Its course"))
  .withPanel(
    graph({
      title: "Ports in use",
      description: "When it began and ended. A short job stays for a minute.",
      unit: "short",
      series: { ports: `count(group by (job, instance, device, port) (${inUse}))` },
      width: 8,
    }),
  )
  .withPanel(
    graph({
      title: "Ports not up",
      description: "A drop between two scrapes shows only under Link errors.",
      unit: "short",
      series: { [NODE_PORT]: worst(`1 - ${nodes.metric("port_up")} > 0`) },
      empty: "None seen",
      linkToNodes: true,
      width: 8,
    }),
  )
  .withPanel(
    graph({
      title: "Sent by a node",
      description: "RDMA traffic on its ports. A slowest node far below the median holds the others up.",
      unit: "bps",
      series: Object.fromEntries(
        Object.entries({ fastest: 1, median: 0.5, slowest: 0 }).map(([name, quantile]) => [
          name,
          `quantile(${quantile}, 8 * sum by (job, instance) (${onItsPorts(nodes.rate("port_transmit_bytes"))}))`,
        ]),
      ),
      width: 8,
    }),
  )
  .withRow(row("Its ten highest ports at each moment"))
  .withPanel(
    graph({
      title: "Link errors",
      description: "Faults of the cable and the link. Only counters that move are drawn.",
      unit: "cps",
      series: { [`${NODE_PORT} {{counter}}`]: worst(byCounter(LINK_ERRORS, (counter) => nodes.rate(counter))) },
      empty: "None counted",
      linkToNodes: true,
    }),
  )
  .withPanel(
    graph({
      title: "Loss and retransmission",
      description: "Packets dropped at the port or lost on the way, and connections given up.",
      unit: "cps",
      series: {
        [`${NODE_PORT} {{counter}}`]: worst(byCounter({ ...LOSSES, ...GIVEN_UP }, (counter) => nodes.rate(counter))),
      },
      empty: "None counted",
      linkToNodes: true,
    }),
  )
  .withPanel(timePaused(worst, { width: 8 }))
  .withPanel(
    graph({
      title: "Waiting to send",
      description: "InfiniBand congestion, in ticks a second. A tick's length depends on the device.",
      unit: "cps",
      series: { [NODE_PORT]: worst(nodes.rate("port_transmit_wait_ticks")) },
      linkToNodes: true,
      width: 8,
    }),
  )
  .withPanel(
    graph({
      title: "Errors and discards at the switch",
      description: "Ethernet only, over 5 minutes. Needs the optional rule files of docs/switches.md.",
      unit: "pps",
      series: { [`${NODE_PORT} {{counter}}`]: worst(byCounter(SWITCH_LOSSES, (counter) => nodes.atSwitch(counter))) },
      empty: "None counted",
      linkToNodes: true,
      width: 8,
    }),
  );
