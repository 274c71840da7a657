#include "rdmawatch/model/identity.hpp"

#include <algorithm>

namespace rdmawatch {

DeviceId identify(const DeviceEntry& device, const Listing& all) {
  // A sub-function borrows its parent's address, and must not cost the parent its identity.
  const auto owns_address = [&](const DeviceEntry& other) {
    return other.function != FunctionKind::Sub && other.pci_address == device.pci_address;
  };
  if (!device.pci_address.empty() && owns_address(device) && std::ranges::count_if(all, owns_address) == 1) {
    return {"pci:" + device.pci_address};
  }
  if (device.guid && std::ranges::count(all, device.guid, &DeviceEntry::guid) == 1) {
    return {"guid:" + to_string(*device.guid)};
  }
  return {"name:" + device.name};
}

}  // namespace rdmawatch
