#pragma once

#include "../measures.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

// What one port's measurements found to be trouble. Each can be put into a clause for the conclusion.

struct ErrorCount {
  std::string what;
  std::uint64_t count = 0;
};

struct PacketLoss {
  enum class Seen { AsDiscards, AsSequenceErrors, AsRetransmissions, AsStalls };

  Seen seen;
  double share = 0;
  details::Loss::Kind discarded{};
  ErrorCount stalls{};
};

struct Paused {
  bool by_this_host = false;
  bool timed = false;  // `value` is a share of the time, else frames a second
  double value = 0;
  std::string priority;

  std::string amount(double of) const;
  std::string where() const;
};

struct EcnMarks {
  double share = 0;
};

struct TransmitWait {
  double times_usual = 0;
};

struct UnevenBond {
  std::string member;
  double share = 0;
};

struct Throughput {
  BitRate carried;
  std::optional<BitRate> link;
  std::optional<BitRate> fell_from;
};

std::string clause(const ErrorCount& symptom);
std::string clause(const PacketLoss& symptom);
std::string clause(const Paused& symptom);
std::string clause(const EcnMarks& symptom);
std::string clause(const TransmitWait& symptom);
std::string clause(const UnevenBond& symptom);
std::string clause(const Throughput& symptom);
std::string clause(const Latency& symptom);

// Those of the symptoms that are there, in words.
template <typename... Found>
std::string clauses(const Found&... found) {
  std::vector<std::string> parts;
  const auto add = [&](const auto& some) {
    if constexpr (requires { some.has_value(); }) {
      if (some) parts.push_back(clause(*some));
    } else {
      for (const auto& one : some) parts.push_back(clause(one));
    }
  };
  (add(found), ...);
  return join(parts, "; ");
}

struct Symptoms {
  std::vector<ErrorCount> cable;
  std::optional<ErrorCount> upstream_corruption;
  std::vector<ErrorCount> old_errors;                          // counted before the window
  std::map<std::string, std::vector<ErrorCount>> below_limit;  // by step
  std::optional<PacketLoss> loss;
  std::uint64_t lost_packets = 0;
  std::optional<ErrorCount> given_up;
  std::optional<ErrorCount> unanswered;
  std::optional<ErrorCount> failed_requests;
  std::optional<ErrorCount> refused_for_partition;
  std::vector<Finding> audit_warnings;
  std::optional<Paused> paused_by_network;
  std::optional<Paused> pausing_network;
  std::optional<EcnMarks> marked;
  std::optional<TransmitWait> waiting_to_send;
  std::vector<ErrorCount> receiver_stalls;
  std::optional<ErrorCount> peer_without_buffers;
  std::optional<ErrorCount> ignored_notifications;
  bool ecn_silent = false;  // it could be measured, and neither marks nor notifications came
  std::optional<Details> link_shortfall;
  std::optional<Details> pcie_shortfall;
  std::vector<Latency> slow_paths;
  std::optional<UnevenBond> uneven_bond;
  std::optional<Throughput> throughput;
  bool has_gaps = false;  // in a long window, so an old error may lie within it
  bool full = false;
  bool idle = false;
  bool blind = false;
  bool stuck = false;  // a counter of the cable's errors is at its maximum

  bool congested() const { return marked || paused_by_network || waiting_to_send; }
  bool slow_receiver() const { return pausing_network || !receiver_stalls.empty(); }
  bool has_traces(const std::string& step) const { return below_limit.contains(step); }
  bool discards_here() const { return loss && loss->seen == PacketLoss::Seen::AsDiscards; }
  bool throughput_fell() const { return throughput && throughput->fell_from; }
};

}  // namespace rdmawatch
