#pragma once

#include <optional>
#include <string>
#include <vector>

#include <functional>
#include "rdmawatch/model/device.hpp"

namespace rdmawatch {

// Picks devices or ports. Every field that is set must match; the texts are globs.
struct Selector {
  // Also a list as NCCL and UCX spell it: "mlx5_0,mlx5_1:1", "=mlx5_0", "all", or "^mlx5_2" for all but
  // those.
  std::optional<std::string> name;
  std::optional<std::string> pci;
  std::optional<PortNumber> port;
  std::optional<LinkLayer> link_layer;
  std::optional<std::string> netdev;
  std::optional<std::string> board_id{};
  std::optional<std::string> hca_type{};
  std::optional<Role> role{};

  bool names_ports() const;
  // Ignores the fields that concern ports.
  bool matches_device(const DeviceEntry& device) const;
  // Looks only at the name, the PCI address and the number.
  bool matches_port(const DeviceEntry& device, PortNumber number) const;
  bool matches(const DeviceEntry& device, const PortInfo& info) const;
  // One for each item of a list of names, whether that is of wanted or of unwanted ones.
  std::vector<Selector> items() const;
  bool operator==(const Selector&) const = default;
};

// A glob on the device name, with a port after a slash if only that one is meant; or a list of names.
Result<Selector> parse_selector(const std::string& text);
std::string to_string(const Selector& selector);

struct DeviceFilter {
  std::vector<Selector> include;  // empty means everything
  std::vector<Selector> exclude;
  std::vector<Selector> asked;  // on a command line: narrows the config's choice further

  // False when name and PCI address already rule out every port, so that nothing need be opened.
  bool may_admit(const DeviceEntry& device) const;
  bool admits(const DeviceEntry& device, const PortInfo& port) const;
  bool any_selector(const std::function<bool(const Selector&)>& holds) const;
  bool operator==(const DeviceFilter&) const = default;
};

}  // namespace rdmawatch
