#include "rdmawatch/health/memory.hpp"

#include <algorithm>
#include <set>

namespace rdmawatch {

// An image can carry its machine id and a host can be renamed, but GUIDs stay with the hardware.
bool is_foreign(const Memory& memory, const HostInfo& host, const Listing& devices) {
  std::set<Guid> remembered;
  for (const auto& [id, device] : memory.accepted) {
    if (device.entry.guid) remembered.insert(*device.entry.guid);
  }
  const bool other_machine_id = !memory.host.machine_id.empty() && !host.machine_id.empty() &&
                                memory.host.machine_id != host.machine_id;
  if (remembered.empty() ||
      std::ranges::none_of(devices, [](const DeviceEntry& entry) { return entry.guid.has_value(); })) {
    return other_machine_id;
  }
  if (std::ranges::any_of(devices, [&](const DeviceEntry& entry) {
        return entry.guid && remembered.contains(*entry.guid);
      })) {
    return false;
  }
  // Under the same name, all-new GUIDs are a replaced card as long as one card could have held them.
  constexpr std::size_t guids_of_one_card = 2;
  return other_machine_id || memory.host.name != host.name || remembered.size() > guids_of_one_card;
}

}  // namespace rdmawatch
