#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <string_view>
#include "rdmawatch/model/device.hpp"

namespace rdmawatch {

struct PcieLink {
  double gigatransfers = 0;  // a second, on each lane
  unsigned lanes = 0;

  // What the link carries in each direction after line encoding, before packet overhead.
  BitRate capacity() const;
  bool operator==(const PcieLink&) const = default;
};
// "32 GT/s x16"
std::string to_string(PcieLink link);

struct PcieLinks {
  std::optional<PcieLink> current;
  std::optional<PcieLink> card;  // the most that each end can do
  std::optional<PcieLink> slot;

  // What the two ends should have agreed on.
  std::optional<PcieLink> attainable() const;
};

// A link further up, between a PCIe switch and what is above it. `links.card` is the switch's end.
struct PcieHop {
  std::string address;  // of the switch's upstream port
  PcieLinks links;
};

// A GPU under the same PCIe switch as the card.
struct GpuPath {
  std::string address;
  // The switch ports between the two whose ACS sends requests up to the CPU. Nothing: only root can read
  // that.
  std::optional<std::vector<std::string>> redirecting;
};

// One of devlink's, such as "fw_fatal".
struct HealthReporter {
  std::string name;
  bool in_error = false;
  std::uint64_t errors = 0;
  std::uint64_t recoveries = 0;
};

// Whether its errors stop the card. mlx5's "fw" only collects the firmware's complaints, and never recovers.
bool is_fatal(const HealthReporter& reporter, std::string_view family);

// A device's own limits for one quantity.
struct Limits {
  std::optional<double> high_alarm;
  std::optional<double> low_alarm;
  std::optional<double> high_warning;
  std::optional<double> low_warning;
};

struct Temperature {
  std::string sensor;
  double celsius = 0;
  Limits limits;
};

struct NetdevLink {
  PortNumber port{};
  std::string netdev;
  std::string fec;          // "rs", "baser", ...; empty when unknown
  std::string down_reason;  // empty when up or unknown
};

// One quantity that a module monitors: a single value, or one for each lane.
struct ModuleSensor {
  std::map<unsigned, double> values;
  Limits limits;
};

// A transceiver, or the plug of a cable.
struct Module {
  PortNumber port{};
  std::string netdev;
  std::string standard;
  std::string vendor;
  std::string part;
  std::string serial;
  ModuleSensor celsius;
  ModuleSensor supply_volts;
  ModuleSensor receive_watts;
  ModuleSensor transmit_watts;
  ModuleSensor bias_amperes;
};

// Queue pairs, completion queues and the like, by the kernel's names for them.
using ResourceCounts = std::map<std::string, std::uint64_t>;

}  // namespace rdmawatch
