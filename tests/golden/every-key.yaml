listen: 127.0.0.1:1
sysfs_root: /host/sys
state_dir: /state
socket: /socket
devices:
  include: ["mlx5_*", mlx4_0/2]
  exclude: {name: "*_bond_*", pci: "3b:00.0", port: 2, link_layer: ethernet, netdev: "eth*", board_id: "MT_*", hca_type: MT4129, role: plane}
  virtual_functions: mlx5_9
intervals: {inventory: 1s, state: 2s, counters: 3s, ethtool: 5s, optics: 6s, dcb: 7s, link: 8s, devlink: 9s, workloads: 4s}
ethtool: {extra: ["rx_*"]}
sources: {optics: false, verbs_events: true, lldp: true, kernel_log: true, workloads: false, job_folder: /jobs}
compat: node_exporter
boot_grace: 90s
history: {retention: 7d}
expect:
  - {match: mlx5_0, active_ports: 1, rate: 2500 Mb/s, width: 4x, pcie: 32GT/s x16}
  - {pfc: [4, 3], mtu: 1024, gid: {type: v2, scope: routable, netdev: "vlan*"}, lmc: 2, pkeys: [0x8001, 0x7fff]}
  - {pfc: [], gid: {type: IB, scope: link-local}}
roce: {lossless: false, priority: 3, dscp: 26}
probe:
  respond: true
  own_ports: true
  allow: [10.0.0.0/8, "fd00::/64"]
  peers: [10.0.0.2, {address: 10.0.0.3, from: 10.0.0.1}]
  port: 7
  interval: 2s
  timeout: 3s
  learn: 1h
  least_rise: 1ms
  loss_limit: 5%
  max_connections: 5
fabric:
  port: mlx5_0/1
  node_name_map: /names
  m_key_file: /m_key
  vs_key_file: /vs_key
  sa_key_file: /sa_key
  manager_patience: 9s
  phy: true
  phy_interval: 20m
  phy_detail: ["leaf-3*"]
  window: 9
  smp_window: 2
  rate_limit: 100
  timeout: 1s
  retries: 4
  expect: [{match: "spine*", width: 4X}, {speed: hdr}]
  sweep_interval: 10s
  discovery_interval: 1h
  listen: ":2"
  state_dir: /fabric-state
  socket: /fabric-socket
fleet:
  prometheus: https://metrics.example.org/hpc
  node_label: node
  labels: {cluster: alpha}
  user: reader
  password_file: /password
  token_file: /token
  ca_file: /ca
  cert_file: /cert
  key_file: /key
  headers: {X-Scope-OrgID: hpc}
  timeout: 9s
rules:
  RdmaSymbolErrors: {for: 1s, clear_after: 2s, window: 1m, critical: off, min_count: 9, long_window: 2h, long_warning: 1e-13}
  RdmaPfcPauseGrowth: {info: 1%, warning: 0.5, warning_frame_rate: 7}
  RdmaPacketLoss: {enabled: false, min_packet_rate: 10, warning_count: 7}
  Stalls: {critical: 9}
overrides:
  - {match: {link_layer: InfiniBand}, rules: {RdmaPortDown: {for: 1s}, Stalls: {warning: off}}}
custom_rules:
  - {name: Stalls, match: mlx5_1, counter: "ethtool_stat:tx_stalls", measure: rate, warning: 2, next_step: Look.}
  - {name: Marks, counter: np_ecn_marked_roce_packets, per: port_receive_packets, info: 2%, window: 1m}
