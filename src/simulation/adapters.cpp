// The cards that simulated machines are built from.
#include "rdmawatch/simulation/simulated_node.hpp"

#include <fmt/format.h>

namespace rdmawatch {
namespace {

void add_counters(SimulatedCounters& counters, std::initializer_list<const char*> names) {
  for (const char* name : names) counters[name];
}

SimulatedDevice simulated_adapter(unsigned index, LinkLayer layer) {
  SimulatedDevice device;
  const Guid guid{0x02c0'de03'0000'0010 + std::uint64_t{0x10} * index};
  device.entry = {fmt::format("mlx5_{}", index), Registration{index + 1}, "mlx5_core",
                  fmt::format("0000:{:02x}:00.0", 0x18 + 0x10 * index), guid};
  device.info = {"CA",     guid,        "28.41.1000", "simulated adapter",
                 "MT4129", "SIMULATED", "0",          index < 4 ? 0 : 1};
  device.pcie.current = device.pcie.card = device.pcie.slot =
      layer == LinkLayer::InfiniBand ? PcieLink{32, 16} : PcieLink{16, 16};
  add_counters(device.aer, {"TOTAL_ERR_COR", "TOTAL_ERR_NONFATAL", "TOTAL_ERR_FATAL"});
  device.temperatures = {{"asic", 58.0 + index, {.high_alarm = 105, .high_warning = 95}}};
  device.resources = {{"qp", 130}, {"cq", 66}, {"mr", 24}, {"pd", 9}, {"ctx", 2}};
  device.reporters = {{"fw"}, {"fw_fatal"}};
  device.info.pci_model = "0x15b3:0x1021:0x0041";
  SimulatedPort& port = device.ports.emplace_back();
  port.info = {PortNumber{1}, layer};
  port.status.number = port.info.number;
  port.status.default_gid = fmt::format("fe80:0000:0000:0000:02c0:de03:0000:{:04x}", 0x10 + 0x10 * index);
  port.restore_link();
  add_counters(port.pma, {"port_rcv_data",
                          "port_xmit_data",
                          "port_rcv_packets",
                          "port_xmit_packets",
                          "unicast_rcv_packets",
                          "unicast_xmit_packets",
                          "multicast_rcv_packets",
                          "multicast_xmit_packets",
                          "symbol_error",
                          "link_error_recovery",
                          "link_downed",
                          "port_rcv_errors",
                          "port_rcv_remote_physical_errors",
                          "port_rcv_switch_relay_errors",
                          "port_xmit_discards",
                          "port_xmit_constraint_errors",
                          "port_rcv_constraint_errors",
                          "local_link_integrity_errors",
                          "excessive_buffer_overrun_errors",
                          "VL15_dropped",
                          "port_xmit_wait"});
  add_counters(port.driver, {"rx_write_requests", "rx_read_requests", "rx_atomic_requests", "rx_dct_connect",
                             "out_of_buffer", "out_of_sequence", "duplicate_request", "rnr_nak_retry_err",
                             "packet_seq_err", "implied_nak_seq_err", "local_ack_timeout_err",
                             "req_cqe_error", "resp_cqe_error", "req_cqe_flush_error", "resp_cqe_flush_error",
                             "req_transport_retries_exceeded", "roce_adp_retrans", "rx_icrc_encapsulated"});
  return device;
}

}  // namespace

SimulatedDevice simulated_infiniband_adapter(unsigned index) {
  SimulatedDevice device = simulated_adapter(index, LinkLayer::InfiniBand);
  PortStatus& status = device.port().status;
  status.link_rate = LinkRate{BitRate::gigabits(400), 4, "NDR"};
  status.lid = Lid{11 + index};
  status.sm_lid = Lid{1};
  status.lmc = 0;
  device.port().gids = {{0, {Gid::link_local_prefix, *device.entry.guid}, "IB/RoCE v1"}};
  device.port().carry(BitRate::gigabits(210 + 15 * (index % 4)));
  return device;
}

SimulatedDevice simulated_roce_adapter(unsigned index) {
  SimulatedDevice device = simulated_adapter(index, LinkLayer::Ethernet);
  SimulatedPort& port = device.port();
  port.info.netdev = fmt::format("eth{}", index);
  port.status.link_rate = LinkRate{BitRate::gigabits(100), 4, "EDR"};
  port.status.netdev_speed = BitRate::gigabits(100);
  constexpr std::uint64_t mapped_test_net = 0xffff'c000'0200;
  port.gids = {{0, {Gid::link_local_prefix, *device.entry.guid}, "RoCE v2", port.info.netdev},
               {1, {0, Guid{mapped_test_net + index}}, "RoCE v2", port.info.netdev}};
  const DcbSide lossless{Priorities{1 << 3},
                         Ets{{0, 0, 0, 1}, {20, 80}, {Scheduling::Ets, Scheduling::Ets}},
                         {},
                         false,
                         {{AppSelector::CodePoint, 26, Priority{3}}}};
  port.flow_control = {"",
                       MtuBytes{9000},
                       false,
                       std::uint8_t{0x09},
                       "dscp",
                       lossless,
                       lossless,
                       true,
                       {{1 << 16, 1 << 16, 1 << 16, 1 << 18, 1 << 16, 1 << 16, 1 << 16, 1 << 16}},
                       Priorities{0xff},
                       LldpState{Neighbor{"simulated-leaf", fmt::format("Ethernet{}", index)}, {}, 1}};
  add_counters(port.driver,
               {"np_ecn_marked_roce_packets", "np_cnp_sent", "rp_cnp_handled", "rp_cnp_ignored"});
  SimulatedCounters& wire = port.ethtool[port.info.netdev];
  add_counters(
      wire, {"rx_prio3_pause", "tx_prio3_pause", "rx_prio3_pause_duration", "tx_prio3_pause_duration",
             "rx_prio0_bytes", "tx_prio0_bytes", "rx_prio0_packets", "tx_prio0_packets", "rx_prio0_discards",
             "rx_prio3_discards", "rx_discards_phy", "rx_crc_errors_phy", "rx_pcs_symbol_err_phy",
             "link_down_events_phy", "tx_pause_storm_warning_events", "tx_pause_storm_error_events",
             "outbound_pci_stalled_rd_events", "outbound_pci_stalled_wr_events"});
  wire["rx_corrected_bits_phy"].per_second = 40;
  const auto lanes = [](double value) {
    return std::map<unsigned, double>{{0, value}, {1, value * 1.04}, {2, value * 0.97}, {3, value * 1.02}};
  };
  device.modules = {{port.info.number,
                     port.info.netdev,
                     "SFF-8636",
                     "SIMULATED",
                     "100G-SR4",
                     fmt::format("SIM{:05}", index),
                     {{{0, 44.5}}, {80, -10, 70, 0}},
                     {{{0, 3.3}}, {3.6, 3.0, 3.5, 3.1}},
                     {lanes(8e-4), {3.4e-3, 5e-5, 1.7e-3, 9e-5}},
                     {lanes(9e-4), {3.4e-3, 7e-5, 1.7e-3, 1.4e-4}},
                     {lanes(7e-3), {1.2e-2, 3e-3, 1e-2, 4e-3}}}};
  port.carry(BitRate::gigabits(60 + 5 * (index % 4)));
  return device;
}

SimulatedDevice simulated_management_adapter(unsigned index) {
  SimulatedDevice device = simulated_roce_adapter(index);
  device.info.hca_type = "MT4125";
  device.info.pci_model = "0x15b3:0x101d:0x0016";
  device.info.firmware = "22.39.1002";
  SimulatedPort& port = device.port();
  port.carry({});
  port.wire_only = true;
  port.flow_control = {.mtu = MtuBytes{1500}, .link_pause = true, .trust = "pcp", .host = {Priorities{}}};
  add_counters(port.wire(), {"rx_pause_ctrl_phy", "tx_pause_ctrl_phy"});
  port.carry(BitRate::gigabits(8));
  return device;
}

SimulatedDevice simulated_efa_adapter(unsigned index) {
  SimulatedDevice device;
  const unsigned bus = 0x10 + 0x10 * index;
  device.entry = {fmt::format("rdmap{}s0", bus), Registration{index + 1}, "efa",
                  fmt::format("0000:{:02x}:00.0", bus)};
  device.info = {.node_type = "unspecified", .firmware = "0.0.0.0", .pci_model = "0x1d0f:0xefa1:0xefa1"};
  add_counters(device.counters, {"cmds_err", "no_completion_cmds"});
  SimulatedPort& port = device.ports.emplace_back();
  port.info = {PortNumber{1}};
  port.status.number = port.info.number;
  port.status.link_rate = LinkRate{BitRate::gigabits(100), 4, "EDR"};
  port.restore_link();
  add_counters(port.driver,
               {"rx_bytes", "tx_bytes", "rx_pkts", "tx_pkts", "rx_drops", "retrans_pkts",
                "retrans_timeout_events", "unresponsive_remote_events", "impaired_remote_conn_events"});
  port.carry(BitRate::gigabits(60));
  return device;
}

}  // namespace rdmawatch
