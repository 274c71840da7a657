#include "rdmawatch/model/selector.hpp"

#include <algorithm>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

namespace {

struct NameList {
  struct Item {
    std::string text;
    std::string glob;
    std::optional<PortNumber> port;
  };

  bool negated = false;
  std::vector<Item> items;
};

NameList::Item parse_item(std::string_view text) {
  const auto separator = text.find_last_of(":/");
  const auto port =
      separator == std::string_view::npos ? std::nullopt : parse_unsigned(text.substr(separator + 1));
  if (!port || *port > UINT32_MAX) return {std::string(text), std::string(text == "all" ? "*" : text)};
  return {std::string(text), std::string(text.substr(0, separator)), static_cast<PortNumber>(*port)};
}

NameList parse_names(std::string_view text) {
  NameList list{text.starts_with('^')};
  text.remove_prefix(std::min(text.find_first_not_of("^="), text.size()));
  while (!text.empty()) {
    // A comma in brackets belongs to the glob.
    auto end = text.find_first_of(",[");
    while (end != std::string_view::npos && text[end] == '[')
      end = text.find_first_of(",[", text.find(']', end));
    if (const std::string_view item = trim(text.substr(0, end)); !item.empty())
      list.items.push_back(parse_item(item));
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  }
  return list;
}

// Without a port: whether any port could match.
bool name_matches(const std::string& name, const std::string& device, std::optional<PortNumber> port) {
  // A switch's name may itself hold commas and colons.
  if (glob_matches(name, device)) return true;
  const NameList list = parse_names(name);
  return list.negated != std::ranges::any_of(list.items, [&](const NameList::Item& item) {
           return glob_matches(item.glob, device) &&
                  (!item.port || (port ? item.port == port : !list.negated));
         });
}

}  // namespace

bool Selector::names_ports() const {
  const auto has_port = [](const NameList::Item& item) { return item.port.has_value(); };
  return port || link_layer || netdev || board_id || hca_type || role ||
         (name && std::ranges::any_of(parse_names(*name).items, has_port));
}

std::vector<Selector> Selector::items() const {
  std::vector<Selector> each;
  for (const NameList::Item& item : parse_names(name.value_or("")).items)
    each.emplace_back(*this).name = item.text;
  return each.empty() ? std::vector{*this} : each;
}

bool Selector::matches_device(const DeviceEntry& device) const {
  if (name && !name_matches(*name, device.name, std::nullopt)) return false;
  if (!pci) return true;
  // lspci leaves out domain 0000, and people copy from it.
  const std::string pattern = lowercase(*pci);
  return !device.pci_address.empty() &&
         (glob_matches(pattern, device.pci_address) || glob_matches("0000:" + pattern, device.pci_address));
}

bool Selector::matches_port(const DeviceEntry& device, PortNumber number) const {
  return matches_device(device) && (!port || port == number) &&
         (!name || name_matches(*name, device.name, number));
}

bool Selector::matches(const DeviceEntry& device, const PortInfo& info) const {
  const auto named = [&](const std::string& candidate) {
    return !candidate.empty() && glob_matches(*netdev, candidate);
  };
  return matches_port(device, info.number) && (!link_layer || link_layer == info.link_layer) &&
         (!role || role == info.role) && (!board_id || glob_matches(*board_id, info.board_id)) &&
         (!hca_type || glob_matches(*hca_type, info.hca_type)) &&
         (!netdev || named(info.netdev) || std::ranges::any_of(info.members, named));
}

Result<Selector> parse_selector(const std::string& text) {
  const NameList list = parse_names(text);
  for (const NameList::Item& item : list.items) {
    if (item.glob.find('/') != std::string::npos)
      return Error{"'" + item.text + "' is neither a device nor a port such as mlx5_0/1"};
  }
  if (list.negated || list.items.size() != 1 || text.find('/') == std::string::npos) return Selector{text};
  return Selector{.name = list.items[0].glob, .port = list.items[0].port};
}

std::string to_string(const Selector& selector) {
  std::vector<std::string> parts;
  if (selector.name) parts.push_back(*selector.name);
  if (selector.pci) parts.push_back("pci=" + *selector.pci);
  if (selector.port) parts.push_back("port=" + to_string(*selector.port));
  if (selector.link_layer) parts.push_back("link_layer=" + std::string(to_string(*selector.link_layer)));
  if (selector.netdev) parts.push_back("netdev=" + *selector.netdev);
  if (selector.board_id) parts.push_back("board_id=" + *selector.board_id);
  if (selector.hca_type) parts.push_back("hca_type=" + *selector.hca_type);
  if (selector.role) parts.push_back("role=" + std::string(to_string(*selector.role)));
  return parts.empty() ? "*" : join(parts, ",");
}

bool DeviceFilter::may_admit(const DeviceEntry& device) const {
  const auto could_match = [&](const Selector& selector) { return selector.matches_device(device); };
  const auto must_match = [&](const Selector& selector) {
    if (!selector.names_ports()) return could_match(selector);
    // A list may name this device whole, and ports of others.
    return selector.name && !selector.name->starts_with('^') &&
           std::ranges::any_of(selector.items(), [&](const Selector& item) {
             return !item.names_ports() && could_match(item);
           });
  };
  return (include.empty() || std::ranges::any_of(include, could_match)) &&
         (asked.empty() || std::ranges::any_of(asked, could_match)) &&
         std::ranges::none_of(exclude, must_match);
}

bool DeviceFilter::any_selector(const std::function<bool(const Selector&)>& holds) const {
  return std::ranges::any_of(include, holds) || std::ranges::any_of(exclude, holds) ||
         std::ranges::any_of(asked, holds);
}

bool DeviceFilter::admits(const DeviceEntry& device, const PortInfo& port) const {
  const auto match = [&](const Selector& selector) { return selector.matches(device, port); };
  return (include.empty() || std::ranges::any_of(include, match)) &&
         (asked.empty() || std::ranges::any_of(asked, match)) && std::ranges::none_of(exclude, match);
}

}  // namespace rdmawatch
