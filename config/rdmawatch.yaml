# rdmawatch works without this file. Every value that is set here is the default.
# `rdmawatch config check` validates it, and docs/configuration.md explains each key.

listen: ":19879"

# A selector is a glob on the device name, or a map of name, pci, port, link_layer and netdev.
devices:
  include: []  # empty: everything
  exclude: []
  # exclude: ["mlx5_bond_*", {pci: "0000:3b:00.1"}, {name: mlx4_0, port: 2}]
  virtual_functions: []  # those to read by ethtool and to alert on, as if they were physical

# Make Prometheus's scrape interval a multiple of `counters` and `ethtool`, so that rate() is smooth.
intervals:
  state: 2s
  counters: 15s
  ethtool: 15s
  optics: 1m
  inventory: 30s
  dcb: 1m  # the audit

# Under systemd, each of these needs its drop-in; see docs/deployment.md.
sources:
  optics: true         # needs CAP_NET_ADMIN
  verbs_events: false  # keeps each device open, which pins some drivers' modules
  kernel_log: false    # needs CAP_SYSLOG
  lldp: false          # hears the switch's side for the audit; needs CAP_NET_RAW

# For the audit; see docs/roce.md.
roce:
  lossless: true  # false for lossy RoCE on purpose
  # These have no default.
  # priority: 3
  # dscp: 26

# Round trips to other nodes' daemons. Under systemd it needs the drop-in probe.conf; docs/roce.md has every key.
probe:
  respond: false
  allow: []  # callers beside `peers`, such as 10.1.0.0/16
  peers: []  # IP addresses

# [node_exporter] also serves the node_infiniband_* series.
compat: []

# Statistics to export beyond the catalog's, as rdmawatch_ethtool_stat. A NIC can have 20,000.
ethtool:
  extra: []
  # extra: ["rx[0-9]*_packets"]

# Links train slowly after a boot. Until then, a port that has not come up yet is no fault.
boot_grace: 5m

# Without this, a port that was already dead at the first start counts as unused.
expect: []
# expect: [{match: "mlx5_*", active_ports: 8, rate: 400Gb/s}]
# expect: [{match: {link_layer: Ethernet}, pfc: [3], mtu: 4096}]  # the audit also takes gid, lmc and pkeys

history:
  retention: 35d

# `rdmawatch config print` shows every rule with its settings.
rules:
  RdmaPortDown: {enabled: true, for: 30s, clear_after: 5m}
  # RdmaEcnMarking: {info: 2%, warning: 10%}

# Settings for some ports only. They apply in order, and the later one wins.
overrides: []
# overrides:
#   - match: {link_layer: Ethernet}
#     rules:
#       RdmaPortDown: {critical: off, warning: 1}

custom_rules: []
# custom_rules:
#   - {name: ReceiverNotReady, counter: rnr_naks_received, per: port_transmit_packets, warning: 0.1%, for: 5m}

# For `rdmawatch fabric` and its daemon; docs/fabric.md has every key. `rules` and `overrides` apply to it too.
# fabric:
#   listen: ":19880"
#   sweep_interval: 30s     # counters
#   discovery_interval: 5m  # topology and tables
#   # These have no default.
#   port: mlx5_0/1
#   node_name_map: /etc/rdmawatch/node-name-map
#   expect: [{match: "leaf*", width: 4X, speed: HDR}]
