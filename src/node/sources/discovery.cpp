#include <sys/stat.h>

#include <filesystem>

#include <algorithm>
#include <map>
#include "rdmawatch/base/text.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

// Follows links only, since the filter may yet say that this device is not to be opened.
void locate_on_bus(const std::string& directory, DeviceEntry& entry) {
  entry.driver = printable(link_name(directory + "/device/driver"));
  entry.pci_address = find_pci_function(directory).address;
  if (path_exists(directory + "/device/physfn")) {
    const std::string physical = link_name(directory + "/device/physfn");
    entry.function = FunctionKind::Virtual;
    if (is_pci_address(physical)) entry.parent_pci_address = physical;
  } else if (path_exists(directory + "/device/sfnum")) {
    entry.function = FunctionKind::Sub;
    entry.parent_pci_address = entry.pci_address;
  }
}

// A copied tree has plain folders where sysfs has links.
void locate_by_uevent(const std::string& directory, DeviceEntry& entry) {
  const std::string uevent = read_attribute(directory + "/device/uevent").value_or("");
  for (const std::string_view line : split(uevent, '\n')) {
    const std::string_view value = line.substr(line.find('=') + 1);
    if (line.starts_with("DRIVER=") && entry.driver.empty()) entry.driver = printable(value);
    if (line.starts_with("PCI_SLOT_NAME=") && is_pci_address(value)) entry.pci_address = value;
  }
}

// A management sub-device has its parent's PCI function and GUID. The kernel would name it as such, but
// asking calls the driver. Of the two it is the one with the customary name, or else with a port for each
// plane.
void mark_sub_devices(const SysfsRoot& root, Listing& devices) {
  std::map<std::pair<std::string, Guid>, std::vector<DeviceEntry*>> twins;
  for (DeviceEntry& entry : devices) {
    if (entry.function != FunctionKind::Physical) continue;
    if (glob_matches("smi[0-9]*", entry.name)) {
      entry.function = FunctionKind::Management;
    } else if (entry.guid && !entry.pci_address.empty()) {
      twins[{entry.pci_address, *entry.guid}].push_back(&entry);
    }
  }
  const auto ports_of = [&](const DeviceEntry* entry) {
    return list_directory(root.device(entry->name) + "/ports").value_or({}).size();
  };
  for (const auto& [function, entries] : twins) {
    if (entries.size() < 2) continue;
    const std::size_t fewest = ports_of(std::ranges::min(entries, {}, ports_of));
    for (DeviceEntry* entry : entries) {
      if (ports_of(entry) > fewest) entry->function = FunctionKind::Management;
    }
  }
  for (DeviceEntry& entry : devices) {
    if (entry.function == FunctionKind::Management) entry.parent_pci_address = entry.pci_address;
  }
}

}  // namespace

PciFunction find_pci_function(const std::string& device_directory) {
  const std::string parent = device_directory + "/device";
  if (std::string name = link_name(parent); is_pci_address(name)) return {parent, std::move(name)};
  // A sub-function's parent is an auxiliary device below the PCI function.
  std::error_code no_parent;
  for (auto ancestor = std::filesystem::canonical(parent, no_parent); ancestor.has_relative_path();
       ancestor = ancestor.parent_path()) {
    if (is_pci_address(ancestor.filename().native())) return {ancestor, ancestor.filename()};
  }
  return {parent, ""};
}

Result<DeviceList> list_devices(const SysfsRoot& root, const DeviceFilter& filter) {
  const auto names = list_directory(root.devices());
  if (!names && names.error().code == ENOENT) return DeviceList{};
  if (!names) return names.error();
  DeviceList listing;
  std::set<std::string> shown_names;
  for (const std::string& name : *names) {
    const std::string directory = root.device(name);
    struct stat status{};
    if (stat(directory.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) continue;
    DeviceEntry entry{name, Registration{status.st_ino}};
    locate_on_bus(directory, entry);
    if (entry.pci_address.empty() && link_name(directory + "/device").empty())
      locate_by_uevent(directory, entry);
    if (!filter.may_admit(entry)) {
      listing.excluded.push_back(std::move(entry));
      continue;
    }
    // Two names that differ only in unprintable bytes would give the same series twice.
    if (!shown_names.insert(printable(name)).second) continue;
    entry.guid = parse_guid(read_text(directory + "/node_guid"));
    // Soft-RoCE sits on no bus; this file is its mark.
    if (entry.driver.empty() && path_exists(directory + "/parent")) entry.driver = "rxe";
    listing.admitted.push_back(std::move(entry));
  }
  mark_sub_devices(root, listing.admitted);
  return listing;
}

}  // namespace rdmawatch
