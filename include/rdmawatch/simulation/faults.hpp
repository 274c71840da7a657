#pragma once

#include "rdmawatch/simulation/script.hpp"

// Faults that fit any machine with the part that they break. Each takes the name of a port.
namespace rdmawatch::script {

Change cable_pulled(const std::string& port);
Change cable_dying(const std::string& port);
Change lanes_lost(const std::string& port);
Change left_in_init(const std::string& port);
// A share of the packets that is far below any limit on shares.
Change timeouts_amid_traffic(const std::string& port);
Change lossless_discards(const std::string& port);
Change mtu_lowered(const std::string& port);
Change gid_moved(const std::string& port);

Change pcie_narrowed(const std::string& port);
// These two hit every card under the same PCIe switch.
Change pcie_switch_narrowed(const std::string& port);
Change pcie_switch_errors(const std::string& port);
Change acs_switched_on(const std::string& port);
Change overheated(const std::string& port);
// These take the card's sub-devices and virtual functions with it.
Change card_lost(const std::string& port);
Change probe_failed(const std::string& port);
Change firmware_crashed(const std::string& port);

}  // namespace rdmawatch::script
