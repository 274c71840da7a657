#include "rdmawatch/simulation/script.hpp"

namespace rdmawatch::script {
namespace {

void congest_mlx5_5(SimulatedNode& node) {
  constexpr const char* device = "mlx5_5";
  all({grows_per_packet(device, "np_ecn_marked_roce_packets", 0.08),
       grows_per_packet(device, "np_cnp_sent", 0.01), grows(device, "rx_prio3_pause", 2400),
       grows(device, "rx_prio3_pause_duration", 0.08e6)})(node);
}

std::vector<ScenarioStep> short_drops(std::initializer_list<Duration> times) {
  std::vector<ScenarioStep> steps;
  for (const Duration at : times) {
    steps.push_back({at + 100ms, all({drops(infiniband), jumps(infiniband, "symbol_error", 900)})});
    steps.push_back({at + 900ms, returns(infiniband)});
  }
  return steps;
}

void lose_member(SimulatedNode& node) {
  SimulatedPort& port = node.port(roce);
  port.status.members[1].up = false;
  port.status.netdev_speed = BitRate::gigabits(100);
  port.ethtool["eth8"]["link_down_events_phy"].value += 1;
  for (auto& [name, statistic] : port.ethtool["eth8"]) statistic.per_second = 0;
  port.pma["port_rcv_data"].per_second = port.pma["port_xmit_data"].per_second = 60e9 / 32;
}

void unbalance(SimulatedNode& node) {
  for (auto& [netdev, statistics] : node.port(roce).ethtool) {
    for (auto& [name, statistic] : statistics) statistic.per_second *= netdev == "eth4" ? 1.9 : 0.1;
  }
}

void start_job(SimulatedNode& node) {
  for (SimulatedDevice& device : node.devices) device.uses = {{PortNumber{1}, {"4711"}}};
}

}  // namespace

// clang-format off
std::vector<Scenario> fault_scenarios() {
  const Change incast = all({carries(roce, 15), marked(0.08), paused("rx", 0.2), grows_per_packet(roce, "out_of_sequence", 2e-4), grows_per_packet(roce, "packet_seq_err", 2e-4)});
  const Change fabric_waits = grows_per_packet(infiniband, "port_xmit_wait", 0.25);
  const Change narrow_pcie = [](SimulatedNode& node) { node.device(roce).pcie.current = PcieLink{16, 4}; };
  return {
    {"default", "a failing cable and a congested priority", 30min, {{5min, start_job}, {10min, grows("mlx5_2", "symbol_error", 0.1)}, {20min, congest_mlx5_5}}},
    {"bad-cable", "symbol errors on an InfiniBand link", 12min, {{5min, grows(infiniband, "symbol_error", 0.1)}}},
    {"dying-cable", "symbol errors that damage packets", 12min, {{5min, all({grows(infiniband, "symbol_error", 5), grows(infiniband, "port_rcv_errors", 1)})}}},
    {"error-trickle", "one symbol error every ten minutes, all day", 8h, {{0s, all({two_ports, grows(infiniband, "symbol_error", 1.0 / 600)})}}, {}, 2min},
    {"pfc-mismatch", "the switch pauses priorities 3 and 4, the NIC only 3", 12min, {{3min, [](SimulatedNode& node) { node.port(roce).flow_control.peer.pfc->add(Priority{4}); }}}},
    {"roce-bad-cable", "symbol errors on an Ethernet link", 12min, {{5min, grows(roce, "rx_pcs_symbol_err_phy", 0.1)}}},
    {"crc-errors", "frames with a bad CRC", 12min, {{5min, grows(roce, "rx_crc_errors_phy", 0.5)}}},
    {"integrity-error", "a link integrity error", 12min, {{9min, jumps(infiniband, "local_link_integrity_errors", 1)}}},
    {"thin-margin", "error correction working hard", 18min, {{5min, grows(roce, "rx_corrected_bits_phy", 5e6)}}},
    {"weak-light", "a dirty fibre", 6min, {{3min, [](SimulatedNode& node) { node.device(roce).modules[0].receive_watts.values[2] = 7e-5; }}}},
    {"upstream-corruption", "a bad cable on an earlier hop", 12min, {{5min, all({grows(infiniband, "port_rcv_remote_physical_errors", 100), grows(infiniband, "out_of_sequence", 100)})}}},
    {"port-down", "a cable pulled out", 8min, {{6min, drops(infiniband)}}},
    {"dead-at-start", "an expected port that was never up", 3min, {{0s, [](SimulatedNode& node) { node.port(infiniband).leave_unused(); }}}, {}, {}, "expect: [{match: mlx5_0}]"},
    {"link-drop", "one drop between two polls", 8min, short_drops({6min})},
    {"flapping", "three drops in ten minutes", 14min, short_drops({2min, 7min, 12min})},
    {"retraining", "a link that keeps retraining", 12min, {{5min, grows(infiniband, "link_error_recovery", 0.02)}}},
    {"no-subnet-manager", "a port left in INIT", 8min, {{5min, [](SimulatedNode& node) { node.port(infiniband).set_state(LogicalState::Init, PhysicalState::LinkUp); }}}},
    {"device-missing", "a card that fell off the bus, after its link went", 10min, {{4min, drops(infiniband)}, {6min, [](SimulatedNode& node) { node.device(infiniband).present = false; }}}},
    {"degraded-link", "a link that lost half its lanes", 8min, {{0s, carries(infiniband, 150)}, {5min, [](SimulatedNode& node) { node.port(infiniband).status.link_rate = LinkRate{BitRate::gigabits(200), 2, "NDR"}; }}}},
    {"degraded-pcie", "a card running at x4", 8min, {{0s, carries(roce, 50)}, {5min, narrow_pcie}}},
    {"pcie-backpressure", "a narrow PCIe link that pauses the network", 12min, {{5min, all({narrow_pcie, carries(roce, 55), paused("tx", 0.4)})}}},
    {"pcie-errors", "uncorrectable PCIe errors", 6min, {{4min, [](SimulatedNode& node) { node.device(roce).aer["TOTAL_ERR_NONFATAL"].value += 1; }}}},
    {"overheating", "a card past its alarm limit", 6min, {{3min, [](SimulatedNode& node) { node.device(infiniband).temperatures[0].celsius = 108; }}}},
    {"driver-fault", "firmware that reports itself broken", 6min, {}, {{.after = 4min, .driver_message = "mlx5_core 0000:18:00.0: device's health compromised - reached miss count"}}},
    {"bond-member-down", "a bond that lost a member", 12min, {{0s, bond}, {5min, lose_member}}},
    {"incast", "throughput falls from 90 to 15 Gb/s with loss, marks and pauses", 20min, {{0s, carries(roce, 90)}, {10min, incast}}},
    {"path-loss", "a switch that drops packets without congestion", 12min, {{5min, all({grows_per_packet(roce, "packet_seq_err", 0.005), grows_per_packet(roce, "out_of_sequence", 0.005)})}}},
    {"lossless-discards", "discards on a priority with PFC", 12min, {{5min, all({grows(roce, "rx_prio3_discards", 500), grows(roce, "rx_discards_phy", 500)})}}},
    {"slow-receiver", "a host that pauses the network", 12min, {{5min, all({paused("tx", 0.3), grows(roce, "outbound_pci_stalled_wr_events", 0.8)})}}},
    {"network-congestion", "marks and pauses from the network", 13min, {{5min, all({marked(0.09), paused("rx", 0.08)})}}},
    {"ecn-off-on-switch", "pauses without a single mark", 12min, {{5min, paused("rx", 0.25)}}},
    {"cnp-ignored", "a NIC with congestion control off", 12min, {{5min, all({paused("rx", 0.15), grows(roce, "rp_cnp_ignored", 4000)})}}},
    {"pfc-storm", "a host that stopped taking packets", 6min, {{5min, all({paused("tx", 0.98), carries(roce, 1)})}}},
    {"storm-cut-off", "a NIC that gave up pausing", 6min, {{5min, jumps(roce, "tx_pause_storm_error_events", 1)}}},
    {"fabric-congestion", "ten times the usual wait to send, with discards", 31h, {{0s, two_ports}, {30h + 35min, all({fabric_waits, grows(infiniband, "port_xmit_discards", 0.05)})}}, {}, 3min},
    {"hung-device", "a device whose counters cannot be read", 8min, {{5min, [](SimulatedNode& node) { node.device(infiniband).failing[Source::Counters] = true; }}}},
    {"saturated", "a symbol error counter stuck at its maximum", 3min, {{0s, jumps(infiniband, "symbol_error", 70'000)}}},
    {"link-full", "a link that carries all it can", 8min, {{0s, carries(roce, 95)}}},
    {"uneven-bond", "a bond with nearly all its load on one member", 8min, {{0s, all({bond, unbalance})}}},
    {"no-buffers", "an application that posts receives too late", 8min, {{2min, grows(infiniband, "out_of_buffer", 300)}}},
  };
}
// clang-format on

}  // namespace rdmawatch::script
