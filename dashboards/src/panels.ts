// The look that all dashboards share.
import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import * as prometheus from "@grafana/grafana-foundation-sdk/prometheus";
import * as statPanel from "@grafana/grafana-foundation-sdk/stat";
import * as tablePanel from "@grafana/grafana-foundation-sdk/table";
import * as timeseries from "@grafana/grafana-foundation-sdk/timeseries";
import { oneNode } from "./queries";

const DATASOURCE = { type: "prometheus", uid: "$datasource" };
const TITLES = { fleet: "Fleet", job: "Job", node: "Node", congestion: "RoCE congestion", fabric: "Fabric" };
type Page = keyof typeof TITLES;
/** The choice of a node carries over only between these. */
const ONE_NODE: Page[] = ["node", "congestion"];

/** The value from which each colour applies. */
type Limits = Partial<Record<"blue" | "orange" | "red" | "purple", number>>;
/** The text and colour that stand for a value. */
type Names = Record<number, [text: string, color: string]>;

interface Panel {
  title: string;
  description: string;
  /** Out of 24. */
  width?: number;
  unit?: string;
  limits?: Limits;
  /** Shown in place of "No data". */
  empty?: string;
}

const interpolate = (reference: string): string => `\${${reference}}`;
const pageUrl = (page: Page): string => `/d/rdmawatch-${page}?${interpolate("datasource:queryparam")}`;

function thresholds(limits: Limits = {}): dashboard.ThresholdsConfigBuilder {
  const steps = Object.entries(limits).map(([color, value]) => ({ color, value }));
  return new dashboard.ThresholdsConfigBuilder()
    .mode(dashboard.ThresholdsMode.Absolute)
    .steps([{ color: steps.length ? "green" : "text", value: null }, ...steps.sort((a, b) => a.value - b.value)]);
}

function mappings(names: Names = {}): dashboard.ValueMapping[] {
  const entries = Object.entries(names).map(([value, [text, color]]) => [value, { text, color }]);
  return entries.length ? [{ type: dashboard.MappingType.ValueToText, options: Object.fromEntries(entries) }] : [];
}

function query(expression: string, index = 0): prometheus.DataqueryBuilder {
  return new prometheus.DataqueryBuilder()
    .datasource(DATASOURCE)
    .refId(String.fromCharCode("A".charCodeAt(0) + index))
    .expr(expression);
}

/** Links from a row or a series to the dashboards of its node. */
function nodeLinks(node: string): dashboard.DashboardLinkBuilder[] {
  return ONE_NODE.map((page) =>
    new dashboard.DashboardLinkBuilder(TITLES[page]).url(
      `${pageUrl(page)}&var-node=${interpolate(`${node}:percentencode`)}&${interpolate("__url_time_range")}`,
    ),
  );
}

export function page(name: Page, description: string): dashboard.DashboardBuilder {
  const links = (Object.keys(TITLES) as Page[])
    .filter((other) => other !== name)
    .map((other) => {
      const node = ONE_NODE.includes(name) && ONE_NODE.includes(other) ? `&${interpolate("node:queryparam")}` : "";
      return new dashboard.DashboardLinkBuilder(TITLES[other])
        .type(dashboard.DashboardLinkType.Link)
        .icon("dashboard")
        .url(pageUrl(other) + node)
        .keepTime(true);
    });
  return new dashboard.DashboardBuilder(`RDMA / ${TITLES[name]}`)
    .uid(`rdmawatch-${name}`)
    .description(description)
    .tags(["rdmawatch"])
    .time({ from: "now-1h", to: "now" })
    .refresh("1m")
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .links(links)
    .withVariable(new dashboard.DatasourceVariableBuilder("datasource").label("Data source").type("prometheus"));
}

export function variable(name: string, title: string, series: string, label = name): dashboard.QueryVariableBuilder {
  return new dashboard.QueryVariableBuilder(name)
    .label(title)
    .datasource(DATASOURCE)
    .query(`label_values(${series}, ${label})`)
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.NaturalAsc);
}

/** For a label that only an expression has, which label_values cannot read. */
export function computed(
  name: string,
  title: string,
  expression: string,
  label = name,
): dashboard.QueryVariableBuilder {
  return variable(name, title, expression)
    .query(`query_result(group by (${label}) (${expression}))`)
    .regex(`/${label}="([^"]+)"/`);
}

export function multiple(choice: dashboard.QueryVariableBuilder): dashboard.QueryVariableBuilder {
  return choice.multi(true).includeAll(true).current({ text: "All", value: "$__all" });
}

/** The node daemons' scrape jobs. A fabric daemon can have a node's instance, and its build_info, but no devices. */
export const scrapeJobs = (): dashboard.QueryVariableBuilder =>
  multiple(variable("job", "Scrape job", "rdmawatch_devices"));

