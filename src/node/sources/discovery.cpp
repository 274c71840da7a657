#include <sys/stat.h>

#include <filesystem>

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
  return listing;
}

}  // namespace rdmawatch
