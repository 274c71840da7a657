// Writes the dashboards into the folder named on the command line.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { congestion } from "./congestion";
import { fabric } from "./fabric";
import { fleet } from "./fleet";
import { job } from "./job";
import { node } from "./node";

const folder = process.argv[2];
if (folder === undefined) throw new Error("usage: generate FOLDER");

// The SDK puts every link into a menu. Without a placement, Grafana shows it above the panels.
const inPlainView = (key: string, value: unknown): unknown =>
  key === "placement" && value === "inControlsMenu" ? undefined : value;

for (const [name, builder] of Object.entries({ fleet, job, node, congestion, fabric })) {
  const dashboard = builder.build();
  // The SDK leaves ids out, and a link to a single panel needs one.
  for (const [index, panel] of (dashboard.panels ?? []).entries()) panel.id = index + 1;
  writeFileSync(join(folder, `${name}.json`), `${JSON.stringify(dashboard, inPlainView, 2)}\n`);
}
