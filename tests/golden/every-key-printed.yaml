listen: 127.0.0.1:1
sysfs_root: /host/sys
state_dir: /state
socket: /socket
devices:
  include:
    - name: mlx5_*
    - name: mlx4_0
      port: 2
  exclude:
    - name: "*_bond_*"
      pci: 3b:00.0
      port: 2
      link_layer: Ethernet
      netdev: eth*
      board_id: MT_*
      hca_type: MT4129
      role: plane
  virtual_functions:
    - name: mlx5_9
intervals:
  inventory: 1s
  state: 2s
  counters: 3s
  driver_counters: 3s
  ethtool: 5s
  pcie: 1s
  temperature: 6s
  link: 8s
  optics: 6s
  resources: 3s
  speed: 1s
  dcb: 7s
  devlink: 9s
  workloads: 4s
ethtool:
  extra:
    - rx_*
    - tx_stalls
sources:
  optics: false
  verbs_events: true
  lldp: true
  kernel_log: true
  workloads: false
  job_folder: /jobs
compat:
  - node_exporter
boot_grace: 1m30s
history:
  retention: 7d
expect:
  - match:
      name: mlx5_0
    active_ports: 1
    rate: 2.5Gb/s
    width: 4X
    pcie: 32 GT/s x16
  - match: {}
    pfc:
      - 3
      - 4
    mtu: 1024
    lmc: 2
    gid:
      type: RoCE v2
      scope: routable
      netdev: vlan*
    pkeys:
      - 0x8001
      - 0x7fff
  - match: {}
    pfc: []
    gid:
      type: IB/RoCE v1
      scope: link-local
roce:
  lossless: false
  priority: 3
  dscp: 26
probe:
  respond: true
  own_ports: true
  allow:
    - 10.0.0.0/8
    - fd00::/64
  peers:
    - 10.0.0.2
    - address: 10.0.0.3
      from: 10.0.0.1
  port: 7
  interval: 2s
  timeout: 3s
  learn: 1h
  least_rise: 1ms
  loss_limit: 0.05
  max_connections: 5
fabric:
  sweep_interval: 10s
  discovery_interval: 1h
  phy: true
  phy_interval: 20m
  phy_detail:
    - leaf-3*
  window: 9
  smp_window: 2
  rate_limit: 100
  timeout: 1s
  retries: 4
  manager_patience: 9s
  listen: :2
  expect:
    - match: spine*
      width: 4X
    - match: "*"
      speed: HDR
  port: mlx5_0/1
  node_name_map: /names
  m_key_file: /m_key
  vs_key_file: /vs_key
  sa_key_file: /sa_key
  state_dir: /fabric-state
  socket: /fabric-socket
fleet:
  prometheus: https://metrics.example.org/hpc
  node_label: node
  labels:
    cluster: alpha
  user: reader
  password_file: /password
  token_file: /token
  ca_file: /ca
  cert_file: /cert
  key_file: /key
  headers:
    X-Scope-OrgID: hpc
  timeout: 9s
