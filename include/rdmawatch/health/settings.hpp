#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/model/catalog.hpp"
#include "rdmawatch/model/network_settings.hpp"
#include "rdmawatch/model/selector.hpp"

namespace rdmawatch {

enum class Severity { Info, Warning, Critical };
inline constexpr std::array all_severities{Severity::Info, Severity::Warning, Severity::Critical};
std::string_view to_string(Severity severity);
std::optional<Severity> parse_severity(std::string_view name);

// The value from which a severity applies; nothing turns that severity off.
using Threshold = std::optional<double>;

struct RuleSettings {
  bool enabled = true;
  Duration hold{};  // "for"
  Duration clear_after = 5min;
  Duration window = 5min;
  Threshold info;
  Threshold warning;
  Threshold critical;
  double min_count = 0;
  double min_packet_rate = 1000;
  Duration long_window{};
  Threshold long_warning;
  Threshold warning_frame_rate;
  Threshold warning_count;  // so many events in the window are a warning, however small their share

  // The worst severity whose threshold `value` reaches.
  std::optional<Severity> grade(double value) const;
  Threshold threshold(Severity severity) const;
  bool reaches_warning_count(double events) const;
  // For an event that is a fault by itself: warning, or whichever severity stands in for it.
  std::optional<Severity> mildest_fault() const;
};

// The settings that a config file names for one rule.
struct RuleTuning {
  std::optional<bool> enabled;
  std::optional<Duration> hold;
  std::optional<Duration> clear_after;
  std::optional<Duration> window;
  std::optional<Threshold> info;
  std::optional<Threshold> warning;
  std::optional<Threshold> critical;
  std::optional<double> min_count;
  std::optional<double> min_packet_rate;
  std::optional<Duration> long_window;
  std::optional<Threshold> long_warning;
  std::optional<Threshold> warning_frame_rate;
  std::optional<Threshold> warning_count;

  void apply_to(RuleSettings& settings) const;
};
using RuleTunings = std::map<std::string, RuleTuning>;

struct Override {
  Selector match;
  RuleTunings rules;
};

struct GidExpectation {
  std::optional<bool> v2;
  std::optional<bool> routable;
  std::optional<std::string> netdev;  // a glob
};

struct RoceSettings {
  bool lossless = true;
  std::optional<Priority> priority;
  std::optional<Dscp> dscp;
};

// What the matching ports must be, whether or not they ever were.
struct Expectation {
  Selector match;
  std::optional<unsigned> active_ports;  // nothing: all of them, and at least one
  std::optional<BitRate> rate;
  std::optional<unsigned> lanes;
  std::optional<PcieLink> pcie;
  std::optional<Priorities> pfc{};
  std::optional<MtuBytes> mtu{};  // RDMA's
  std::optional<GidExpectation> gid{};
  std::optional<unsigned> lmc{};
  std::optional<std::vector<PartitionKey>> pkeys{};
};

// What a rule's thresholds are compared with. A custom rule may choose among those that have a name.
enum class Measure {
  Growth,
  Rate,
  Ratio,
  BaselineMultiple,
  Value,
  Share,  // from 0 to 1
  BitErrorRatio,
  Rise,   // over the usual, as a share of it
  State,  // 1 while it holds
  Level,  // 1 past the hardware's own warning limit, 2 past its alarm limit
};
inline constexpr auto measure_names =
    std::to_array<std::string_view>({"growth", "rate", "ratio", "baseline_multiple", "value"});

struct CustomRule {
  std::string name;
  Selector match;
  CounterName counter;
  Measure measure = Measure::Growth;
  std::optional<CounterName> per;  // the denominator of a ratio
  RuleTuning tuning;
  std::string next_step;
  bool on_fabric = false;  // the fabric runs it too
};

struct Device;

bool matches_any_port(const Selector& selector, const Device& device);

struct HealthSettings {
  DeviceFilter filter;
  std::vector<Selector> virtual_functions;
  Duration boot_grace = 5min;
  Duration retention = 35 * 24h;
  std::vector<Expectation> expectations;
  std::vector<CustomRule> custom_rules;
  RuleTunings rules;
  std::vector<Override> overrides;
  RoceSettings roce;
  Duration probe_learning = 24h;
  Duration probe_least_rise = 200us;
  double probe_loss_limit = 0.02;

  // Virtual functions come and go with the workload, and ethtool can hang on a busy one. So unless
  // the config names them, their netdevs are not read and they may vanish without an alert.
  bool is_physical(const Device& device) const;
  bool names(const DeviceEntry& entry, const PortInfo& port) const;
};

}  // namespace rdmawatch
