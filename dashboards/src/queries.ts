// PromQL on the daemon's own metrics: no rule needs to be loaded, but for the switch's side of RoCE.

/** Builds expressions about the targets that a label matcher selects. */
export class Scope {
  constructor(readonly matcher: string) {}

  metric(name: string, extraMatcher?: string): string {
    return `rdmawatch_${name}{${extraMatcher ? `${this.matcher}, ${extraMatcher}` : this.matcher}}`;
  }

  rate(counter: string, extraMatcher?: string): string {
    return `rate(${this.metric(`${counter}_total`, extraMatcher)}[$__rate_interval])`;
  }

  /** The highest rate between two scrapes within each step of a graph, which `rate` would average away. */
  peakRate(counter: string, extraMatcher?: string): string {
    return `max_over_time(i${this.rate(counter, extraMatcher)}[$__rate_interval:5s])`;
  }

  /** What switches.yml records about the switch port at the other end of each cable. */
  atSwitch(counter: string): string {
    return `port:rdmawatch_switch_${counter}:rate5m{${this.matcher}}`;
  }

  /** Without planes and representors, which only stand in for other ports. */
  portsUp(): string {
    const standIns = this.metric("port_role_info", 'role=~"plane|representor"');
    return `(${this.metric("port_up")} unless ignoring (role) ${standIns})`;
  }

  utilisation(direction: "receive" | "transmit"): string {
    return `${this.rate(`port_${direction}_bytes`)} / (${this.metric("port_rate_bytes_per_second")} > 0)`;
  }

  /** As in the daemon, a share needs 1,000 packets a second: one mark on an idle link means nothing. */
  shareOfReceived(counter: string): string {
    return `${this.rate(counter)} / (${this.rate("port_receive_packets")} >= 1000)`;
  }

  /** Firing alerts, valued 3 for critical, 2 for warning and 1 for info. */
  rankedAlerts(over = (alerts: string): string => alerts): string {
    return ["info", "warning", "critical"]
      .map((severity, index) => `${index + 1} * ${over(this.metric("alert", `severity="${severity}"`))}`)
      .join(" or ");
  }

  /** Adds the label simulated="SIMULATED" to the series of simulated nodes, and keeps the others as they are. */
  marked(expression: string): string {
    // Looking back keeps the mark on a daemon that has stopped answering.
    const flag = `last_over_time(${this.metric("simulated")}[1h])`;
    const marks = `label_replace(group by (job, instance) (${flag} == 1), "simulated", "SIMULATED", "", "")`;
    const targets = `group by (job, instance) (up{${this.matcher}} or ${flag})`;
    return `(${expression}) * on (job, instance) group_left (simulated) (${marks} or on (job, instance) ${targets})`;
  }
}

export const oneNode = new Scope('job=~"$job", instance="$node"');
export const nodes = new Scope('job=~"$job", instance=~"$node"');

export const count = (expression: string): string => `count(${expression}) or vector(0)`;

/** One expression for several counters, each with its name in the label `counter`. */
export const byCounter = (counters: Record<string, string>, measure: (counter: string) => string): string =>
  Object.entries(counters)
    .map(([counter, name]) => `label_replace(${measure(counter)} > 0, "counter", "${name}", "", "")`)
    .join(" or ");

export const LINK_ERRORS = {
  port_symbol_errors: "symbol errors",
  phy_symbol_errors: "symbol errors",
  port_receive_errors: "damaged packets",
  phy_crc_errors: "CRC errors",
  port_link_error_recoveries: "retrainings",
  port_link_downed: "link drops",
  phy_link_down_events: "link drops",
};
export const LOSSES = {
  port_transmit_discards: "transmit discards",
  port_receive_discards: "receive discards",
  phy_receive_discards: "port buffer discards",
  out_of_sequence: "out of sequence",
  sequence_naks_received: "sequence NAKs",
  ack_timeouts: "ACK timeouts",
  retransmitted_packets: "retransmitted packets",
};
export const SWITCH_LOSSES = {
  in_errors: "damaged packets from the host",
  in_discards: "discards from the host",
  out_discards: "discards towards the host",
};

// The daemon's defaults for RdmaEcnMarking, RdmaPfcPauseGrowth and RdmaPfcStorm.
export const MARKED_SHARE = { blue: 0.01, orange: 0.05 };
export const PAUSED_SHARE = { orange: 0.05, red: 0.9 };
