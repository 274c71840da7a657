#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/model/device.hpp"
#include "rdmawatch/model/hardware_health.hpp"
#include "rdmawatch/model/network_settings.hpp"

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
  Dcb
};
inline constexpr std::array all_sources{Source::Inventory,      Source::State,   Source::Counters,
                                        Source::DriverCounters, Source::Ethtool, Source::Pcie,
                                        Source::Temperature,    Source::Link,    Source::Optics,
                                        Source::Resources,      Source::Speed,   Source::Dcb};
std::string_view to_string(Source source);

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
  std::string name;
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
};

struct LinkReading {
  std::vector<NetdevLink> links;
  CounterBlocks counters;
};

using Temperatures = std::vector<Temperature>;
using Modules = std::vector<Module>;
using NetdevSpeeds = std::map<std::string, BitRate>;  // of bonds and of their members too
using Payload =
    std::variant<NotOffered, Error, DeviceInfo, PortStatuses, CounterBlocks, PcieReading, Temperatures,
                 LinkReading, Modules, ResourceCounts, NetdevSpeeds, NetworkSettings>;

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

struct HostInfo {
  std::string name;
  std::string machine_id;
  std::string boot_id;
  MonoTime booted;
};

}  // namespace rdmawatch
