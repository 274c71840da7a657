// Each of the real machines, healthy and with faults.
#include "rdmawatch/simulation/faults.hpp"

namespace rdmawatch::script {
namespace {

Scenario on(machines::Builder machine, std::string_view name, std::string_view summary,
            std::vector<ScenarioStep> steps = {}) {
  return {.name = name, .summary = summary, .past = 12min, .steps = std::move(steps), .machine = machine};
}

}  // namespace

// clang-format off
std::vector<Scenario> machine_scenarios() {
  using namespace machines;
  return {
    on(ndr_node, "ndr-node", "eight NDR rails behind PCIe switches, with storage and management ports"),
    on(ndr_node, "ndr-node-faults", "from before the first start: a dead rail, a narrow one, a card without a driver, a narrow PCIe switch",
       {{0s, all({cable_pulled("mlx5_1"), lanes_lost("mlx5_2"), probe_failed("mlx5_3"), pcie_switch_narrowed("mlx5_6")})}}),
    on(b300, "b300", "eight RoCE cards in switchdev mode, with NVSwitch bridges"),
    on(b300, "b300-faults", "a pulled cable, a firmware crash, and one MTU that differs",
       {{0s, mtu_lowered("mlx5_5/9")}, {6min, cable_pulled("mlx5_0/3")}, {8min, firmware_crashed("mlx5_2")}}),
    on(xdr_node, "xdr-node", "eight XDR rails of four planes each"),
    on(xdr_node, "xdr-node-faults", "a pulled cable and a dying one",
       {{5min, cable_dying("mlx5_4")}, {6min, cable_pulled("mlx5_1")}}),
    on(socket_direct, "socket-direct", "one cable on two PCIe links"),
    on(socket_direct, "socket-direct-faults", "the cable is dying, and one of the links is narrow",
       {{0s, pcie_narrowed("mlx5_1")}, {5min, cable_dying("mlx5_0")}}),
    on(cloud_guest, "cloud-guest", "a virtual machine, whose front end is taken away for host servicing",
       {{6min, card_lost("mlx5_an0")}, {9min, [](SimulatedNode& node) { node.device("mlx5_an0").present = true; node.device("mlx5_an0").register_anew(); }}}),
    on(cloud_guest, "cloud-guest-faults", "one InfiniBand function is down, and another times out",
       {{5min, timeouts_amid_traffic("mlx5_ib5")}, {6min, cable_pulled("mlx5_ib2")}}),
    on(efa_guest, "efa-guest", "a virtual machine with four EFA devices"),
    on(efa_guest, "efa-guest-faults", "one device times out, and the firmware of another leaves commands unanswered",
       {{5min, timeouts_amid_traffic("rdmap16s0")}, {8min, [](SimulatedNode& node) { node.device("rdmap48s0").counters["no_completion_cmds"].value += 2; }}}),
  };
}
// clang-format on

}  // namespace rdmawatch::script
