#include "rdmawatch/model/identity.hpp"

#include <algorithm>

namespace rdmawatch {

DeviceId identify(const DeviceEntry& device, const Listing& all) {
  // Its number is not known to be stable, and its GUID is its parent's.
  if (device.function == FunctionKind::Management)
    return {"smi:" +
            (device.pci_address.empty() && device.guid ? to_string(*device.guid) : device.pci_address)};
  // A sub-function borrows its parent's address, and must not cost the parent its identity.
  const auto owns_address = [&](const DeviceEntry& other) {
    return other.function != FunctionKind::Sub && other.function != FunctionKind::Management &&
           other.pci_address == device.pci_address;
  };
  const auto owns_guid = [&](const DeviceEntry& other) {
    return other.function != FunctionKind::Management && other.guid == device.guid;
  };
  if (!device.pci_address.empty() && owns_address(device) && std::ranges::count_if(all, owns_address) == 1) {
    return {"pci:" + device.pci_address};
  }
  if (device.guid && std::ranges::count_if(all, owns_guid) == 1) {
    return {"guid:" + to_string(*device.guid)};
  }
  return {"name:" + device.name};
}

}  // namespace rdmawatch
