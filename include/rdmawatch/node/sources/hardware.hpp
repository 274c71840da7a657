#pragma once

#include <cerrno>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "rdmawatch/model/reading.hpp"
#include "rdmawatch/model/selector.hpp"

namespace rdmawatch {

struct ReadOptions {
  DeviceFilter filter;
  std::vector<std::string> extra_ethtool;  // globs
  Duration details_interval = 30s;         // how often to read what rarely changes without the port's state
  bool every_detail = false;               // also read what only `status` shows
  bool optics = true;
  bool lldp = false;
  std::set<std::string> only_counters{};  // if any, the other counter files are not read
  bool workloads = false;
  std::optional<std::string> job_folder{};
};

struct ReadRequest {
  DeviceEntry entry;
  DeviceInfo info;                // empty until the inventory has been read
  std::set<std::string> netdevs;  // those whose physical port this device speaks for
  std::shared_ptr<const ReadOptions> options;
};

// Whether an ethtool statistic is in the catalog, or matches one of the `extra` globs.
bool is_wanted_statistic(const std::string& name, const DeviceEntry& device,
                         const std::vector<std::string>& extra);

// The code of the Error that says: this name no longer belongs to the device, so list the devices again.
inline constexpr int device_moved = ESTALE;

// Reads one source of one device, under one name. It may block for a minute, and is never called twice at
// once.
class SourceReader {
 public:
  virtual ~SourceReader() = default;
  virtual Sample read(const ReadRequest& request, Instant at) = 0;
};

// A machine's RDMA devices, real or simulated.
class Hardware {
 public:
  virtual ~Hardware() = default;
  virtual HostInfo host() = 0;
  // Calls no driver, so it does not block. Opens no file of a device that `filter` rules out.
  virtual Result<DeviceList> list(const DeviceFilter& filter, Instant at) = 0;
  virtual std::shared_ptr<SourceReader> open(Source source) = 0;
};

// `sysfs_root` is the folder that holds class/infiniband.
Result<std::unique_ptr<Hardware>> open_kernel(const std::string& sysfs_root);

}  // namespace rdmawatch
