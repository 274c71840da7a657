#pragma once

#include <memory>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/fabric/topology/cables.hpp"
#include "rdmawatch/model/hardware_health.hpp"

namespace rdmawatch::fabric {

// What the physical layer says of ports and switches.

// NVIDIA's code for the forward error correction in use.
enum class FecMode : std::uint16_t { None = 0 };
std::string to_string(FecMode mode);

enum class Medium : std::uint8_t { Unknown, Active, Optical, Copper, Unplugged };
std::string_view to_string(Medium medium);

// Errors before FEC, after it, and after the link has sent again what FEC could not repair.
enum class ErrorStage : std::uint8_t { Raw, Effective, Symbol };
inline constexpr std::array all_stages{ErrorStage::Raw, ErrorStage::Effective, ErrorStage::Symbol};
std::string_view to_string(ErrorStage stage);

struct BitErrors {
  Duration counted_for{};  // since the counters were cleared
  std::uint64_t bits = 0;
  std::array<std::uint64_t, all_stages.size()> errors{};

  std::uint64_t at(ErrorStage stage) const { return errors.at(static_cast<std::size_t>(stage)); }
  double ratio(ErrorStage stage) const;
  // Nothing if the counters were cleared in between.
  std::optional<BitErrors> since(const BitErrors& earlier) const;
};

struct FecBlocks {
  std::optional<std::uint64_t> corrected;  // nothing if it is stuck
  std::optional<std::uint64_t> uncorrectable;
};

struct Retransmissions {
  std::uint64_t codewords = 0;
  std::uint64_t events = 0;
};

// Codewords that had from `fewest` to `most` symbol errors.
struct HistogramBin {
  std::uint8_t fewest = 0;
  std::uint8_t most = 0;
  std::uint64_t codewords = 0;

  std::string label() const;
};

struct Plug {
  Medium medium{};
  Module module;
  bool in_microwatts = false;  // else light is known only in whole dBm
  bool has_sensors = false;

  bool shows_sensors() const {
    return !module.celsius.values.empty() || !module.receive_watts.values.empty();
  }
};

// Nothing if it has no reading.
std::optional<double> weakest_lane(const ModuleSensor& sensor);

struct LinkDown {
  enum class Blame : std::uint8_t { Unknown, ThisEnd, FarEnd };
  enum class Reason : std::uint8_t { None };

  Blame blame{};
  Reason reason{};
  Reason far_reason{};

  bool happened() const { return reason != Reason::None || far_reason != Reason::None; }
};
// "the cable was unplugged"
std::string reason_of(const LinkDown& down);
// The same, with the end to blame. `near` is the port that said it.
std::string describe(const LinkDown& down, const std::string& near, const std::string& far);

struct PortPhy {
  std::optional<FecMode> fec;
  std::optional<BitErrors> errors;
  std::optional<FecBlocks> blocks;
  std::optional<Retransmissions> retransmissions;
  std::vector<HistogramBin> histogram;
  std::optional<Plug> plug;
  std::optional<LinkDown> last_down;
  std::optional<bool> standard_rs_layout;  // of the standard FEC counters
};

struct Fan {
  unsigned number = 0;
  std::optional<unsigned> rpm;
  bool too_slow = false;
  bool too_fast = false;
};

struct SwitchHardware {
  std::vector<Temperature> temperatures;
  std::vector<Fan> fans;
  bool fans_judged = false;
  std::optional<Duration> uptime;
};

// Whether a node's registers can be had, and believed.
struct Standing {
  enum class Kind : std::uint8_t { Readable, NotOffered, OutOfReach, Busy, Silent, KeyRefused, Implausible };

  Kind kind{};
  std::string disagreement{};

  bool readable() const { return kind == Kind::Readable; }
};

struct PhyReadings {
  std::map<PortId, std::shared_ptr<const PortPhy>> ports;
  std::map<Guid, SwitchHardware> switches;
  std::map<Guid, Standing> nodes;
  bool identity_only = false;

  // Null if it was not read.
  const PortPhy* find(PortId port) const;
  Serials serials() const;
};

// The switch-internal links of aggregation nodes have no cable.
bool has_cable(const Subnet& subnet, End end);

// With `every_kind`, also the nodes that lack the registers or are outside this port's partitions.
std::vector<Unchecked> gaps_in(const PhyReadings& readings, const Subnet& subnet, bool every_kind);

}  // namespace rdmawatch::fabric
