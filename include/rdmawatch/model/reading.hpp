#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/model/device.hpp"
#include "rdmawatch/model/hardware_health.hpp"
#include "rdmawatch/model/network_settings.hpp"
#include "rdmawatch/model/workload.hpp"

namespace rdmawatch {

// What is polled, each on its own schedule.
enum class Source {
  Inventory,
  State,
  Counters,
  DriverCounters,
  Ethtool,
  Pcie,
  Temperature,
  Link,
  Optics,
  Resources,
  Speed,
  Dcb,
  Devlink,
  Workloads
};

struct SourceTrait {
  enum : unsigned {
    Essential = 1U << 0U,        // every device has it, so failing from the start is a fault too
    PortCounters = 1U << 1U,     // the link rules wait for its first reading, and keep pace with it
    StaysOffered = 1U << 2U,     // it may turn up late, and never goes without a fault
    OfNetdev = 1U << 3U,         // read again when the device's netdevs change
    ChangesWithLink = 1U << 4U,  // read again when a link drops or returns
    FailsWhenEmpty = 1U << 5U,   // its failure is no fault, as with a cage without a module
    Unawaited = 1U << 6U,        // taken to be absent until it answers, since older recordings lack it
  };
};

struct SourceInfo {
  Source id;
  std::string_view name;                    // in the config, the metrics and recordings
  std::variant<Duration, Source> interval;  // by default, or the source whose interval it follows
  unsigned traits = 0;

  constexpr bool has(unsigned trait) const { return (traits & trait) != 0; }
};

// clang-format off
inline constexpr auto source_table = std::to_array<SourceInfo>({
  {Source::Inventory,      "inventory",       30s,               SourceTrait::Essential},
  {Source::State,          "state",           2s,                SourceTrait::Essential},
  {Source::Counters,       "counters",        15s,               SourceTrait::PortCounters | SourceTrait::StaysOffered},
  {Source::DriverCounters, "driver_counters", Source::Counters,  SourceTrait::PortCounters | SourceTrait::StaysOffered},
  {Source::Ethtool,        "ethtool",         15s,               SourceTrait::PortCounters | SourceTrait::OfNetdev},
  {Source::Pcie,           "pcie",            Source::Inventory},
  {Source::Temperature,    "temperature",     Source::Optics},
  {Source::Link,           "link",            Source::Optics,    SourceTrait::OfNetdev | SourceTrait::ChangesWithLink},
  {Source::Optics,         "optics",          1min,              SourceTrait::OfNetdev | SourceTrait::ChangesWithLink | SourceTrait::FailsWhenEmpty},
  {Source::Resources,      "resources",       Source::Counters},
  {Source::Speed,          "speed",           Source::Inventory, SourceTrait::OfNetdev | SourceTrait::ChangesWithLink},
  {Source::Dcb,            "dcb",             1min,              SourceTrait::OfNetdev | SourceTrait::ChangesWithLink},
  {Source::Devlink,        "devlink",         Source::Counters,  SourceTrait::Unawaited},
  {Source::Workloads,      "workloads",       Source::State,     SourceTrait::Unawaited | SourceTrait::FailsWhenEmpty},
});
// clang-format on

constexpr const SourceInfo& info_of(Source source) {
  return source_table.at(static_cast<std::size_t>(source));
}
inline constexpr auto all_sources = [] {
  std::array<Source, source_table.size()> all{};
  for (std::size_t index = 0; index < all.size(); ++index) {
    all.at(index) = source_table.at(index).id;
    if (all.at(index) != static_cast<Source>(index))
      throw std::logic_error("the table is not in the enum's order");
  }
  return all;
}();
inline std::string_view to_string(Source source) {
  return info_of(source).name;
}
std::vector<Source> sources_with(unsigned trait);

template <typename T>
class PerSource {
 public:
  T& operator[](Source source) { return values_[static_cast<std::size_t>(source)]; }
  const T& operator[](Source source) const { return values_[static_cast<std::size_t>(source)]; }
  bool operator==(const PerSource&) const = default;

 private:
  std::array<T, all_sources.size()> values_{};
};

// The name space that a raw counter's name belongs to.
enum class Origin { Pma, PmaExtended, Driver, Ethtool, Link, Aer };
inline constexpr std::array all_origins{Origin::Pma,     Origin::PmaExtended, Origin::Driver,
                                        Origin::Ethtool, Origin::Link,        Origin::Aer};
std::string_view to_string(Origin origin);

struct RawCounter {
  std::string name;                    // of AER and ethtool netlink: an '@' and the series' detail may follow
  std::optional<std::uint64_t> value;  // nothing: present, but unreadable
};

struct CounterBlock {
  Origin origin = Origin::Pma;
  std::optional<PortNumber> port;  // nothing: device level
  std::string netdev;
  std::vector<RawCounter> counters;
  bool failed = false;  // not even the names are known
};

// The device does not have this source, which is no fault.
struct NotOffered {};
using PortStatuses = std::vector<PortStatus>;
using CounterBlocks = std::vector<CounterBlock>;
struct PcieReading {
  PcieLinks links;
  CounterBlocks counters;
  std::vector<PcieHop> above{};  // nearest first, up to the root port
  std::vector<GpuPath> gpus{};
};

struct LinkReading {
  std::vector<NetdevLink> links;
  CounterBlocks counters;
};

using Temperatures = std::vector<Temperature>;
using HealthReporters = std::vector<HealthReporter>;
using Modules = std::vector<Module>;
using NetdevSpeeds = std::map<std::string, BitRate>;  // of bonds and of their members too
using Payload = std::variant<NotOffered, Error, DeviceInfo, PortStatuses, CounterBlocks, PcieReading,
                             Temperatures, LinkReading, Modules, ResourceCounts, NetdevSpeeds,
                             NetworkSettings, HealthReporters, PortUses>;

struct Sample {
  Payload payload;
  // What could not be read, in words that stay the same while the cause lasts.
  std::vector<std::string> problems;
  // What would let us see more. It concerns the whole machine, and is said once.
  std::string advice;
};

struct Reading {
  DeviceId device;
  Source source = Source::Inventory;
  Instant at;
  Duration took{};
  Duration interval{};  // until the next reading of this source
  Sample sample;
};

// Something that a driver announced, as a verbs event or in the kernel log.
struct Notice {
  DeviceId device;
  std::optional<PortNumber> port;
  Instant at;
  std::string kind;
  std::string text;
  bool fatal = false;
};

using Listing = std::vector<DeviceEntry>;

// A PCI function of an RDMA card's kind that no driver has taken.
struct DriverlessCard {
  std::string address;
  std::string pci_model;
  bool infiniband = false;
};

// What concerns RDMA, but belongs to no device.
struct MachineFacts {
  std::vector<DriverlessCard> driverless;
  bool gpu_driver = false;
  bool peer_memory_module = false;
};

struct DeviceList {
  Listing admitted;
  Listing excluded{};  // by the filter, so only their names and addresses are known
  MachineFacts machine{};
};

struct HostInfo {
  std::string name;
  std::string machine_id;
  std::string boot_id;
  MonoTime booted;
};

}  // namespace rdmawatch
