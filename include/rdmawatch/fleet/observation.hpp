#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/health/settings.hpp"

namespace rdmawatch::fleet {

// A node, card, switch or cable, in Prometheus's labels. What is not known or does not apply is empty.
struct Place {
  std::string node;
  std::string device;
  std::string port;
  std::string switch_name;
  std::string switch_port;
  std::string far_switch;  // of a cable between switches
  std::string far_port;
  std::string serial;

  // The same for every sighting of one thing, whatever else is known of it.
  std::string key() const;
  // "gpu07 mlx5_4/1" and "leaf4/8"; the second may be empty.
  std::pair<std::string, std::string> ends() const;
  bool touches(const std::string& name) const {
    return !name.empty() && (switch_name == name || far_switch == name);
  }
};
// "gpu07 mlx5_4/1 <-> leaf4/8 (serial MT2312FT01234)"
std::string describe(const Place& place);

// Of several at one place, the first explains the others.
enum class Cause {
  SwitchDown,
  DeviceMissing,
  DriverFault,
  DeviceReset,
  NoSubnetManager,
  LinkDown,
  NodeSilent,
  PauseStorm,
  LinkErrors,
  LinkDegraded,
  CardFault,
  PacketLoss,
  ProbesFailAtCard,
  ProbesFailAtLeaf,
  ProbesFailAboveLeaves,
  Subnet,
  OddOneOut,
  ConnectionsGivenUp,
  Other
};
std::string_view to_string(Cause cause);

// What an observation means for the job.
enum class Weight {
  Breaks,    // enough to end it
  Harms,     // a fault, which a job may survive
  Hints,     // no fault was measured, but something is odd
  Possible,  // a fault that its traffic may not have met
  Symptom,
  Note
};
std::string_view to_string(Weight weight);

struct Observation {
  Cause cause = Cause::Other;
  Weight weight = Weight::Note;
  Place place;
  std::string what;  // follows the place in a sentence: "was down for 8s from 02:12:51"
  WallTime time;     // the best guess
  // It began between these.
  WallTime earliest;
  WallTime latest;
  Severity severity = Severity::Info;  // of an alert
  std::string rule{};

  bool is_network_fault() const { return weight <= Weight::Harms && cause != Cause::NodeSilent; }
};
std::string describe(const Observation& observation);

// One cause, and what it explains.
struct Suspect {
  Observation lead;
  std::vector<Observation> also{};
  unsigned earlier_drops = 0;  // in the week before
};
// Likeliest first. Symptoms and notes lead none.
std::vector<Suspect> find_suspects(const std::vector<Observation>& observations, WallTime now);
// The nodes that it concerns, in natural order.
std::vector<std::string> nodes_of(const Suspect& suspect);
std::string_view next_step_for(const Observation& observation);

}  // namespace rdmawatch::fleet
