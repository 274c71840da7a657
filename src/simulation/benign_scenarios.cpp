// What looks like trouble to a naive monitor, and must wake nobody.
#include "rdmawatch/simulation/script.hpp"

namespace rdmawatch::script {
namespace {

Change fails(bool failing) {
  return [failing](SimulatedNode& node) {
    for (const Source source : all_sources) node.device(infiniband).failing[source] = failing;
  };
}

Change state(const std::string& device, LogicalState logical, PhysicalState physical) {
  return [=](SimulatedNode& node) { node.port(device).set_state(logical, physical); };
}

Change driver_loaded(bool loaded) {
  return [loaded](SimulatedNode& node) {
    for (SimulatedDevice& device : node.devices) device.present = loaded;
  };
}

void add_virtual_function(SimulatedNode& node) {
  SimulatedDevice function = simulated_roce_adapter(9);
  function.entry.pci_address = "0000:58:00.2";
  function.entry.function = FunctionKind::Virtual;
  function.entry.parent_pci_address = node.device(roce).entry.pci_address;
  function.resources["ctx"] = 0;
  node.devices.push_back(function);
}

// The image is of a machine with both ports up; this one has other cards, and one of them is not cabled.
void become_another_machine(SimulatedNode& node) {
  node.host.name = "cloned-node";
  for (SimulatedDevice& device : node.devices)
    device.entry.guid = Guid{static_cast<std::uint64_t>(*device.entry.guid) + 0x1000};
  node.port(infiniband).leave_unused();
  node.port(roce).status.netdev_speed = BitRate::gigabits(50);
  node.port(roce).carry(BitRate::gigabits(20));
}

}  // namespace

// clang-format off
std::vector<Scenario> benign_scenarios() {
  using enum LogicalState;
  using enum PhysicalState;
  const Change old_errors = all({jumps(infiniband, "symbol_error", 4000), jumps(infiniband, "link_downed", 17), jumps(infiniband, "port_rcv_errors", 900),
                                 jumps(roce, "rx_crc_errors_phy", 5e5), jumps(roce, "out_of_sequence", 3e9), jumps(roce, "tx_pause_storm_error_events", 2)});
  const Change both_down = all({drops(infiniband), drops(roce)});
  const Change both_up = all({returns(infiniband), returns(roce)});
  const Change reload_driver = [](SimulatedNode& node) {
    node.device(roce).present = true;
    node.device(roce).register_anew();
  };
  return {
    {"healthy", "eight busy ports and nothing wrong", 12min, {}},
    {"old-errors", "errors from before the first start", 8min, {{0s, old_errors}}},
    {"counter-reset", "someone runs perfquery -R", 12min, {{0s, old_errors}, {6min, [](SimulatedNode& node) { node.port(infiniband).clear_counters(); }}}},
    {"driver-reload", "a driver reload in the boot, which clears 32-bit counters", 12min, {{0s, all({boots(0s), old_errors})}, {2min, [](SimulatedNode& node) { node.device(roce).present = false; }}, {2min + 10s, reload_driver}}},
    {"wrap", "32-bit counters wrap around", 12min, {{0s, all({jumps(roce, "out_of_sequence", 4294967290.0), grows(roce, "out_of_sequence", 0.1), jumps(roce, "rx_write_requests", 4.29e9)})}}},
    {"reboot", "a planned reboot", 20min, {{0s, old_errors}, {6min - 10s, both_down}, {7min, all({boots(7min), both_up})}}, {{.after = 6min, .downtime = 2min}}},
    {"slow-training", "links that take minutes to train after a boot", 20min,
     {{7min, all({boots(7min), both_down})}, {9min, state(infiniband, Init, LinkUp)}, {10min, returns(roce)}, {10min + 45s, drops(roce)}, {11min, both_up}}, {{.after = 6min, .downtime = 90s}}},
    {"rename", "udev renames a device", 10min, {{5min, [](SimulatedNode& node) { node.device(infiniband).entry.name = "ibp24s0"; }}}},
    {"unused-port", "a port that was never cabled", 8min, {{0s, [](SimulatedNode& node) { node.port(infiniband).leave_unused(); }}}},
    {"failed-poll", "one round of reads fails", 10min, {{5min, fails(true)}, {5min + 15s, fails(false)}}},
    {"clock-steps", "the wall clock jumps back and forth", 14min, {{0s, marked(0.004)}}, {{.after = 4min, .clock_step = 400 * 24h}, {.after = 8min, .clock_step = -(400 * 24h + 1h)}}},
    {"idle-marked", "an idle link with one marked packet", 12min, {{0s, carries(roce, 1e-6)}, {4min, jumps(roce, "np_ecn_marked_roce_packets", 1)}}},
    {"pause-burst", "half a minute of heavy pausing", 14min, {{6min, paused("rx", 0.6)}, {6min + 30s, paused("rx", 0)}}},
    {"killed-job", "a job is killed, and its peers time out", 10min,
     {{6min, all({carries(roce, 0), jumps(roce, "local_ack_timeout_err", 3584), jumps(roce, "req_transport_retries_exceeded", 512), jumps(roce, "req_cqe_error", 512), jumps(roce, "req_cqe_flush_error", 60'000)})}}},
    {"collective", "a healthy collective with 3 % marks", 12min, {{0s, all({carries(roce, 80), marked(0.03), paused("rx", 0.002)})}}},
    {"lossy-priority", "TCP is dropped on a priority without PFC", 8min, {{2min, all({grows(roce, "rx_prio0_packets", 50'000), grows(roce, "rx_prio0_discards", 200), grows(roce, "rx_discards_phy", 200)})}}},
    {"vf-into-pod", "a virtual function moves into a pod", 10min, {{0s, add_virtual_function}, {3min, drops("mlx5_9")}, {5min, [](SimulatedNode& node) { node.device("mlx5_9").present = false; }}}},
    {"replaced-card", "a new card in the same slot", 20min,
     {{7min, all({boots(7min), jumps(infiniband, "symbol_error", 300), [](SimulatedNode& node) { node.device(infiniband).entry.guid = Guid{0x02c0'de03'0000'9999}; }})}}, {{.after = 6min, .downtime = 2min}}},
    {"cloned-image", "a disk image from another machine", 20min, {{7min, all({boots(7min), become_another_machine})}}, {{.after = 6min, .downtime = 2min}}},
    {"cloned-late-driver", "such an image, with the driver loading after the daemon", 20min,
     {{7min, all({boots(7min), become_another_machine, driver_loaded(false)})}, {9min, driver_loaded(true)}}, {{.after = 6min, .downtime = 2min}}},
    {"quiet-month", "35 quiet days", 35 * 24h + 2h, {{0s, two_ports}}, {}, 30min},
  };
}
// clang-format on

}  // namespace rdmawatch::script
