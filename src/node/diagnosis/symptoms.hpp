#pragma once

#include "../measures.hpp"

namespace rdmawatch {

// What one port's measurements found to be trouble. Each can be put into a clause for the conclusion.

struct ErrorCount {
  std::string_view what;
  std::uint64_t count = 0;
};

struct PacketLoss {
  enum class Seen { AsDiscards, AsSequenceErrors, AsRetransmissions };

  Seen seen;
  double share = 0;
  details::Loss::Kind discarded{};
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

struct Symptoms {
  std::vector<ErrorCount> cable;
  std::optional<ErrorCount> upstream_corruption;
  std::optional<PacketLoss> loss;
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
  bool full = false;
  bool idle = false;
  bool blind = false;

  bool congested() const { return marked || paused_by_network || waiting_to_send; }
  bool slow_receiver() const { return pausing_network || !receiver_stalls.empty(); }
  bool discards_here() const { return loss && loss->seen == PacketLoss::Seen::AsDiscards; }
  bool throughput_fell() const { return throughput && throughput->fell_from; }
};

}  // namespace rdmawatch
