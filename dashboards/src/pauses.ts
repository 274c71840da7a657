import { graph, PORT } from "./panels";
import { nodes, PAUSED_SHARE } from "./queries";

export const NODE_PORT = `{{instance}} ${PORT} {{simulated}}`;

/** `worst` chooses the ports that are drawn. */
export const timePaused = (worst: (expression: string) => string, size: { width?: number } = {}) =>
  graph({
    title: "Time paused by PFC",
    description: "Received: the network stops the host. Sent: the host stops the network. Needs a duration counter.",
    unit: "percentunit",
    limits: PAUSED_SHARE,
    series: {
      [`${NODE_PORT} priority {{priority}} received`]: worst(nodes.rate("pfc_pause_received_seconds")),
      [`${NODE_PORT} priority {{priority}} sent`]: worst(nodes.rate("pfc_pause_sent_seconds")),
    },
    linkToNodes: true,
    ...size,
  });