rules:
  RdmaDeviceMissing:
    enabled: true
    for: 1m
    clear_after: 5m
    window: 5m
    info: off
    warning: off
    critical: 1
    min_count: 0
    min_packet_rate: 1000
  RdmaNoSubnetManager:
    enabled: true
    for: 1m
    clear_after: 5m
    window: 5m
    info: off
    warning: off
    critical: 1
    min_count: 0
    min_packet_rate: 1000
  RdmaPortDown:
    enabled: true
    for: 30s
    clear_after: 5m
    window: 5m
    info: off
    warning: off
    critical: 1
    min_count: 0
    min_packet_rate: 1000
  RdmaLinkDegraded:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 5m
    info: off
    warning: 1
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaPortFlapping:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 1h
    info: off
    warning: off
    critical: 3
    min_count: 0
    min_packet_rate: 1000
  RdmaLinkDowned:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 1h
    info: off
    warning: 1
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaSymbolErrors:
    enabled: true
    for: 1s
    clear_after: 2s
    window: 1m
    info: off
    warning: 1e-14
    critical: off
    min_count: 9
    min_packet_rate: 1000
    long_window: 2h
    long_warning: 1e-13
  RdmaLinkErrors:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 10m
    info: off
    warning: 10
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaSignalDegraded:
    enabled: true
    for: 10m
    clear_after: 5m
    window: 1m
    info: off
    warning: 1e-05
    critical: off
    min_count: 20
    min_packet_rate: 1000
  RdmaPacketLoss:
    enabled: false
    for: 0s
    clear_after: 5m
    window: 5m
    info: off
    warning: 1e-05
    critical: 1e-05
    min_count: 100
    min_packet_rate: 10
    warning_count: 7
  RdmaRetransmits:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 5m
    info: off
    warning: 0.001
    critical: off
    min_count: 100
    min_packet_rate: 1000
    warning_count: 300
  RdmaPfcStorm:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 3s
    info: off
    warning: off
    critical: 0.9
    min_count: 0
    min_packet_rate: 1000
  RdmaCongestion:
    enabled: true
    for: 15m
    clear_after: 5m
    window: 1m
    info: 10
    warning: 10
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaEcnMarking:
    enabled: true
    for: 5m
    clear_after: 5m
    window: 1m
    info: 0.01
    warning: 0.05
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaPfcPauseGrowth:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 5m
    info: 0.01
    warning: 0.5
    critical: off
    min_count: 1
    min_packet_rate: 1000
    warning_frame_rate: 7
  RdmaPcieDegraded:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 5m
    info: off
    warning: 1
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaPcieErrors:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 1h
    info: off
    warning: 100
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaOptics:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 5m
    info: off
    warning: 1
    critical: 2
    min_count: 0
    min_packet_rate: 1000
  RdmaOverheating:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 5m
    info: off
    warning: 1
    critical: 2
    min_count: 0
    min_packet_rate: 1000
  RdmaDriverFault:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 1h
    info: off
    warning: off
    critical: 1
    min_count: 0
    min_packet_rate: 1000
  RdmaDeviceReset:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 1h
    info: off
    warning: 1
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaConfigMismatch:
    enabled: true
    for: 5m
    clear_after: 5m
    window: 5m
    info: off
    warning: 1
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaProbeFailing:
    enabled: true
    for: 1m
    clear_after: 5m
    window: 5m
    info: off
    warning: 1
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaLatencyDeviation:
    enabled: true
    for: 5m
    clear_after: 5m
    window: 1m
    info: off
    warning: 0.5
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaCounterSaturated:
    enabled: true
    for: 0s
    clear_after: 0s
    window: 5m
    info: 1
    warning: off
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaSourceStale:
    enabled: true
    for: 1m
    clear_after: 5m
    window: 5m
    info: off
    warning: 1
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaStoreFailing:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 5m
    info: off
    warning: 1
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaFabricSubnetManager:
    enabled: true
    for: 1m
    clear_after: 5m
    window: 1h
    info: off
    warning: 1
    critical: 1
    min_count: 0
    min_packet_rate: 1000
  RdmaFabricAddressing:
    enabled: true
    for: 1m
    clear_after: 5m
    window: 5m
    info: 1
    warning: 1
    critical: 1
    min_count: 0
    min_packet_rate: 1000
  RdmaFabricRouting:
    enabled: true
    for: 1m
    clear_after: 5m
    window: 5m
    info: 1
    warning: 1
    critical: 1
    min_count: 0
    min_packet_rate: 1000
  RdmaFabricNodeSilent:
    enabled: true
    for: 5m
    clear_after: 5m
    window: 5m
    info: off
    warning: 1
    critical: 1
    min_count: 0
    min_packet_rate: 1000
  RdmaFabricLinkInit:
    enabled: true
    for: 5m
    clear_after: 5m
    window: 5m
    info: off
    warning: 1
    critical: 1
    min_count: 0
    min_packet_rate: 1000
  RdmaFabricLinkLost:
    enabled: true
    for: 1m
    clear_after: 5m
    window: 5m
    info: off
    warning: 1
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaFabricPartitions:
    enabled: true
    for: 1m
    clear_after: 5m
    window: 5m
    info: off
    warning: 1
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaFabricRouter:
    enabled: true
    for: 1m
    clear_after: 5m
    window: 5m
    info: off
    warning: 1
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaFabricCongestion:
    enabled: true
    for: 15m
    clear_after: 5m
    window: 5m
    info: 100
    warning: 100
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaFabricFirmware:
    enabled: true
    for: 1m
    clear_after: 5m
    window: 5m
    info: 1
    warning: off
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaFabricSwitchHardware:
    enabled: true
    for: 1m
    clear_after: 5m
    window: 5m
    info: off
    warning: 1
    critical: off
    min_count: 0
    min_packet_rate: 1000
  RdmaFabricSwitchDown:
    enabled: true
    for: 30s
    clear_after: 5m
    window: 1h
    info: off
    warning: 1
    critical: 1
    min_count: 0
    min_packet_rate: 1000
  Stalls:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 5m
    info: off
    warning: 2
    critical: 9
    min_count: 0
    min_packet_rate: 1000
  Marks:
    enabled: true
    for: 0s
    clear_after: 5m
    window: 1m
    info: 0.02
    warning: off
    critical: off
    min_count: 0
    min_packet_rate: 1000
overrides:
  - match:
      link_layer: InfiniBand
    rules:
      RdmaPortDown:
        for: 1s
      Stalls:
        warning: off
custom_rules:
  - name: Stalls
    match:
      name: mlx5_1
    counter: ethtool_stat:tx_stalls
    measure: rate
    warning: 2
    next_step: Look.
  - name: Marks
    match: {}
    counter: ecn_marked_packets
    measure: ratio
    per: port_receive_packets
    window: 1m
    info: 0.02
