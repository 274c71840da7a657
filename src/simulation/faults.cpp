#include "rdmawatch/simulation/faults.hpp"

namespace rdmawatch::script {
namespace {

Change on_port(const std::string& name, void (*change)(SimulatedPort&)) {
  return [=](SimulatedNode& node) { change(node.port(name)); };
}

Change on_all_of_card(const std::string& name, void (*change)(SimulatedDevice&)) {
  return [=](SimulatedNode& node) {
    const std::string card = node.device(name).entry.pci_address;
    for (SimulatedDevice& device : node.devices) {
      if (device.entry.pci_address == card || device.entry.parent_pci_address == card) change(device);
    }
  };
}

Change on_all_under_switch(const std::string& name, void (*change)(SimulatedDevice&)) {
  return [=](SimulatedNode& node) {
    const std::string upstream = node.device(name).pcie_above.at(0).address;
    for (SimulatedDevice& device : node.devices) {
      if (!device.pcie_above.empty() && device.pcie_above[0].address == upstream) change(device);
    }
  };
}

}  // namespace

Change cable_pulled(const std::string& port) {
  return all({drops(port), on_port(port, [](SimulatedPort& pulled) { pulled.cabled = false; })});
}

Change cable_dying(const std::string& port) {
  return on_port(port, [](SimulatedPort& dying) {
    const bool ethernet = !dying.ethtool.empty();
    counter(dying, ethernet ? "rx_pcs_symbol_err_phy" : "symbol_error").per_second = 5;
    counter(dying, ethernet ? "rx_crc_errors_phy" : "port_rcv_errors").per_second = 1;
  });
}

Change lanes_lost(const std::string& port) {
  return on_port(port, [](SimulatedPort& narrow) {
    LinkRate& link = *narrow.status.link_rate;
    link = {BitRate{link.rate.bits_per_second / 2}, *link.lanes / 2, link.generation};
    if (narrow.status.netdev_speed) narrow.status.netdev_speed = link.rate;
    narrow.carry({narrow.load.bits_per_second / 2});
  });
}

Change left_in_init(const std::string& port) {
  return on_port(port,
                 [](SimulatedPort& left) { left.set_state(LogicalState::Init, PhysicalState::LinkUp); });
}

Change timeouts_amid_traffic(const std::string& port) {
  return on_port(port, [](SimulatedPort& stalling) {
    if (stalling.driver.contains("retrans_timeout_events")) {
      stalling.driver["retrans_timeout_events"].per_second = stalling.driver["retrans_pkts"].per_second = 400;
    } else {
      stalling.driver["local_ack_timeout_err"].per_second = 20;
    }
  });
}

Change lossless_discards(const std::string& port) {
  return on_port(port, [](SimulatedPort& dropping) {
    counter(dropping, dropping.ethtool.empty() ? "port_xmit_discards" : "rx_prio3_discards").per_second = 3;
  });
}

Change mtu_lowered(const std::string& port) {
  return on_port(port, [](SimulatedPort& odd) { odd.flow_control.mtu = MtuBytes{1500}; });
}

Change gid_moved(const std::string& port) {
  return on_port(port, [](SimulatedPort& odd) { odd.gids.back().index += 2; });
}

Change pcie_narrowed(const std::string& port) {
  return [=](SimulatedNode& node) { node.device(port).pcie.current->lanes = 4; };
}

Change pcie_switch_narrowed(const std::string& port) {
  return on_all_under_switch(port,
                             [](SimulatedDevice& card) { card.pcie_above[0].links.current->lanes = 4; });
}

Change pcie_switch_errors(const std::string& port) {
  return on_all_under_switch(port, [](SimulatedDevice& card) {
    card.aer["TOTAL_ERR_COR@" + card.pcie_above[0].address].per_second = 5;
  });
}

Change acs_switched_on(const std::string& port) {
  return [=](SimulatedNode& node) { node.device(port).gpus.at(0).redirecting = {{"0001:0f:01.0"}}; };
}

Change overheated(const std::string& port) {
  return [=](SimulatedNode& node) { node.device(port).temperatures.at(0).celsius = 108; };
}

Change card_lost(const std::string& port) {
  return on_all_of_card(port, [](SimulatedDevice& device) { device.present = false; });
}

Change probe_failed(const std::string& port) {
  return all({card_lost(port), [=](SimulatedNode& node) {
                const SimulatedDevice& card = node.device(port);
                node.facts.driverless.push_back({card.entry.pci_address, card.info.pci_model,
                                                 node.port(port).info.link_layer == LinkLayer::InfiniBand});
              }});
}

Change firmware_crashed(const std::string& port) {
  return on_all_of_card(port, [](SimulatedDevice& device) {
    device.register_anew();
    if (device.reporters.empty()) return;
    ++device.reporters.back().errors;
    ++device.reporters.back().recoveries;
  });
}

}  // namespace rdmawatch::script
