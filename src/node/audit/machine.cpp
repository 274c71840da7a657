// How a port fits the rest of its machine: the ports that are like it, and the GPUs.
#include <algorithm>

#include "auditor.hpp"

namespace rdmawatch {
namespace {

struct Compared {
  Trait trait;
  std::string_view check;
  std::string_view what;
  std::string_view next_step;
};

constexpr auto compared = std::to_array<Compared>({
    {Trait::Rate, "odd_rate", "link rate", "Compare the cable and the switch port with the others."},
    {Trait::Pcie, "odd_pcie_link", "PCIe link", "Compare the slot with the others."},
    {Trait::Mtu, "odd_mtu", "MTU", "Give it the same MTU."},
    {Trait::Firmware, "odd_firmware", "firmware", "Bring the cards to one version."},
    {Trait::GidIndex, "odd_gid_index", "index of the routable RoCE v2 GID",
     "A job is given one index for all ports. Give it the same addresses, in the same order."},
    {Trait::Pfc, "odd_pfc", "list of PFC priorities", "Give it the same PFC settings."},
});

// The config has the last word on what it sets.
bool is_expected(const Auditor& auditor, Trait trait) {
  return (trait == Trait::Mtu && auditor.expected(&Expectation::mtu)) ||
         (trait == Trait::Pfc && auditor.expected(&Expectation::pfc));
}

// It tells of what concerns its whole card.
bool is_first_port_up(const PortView& view) {
  return std::ranges::none_of(view.device.ports, [&](const auto& other) {
    return other.first < view.port.info.number && other.second.carries_rdma &&
           other.second.status.up() == true;
  });
}

void audit_likeness(Auditor& auditor) {
  const PortView& view = auditor.view;
  for (const Compared& entry : compared) {
    const Oddity* odd = auditor.context.likeness.oddity(view.unit(), entry.trait);
    const Device* other = odd != nullptr ? auditor.context.node.find(odd->example.device) : nullptr;
    if (other == nullptr || !other->ports.contains(*odd->example.port) || is_expected(auditor, entry.trait))
      continue;
    if (entry.trait == Trait::Firmware && !is_first_port_up(view)) continue;
    // A slower link has a rule of its own.
    const bool has_own_rule = entry.trait == Trait::Rate || entry.trait == Trait::Pcie;
    const auto own = value_of(entry.trait, view);
    const auto usual = value_of(entry.trait, PortView(*other, other->ports.at(*odd->example.port), view.now));
    if (!own || !usual || own == usual) continue;
    const std::string example = unit_name(other->entry.name, odd->example.port);
    auditor.warn_unless_accepted(
        entry.check, entry.trait,
        fmt::format("The {} is {}, but {} on {}.", entry.what, *own, *usual,
                    odd->like_ports == 1
                        ? "the like port " + example
                        : fmt::format("{} like ports, such as {}", odd->like_ports, example)),
        entry.next_step,
        odd->outvoted && !has_own_rule && !auditor.context.booting() ? Severity::Warning : Severity::Info);
  }
}

void audit_acs(Auditor& auditor) {
  const auto* pcie = auditor.view.device.latest<PcieReading>(Source::Pcie, auditor.view.now);
  if (pcie == nullptr || !auditor.view.port.carries_rdma || !is_first_port_up(auditor.view)) return;
  if (const auto bridges = value_of(Trait::Acs, auditor.view)) {
    auditor.warn_unless_accepted(
        "acs_redirect", Trait::Acs,
        fmt::format("ACS on the PCIe switch ({}) sends traffic between this NIC and its GPU through the "
                    "CPU. GPUDirect RDMA is then slow, or fails.",
                    *bridges),
        "Turn ACS off in the BIOS, or with 'setpci -s PORT ECAP_ACS+6.w=0' for each port named. Virtual "
        "machines need it on.");
  } else if (std::ranges::any_of(pcie->gpus, [](const GpuPath& gpu) { return !gpu.redirecting; })) {
    auditor.audit.unknown.push_back({"", "ACS between the NIC and its GPU, which only root can read"});
  }
}

// The first port that is up, of those that `wanted` accepts.
std::optional<UnitId> first_up(const Auditor& auditor, const std::function<bool(const Port&)>& wanted) {
  for (const Device* device : auditor.context.node.devices()) {
    if (!auditor.health.is_physical(*device)) continue;
    for (const auto& [number, port] : device->ports) {
      if (port.status.up() == true && !port.info.is_stand_in() && port.shape != Role::NvswitchBridge &&
          wanted(port))
        return UnitId{device->id, number};
    }
  }
  return std::nullopt;
}

// These concern the whole machine, so one port tells of each.
void add_notes(Auditor& auditor) {
  const UnitId unit = auditor.view.unit();
  const auto first_of_layer = [&](LinkLayer layer) {
    return first_up(auditor, [=](const Port& port) { return port.info.link_layer == layer; });
  };
  if (auditor.view.is_ethernet() && first_of_layer(LinkLayer::Ethernet) == unit &&
      first_of_layer(LinkLayer::InfiniBand)) {
    auditor.warn(
        "mixed_link_layers", "",
        "Ethernet ports are up beside InfiniBand ports. A job that picks both kinds fails to connect.",
        "Name the devices that jobs may use, as with NCCL_IB_HCA or UCX_NET_DEVICES.", Severity::Info);
  }
  const MachineFacts& machine = auditor.context.machine;
  if (machine.gpu_driver && !machine.peer_memory_module &&
      first_up(auditor, [](const Port& /*port*/) { return true; }) == unit) {
    auditor.warn(
        "no_peer_memory", "",
        "The NVIDIA driver is loaded without nvidia_peermem, so GPUDirect RDMA works only through dma-buf.",
        "If jobs cannot register GPU memory, run 'modprobe nvidia_peermem'.", Severity::Info);
  }
}

}  // namespace

void audit_place_in_machine(Auditor& auditor) {
  audit_likeness(auditor);
  audit_acs(auditor);
  add_notes(auditor);
}

}  // namespace rdmawatch
