#pragma once

#include <string>
#include <variant>
#include <vector>

#include "rdmawatch/health/rules.hpp"
#include "rdmawatch/model/counter_set.hpp"
#include "rdmawatch/model/hardware_health.hpp"
#include "rdmawatch/model/workload.hpp"

namespace rdmawatch {

// Which part of a port a finding is about. Empty fields do not apply.
struct Part {
  std::string member;  // of a bond
  std::string priority;
  std::string direction;  // "received" or "sent"
  std::string peer;       // of a probe
  std::string check;      // of the fabric or the audit
  auto operator<=>(const Part&) const = default;
};

struct Subject {
  UnitId unit;
  std::string device;  // its name: one of this node's devices, or a node of the subnet
  std::string netdev;
  Part part;
  bool is_cable = false;  // the port stands for the cable that begins there
};

// The number that a finding rests on.
struct Evidence {
  Measure measure = Measure::State;
  double value = 1;
  std::optional<double> limit;  // for the finding's severity
  Duration window{};
  bool from_scan = false;  // the window is the time between a scan's two readings
  bool operator==(const Evidence&) const = default;
};

// How long evidence that is not stored would keep an alert up by itself.
struct EvidenceExpiry {
  Severity severity = Severity::Info;
  WallTime until;
};

// What a rule counts beside its measure. A port and a cable may put it into different words.
namespace details {

struct Flapping {
  std::uint64_t drops = 0;
  std::uint64_t retrainings = 0;
};

struct Dropped {};

struct SymbolErrors {
  std::uint64_t count = 0;
  bool at_least = false;        // the counter is stuck
  std::optional<BitRate> rate;  // nothing: it was assumed
  std::uint64_t damaged_packets = 0;
};

struct LinkErrors {
  std::uint64_t damaged_packets = 0;
  std::uint64_t grave = 0;  // link integrity and buffer overrun errors
};

struct Loss {
  enum class Kind { Outbound, Inbound, OutOfSequence };

  Kind kind;
  Growth lost;
  Growth packets;
  bool lossless = false;
};

// Of discards.
std::string_view to_string(Loss::Kind kind);

struct LinkMode {
  std::optional<BitRate> rate;
  std::optional<unsigned> lanes;
};
// "400 Gb/s (4X)"
std::string to_string(const LinkMode& mode);

struct SlowLink {
  LinkMode actual;
  LinkMode wanted;
  bool by_config = false;
  unsigned like_ports = 0;  // that run as wanted; with neither, it has run so before
};

struct BondShort {
  unsigned up = 0;
  unsigned wanted = 0;
  std::vector<std::string> down;
};

struct SlowPcie {
  PcieLink actual;
  PcieLink wanted;
  bool by_config = false;
  unsigned like_ports = 0;
};

struct UntrainedPcie {
  PcieLink actual;
  PcieLink attainable;
  std::string above;  // the PCIe switch whose link it is; empty for the card's own
};

struct PcieBelowPort {
  PcieLink actual;
  PcieLink card;
  BitRate port_rate;
};

struct Custom {
  CounterName counter;
  std::optional<CounterName> per;
  Duration span{};
};

}  // namespace details

// Particulars that no other rule, daemon or diagnosis needs are plain words. Nothing reads or edits those.
using Details =
    std::variant<std::string, details::Flapping, details::Dropped, details::SymbolErrors, details::LinkErrors,
                 details::Loss, details::SlowLink, details::BondShort, details::SlowPcie,
                 details::UntrainedPcie, details::PcieBelowPort, details::Custom>;

// What a rule, the audit or a check of the fabric sees at one moment.
struct Finding {
  Severity severity = Severity::Info;
  std::string rule;  // empty if it never becomes an alert by itself
  Subject subject;
  std::vector<std::string> peers;  // the far end; a bond has several
  std::string counted_at;          // which end of a cable
  Evidence evidence;
  Details details;
  std::string next_step;
  std::optional<EvidenceExpiry> expiry;
  std::vector<Workload> workloads;  // that use the port
  bool may_drain = true;            // if the rule table says so, too
  std::vector<Finding> also;        // lesser ones that this stands for

  Finding& on(Part part, std::string netdev = "") {
    subject.part = std::move(part);
    subject.netdev = std::move(netdev);
    return *this;
  }
};

// The finding in sentences.
std::string describe(const Finding& finding);

}  // namespace rdmawatch
