#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/model/device.hpp"

namespace rdmawatch {

// Where things are under one sysfs mount.
class SysfsRoot {
 public:
  explicit SysfsRoot(std::string path);

  // Whether this is the sysfs of the kernel and network namespace that we run in.
  bool is_own() const { return path_ == "/sys"; }
  std::string devices() const { return path_ + "/class/infiniband"; }
  std::string device(const std::string& name) const { return devices() + "/" + name; }
  std::string pci_devices() const { return path_ + "/bus/pci/devices"; }
  std::string module(const std::string& name) const { return path_ + "/module/" + name; }
  std::string port(const std::string& name, PortNumber number) const;
  std::string netdev(const std::string& name) const { return path_ + "/class/net/" + name; }
  // Whether ioctls and netlink, which go by name, would reach the netdev that this root shows.
  bool reaches_netdev(const std::string& name) const;

 private:
  std::string path_;
};

// The trimmed content of a file of at most 4 KiB, one page being all that sysfs gives.
Result<std::string> read_attribute(const std::string& path);
// Printable and at most 256 bytes; empty when absent or unreadable.
std::string read_text(const std::string& path);

Result<std::uint64_t> read_number(const std::string& path);
// Sorted names, without hidden ones.
Result<std::vector<std::string>> list_directory(const std::string& path);
// The last part of a link's target; empty when it is no link.
std::string link_name(const std::string& path);
bool path_exists(const std::string& path);

// Decimal, or hexadecimal after "0x".
std::optional<std::uint64_t> parse_number(std::string_view text);
// "4: ACTIVE"
std::optional<std::uint8_t> parse_state_number(std::string_view text);
// "2.5 Gb/sec (1X SDR)"
std::optional<LinkRate> parse_link_rate(std::string_view text);
// "0002:c903:00a1:b2c0"; all zeros and all ones are no GUID.
std::optional<Guid> parse_guid(std::string_view text);
bool is_pci_address(std::string_view text);

}  // namespace rdmawatch
