#include "rdmawatch/node/remembered.hpp"

#include <algorithm>
#include <set>

#include "rdmawatch/model/identity.hpp"

namespace rdmawatch {

// An image can carry its machine id and a host can be renamed, but GUIDs stay with the hardware.
bool is_foreign(const RememberedState& remembered, const HostInfo& host, const Listing& devices) {
  if (!host.boot_id.empty() && host.boot_id == remembered.host.boot_id && host.name == remembered.host.name)
    return false;
  std::set<Guid> guids;
  for (const auto& [id, device] : remembered.accepted) {
    if (device.entry.guid) guids.insert(*device.entry.guid);
  }
  const bool other_machine_id = !remembered.host.machine_id.empty() && !host.machine_id.empty() &&
                                remembered.host.machine_id != host.machine_id;
  if (guids.empty() ||
      std::ranges::none_of(devices, [](const DeviceEntry& entry) { return entry.guid.has_value(); })) {
    return other_machine_id;
  }
  if (std::ranges::any_of(
          devices, [&](const DeviceEntry& entry) { return entry.guid && guids.contains(*entry.guid); })) {
    return false;
  }
  // Under the same name, new GUIDs in known slots are a replaced card as long as one card could have held
  // them.
  constexpr std::ptrdiff_t guids_of_one_card = 2;
  const auto in_known_slot = [&](const DeviceEntry& entry) {
    return entry.guid && remembered.accepted.contains(identify(entry, devices));
  };
  return other_machine_id || remembered.host.name != host.name ||
         std::ranges::count_if(devices, in_known_slot) > guids_of_one_card;
}

}  // namespace rdmawatch