export const row = (title: string): dashboard.RowBuilder => new dashboard.RowBuilder(title);

export function stat(panel: Panel & { query: string; names?: Names }): statPanel.PanelBuilder {
  return new statPanel.PanelBuilder()
    .title(panel.title)
    .description(panel.description)
    .datasource(DATASOURCE)
    .span(panel.width ?? 4)
    .height(4)
    .unit(panel.unit ?? "none")
    .noValue(panel.empty ?? "No data")
    .thresholds(thresholds(panel.limits))
    .mappings(mappings(panel.names))
    .graphMode(common.BigValueGraphMode.None)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["lastNotNull"]))
    .withTarget(query(panel.query).instant());
}

interface Graph extends Panel {
  unit: string;
  /** A query for each legend. */
  series: Record<string, string>;
  linkToNodes?: boolean;
}

export function graph(panel: Graph): timeseries.PanelBuilder {
  const lines = panel.limits ? common.GraphThresholdsStyleMode.Dashed : common.GraphThresholdsStyleMode.Off;
  return new timeseries.PanelBuilder()
    .title(panel.title)
    .description(panel.description)
    .datasource(DATASOURCE)
    .span(panel.width ?? 12)
    .height(8)
    .unit(panel.unit)
    .axisSoftMin(0)
    .noValue(panel.empty ?? "No data")
    .thresholds(thresholds(panel.limits))
    .thresholdsStyle(new common.GraphThresholdsStyleConfigBuilder().mode(lines))
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    )
    .tooltip(
      new common.VizTooltipOptionsBuilder().mode(common.TooltipDisplayMode.Multi).sort(common.SortOrder.Descending),
    )
    .dataLinks(panel.linkToNodes ? nodeLinks("__field.labels.instance") : [])
    .targets(
      Object.entries(panel.series).map(([legend, expression], index) =>
        query(expression, index).range().legendFormat(legend),
      ),
    );
}

interface Table extends Panel {
  query: string;
  /** A heading for each label to show, in order; `Value` is the sample's value. */
  columns: Record<string, string>;
  names?: Names;
  height?: number;
  lowestFirst?: boolean;
}

export function table(panel: Table): tablePanel.PanelBuilder {
  const labels = Object.keys(panel.columns);
  const builder = new tablePanel.PanelBuilder()
    .title(panel.title)
    .description(panel.description)
    .datasource(DATASOURCE)
    .span(panel.width ?? 12)
    .height(panel.height ?? 8)
    .filterable(true)
    .withTarget(query(panel.query).instant().format(prometheus.PromQueryFormat.Table))
    .withTransformation({ id: "filterFieldsByName", options: { include: { names: labels } } })
    .withTransformation({
      id: "organize",
      options: {
        indexByName: Object.fromEntries(labels.map((label, index) => [label, index])),
        renameByName: panel.columns,
      },
    });

  const { Value: value, instance: node, simulated } = panel.columns;
  if (value) {
    builder
      .sortBy([new common.TableSortByFieldStateBuilder().displayName(value).desc(!panel.lowestFirst)])
      .overrideByName(value, [
        { id: "unit", value: panel.unit ?? "none" },
        { id: "mappings", value: mappings(panel.names) },
        { id: "thresholds", value: thresholds(panel.limits).build() },
        { id: "custom.cellOptions", value: { type: common.TableCellDisplayMode.ColorText } },
      ]);
  }
  if (node) builder.overrideByName(node, [{ id: "links", value: nodeLinks("__value.raw").map((l) => l.build()) }]);
  if (simulated) {
    builder.overrideByName(simulated, [
      { id: "color", value: { mode: dashboard.FieldColorModeId.Fixed, fixedColor: "purple" } },
      { id: "custom.cellOptions", value: { type: common.TableCellDisplayMode.ColorText } },
    ]);
  }
  return builder;
}

export const SEVERITIES: Names = { 1: ["info", "blue"], 2: ["warning", "orange"], 3: ["critical", "red"] };
export const PORT_COLUMNS = { device: "Device", port: "Port" };
export const ALERT_COLUMNS = {
  ...PORT_COLUMNS,
  rule: "Alert",
  netdev: "Netdev",
  priority: "Priority",
  direction: "Direction",
  peer: "Peer",
};
export const PORT = "{{device}}/{{port}}";

export const readings = (): statPanel.PanelBuilder =>
  stat({
    title: "Readings",
    description: "SIMULATED if the daemon runs with --demo or --replay: nothing here then comes from its hardware.",
    query: `max(${oneNode.metric("simulated")})`,
    names: { 0: ["real", "green"], 1: ["SIMULATED", "purple"] },
    empty: "no answer",
  }).colorMode(common.BigValueColorMode.Background);
