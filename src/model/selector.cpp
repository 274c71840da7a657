#include "rdmawatch/model/selector.hpp"

#include <algorithm>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

bool Selector::matches_device(const DeviceEntry& device) const {
  if (name && !glob_matches(*name, device.name)) return false;
  if (!pci) return true;
  // lspci leaves out domain 0000, and people copy from it.
  const std::string pattern = lowercase(*pci);
  return !device.pci_address.empty() &&
         (glob_matches(pattern, device.pci_address) || glob_matches("0000:" + pattern, device.pci_address));
}

bool Selector::matches(const DeviceEntry& device, const PortInfo& info) const {
  const auto named = [&](const std::string& candidate) {
    return !candidate.empty() && glob_matches(*netdev, candidate);
  };
  return matches_device(device) && (!port || port == info.number) &&
         (!link_layer || link_layer == info.link_layer) &&
         (!netdev || named(info.netdev) || std::ranges::any_of(info.members, named));
}

Result<Selector> parse_selector(const std::string& text) {
  const auto slash = text.find('/');
  Selector selector{text.substr(0, slash)};
  if (slash == std::string::npos) return selector;
  const auto port = parse_unsigned(text.substr(slash + 1));
  if (!port || *port > UINT32_MAX)
    return Error{"'" + text + "' is neither a device nor a port such as mlx5_0/1"};
  selector.port = static_cast<PortNumber>(*port);
  return selector;
}

std::string to_string(const Selector& selector) {
  std::vector<std::string> parts;
  if (selector.name) parts.push_back(*selector.name);
  if (selector.pci) parts.push_back("pci=" + *selector.pci);
  if (selector.port) parts.push_back("port=" + to_string(*selector.port));
  if (selector.link_layer) parts.push_back("link_layer=" + std::string(to_string(*selector.link_layer)));
  if (selector.netdev) parts.push_back("netdev=" + *selector.netdev);
  return parts.empty() ? "*" : join(parts, ",");
}

bool DeviceFilter::may_admit(const DeviceEntry& device) const {
  const auto could_match = [&](const Selector& selector) { return selector.matches_device(device); };
  const auto must_match = [&](const Selector& selector) {
    return !selector.names_ports() && could_match(selector);
  };
  return (include.empty() || std::ranges::any_of(include, could_match)) &&
         (asked.empty() || std::ranges::any_of(asked, could_match)) &&
         std::ranges::none_of(exclude, must_match);
}

bool DeviceFilter::admits(const DeviceEntry& device, const PortInfo& port) const {
  const auto match = [&](const Selector& selector) { return selector.matches(device, port); };
  return (include.empty() || std::ranges::any_of(include, match)) &&
         (asked.empty() || std::ranges::any_of(asked, match)) && std::ranges::none_of(exclude, match);
}

}  // namespace rdmawatch
