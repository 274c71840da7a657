#include "symptoms.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmawatch {

std::string Paused::amount(double of) const {
  return timed ? format_percent(of) + " of the time" : format_quantity(of) + " frames a second";
}

std::string Paused::where() const {
  return value == 0 || priority.empty() ? "" : " on priority " + priority;
}

std::string clause(const ErrorCount& symptom) {
  return fmt::format("{} {}", symptom.count, symptom.what);
}

std::string clause(const PacketLoss& symptom) {
  if (symptom.seen == PacketLoss::Seen::AsStalls) return clause(symptom.stalls);
  const std::string share = format_percent(symptom.share);
  if (symptom.seen == PacketLoss::Seen::AsDiscards)
    return fmt::format("this port drops {} of its {} packets", share, to_string(symptom.discarded));
  return share + (symptom.seen == PacketLoss::Seen::AsSequenceErrors
                      ? " of the packets arrive out of sequence"
                      : " of the packets sent need a retransmission");
}

std::string clause(const Paused& symptom) {
  return (symptom.by_this_host ? "this host pauses the network " : "the network pauses this port ") +
         symptom.amount(symptom.value) + symptom.where();
}

std::string clause(const EcnMarks& symptom) {
  return format_percent(symptom.share) + " of the packets carry an ECN mark";
}

std::string clause(const TransmitWait& symptom) {
  return fmt::format("packets wait {:.0f} times as long as usual to be sent", symptom.times_usual);
}

std::string clause(const UnevenBond& symptom) {
  return fmt::format("{} carries {} of the bond's traffic", symptom.member, format_percent(symptom.share));
}

std::string clause(const Throughput& symptom) {
  return format_bit_rate(symptom.carried) +
         (symptom.link ? " on a " + format_bit_rate(*symptom.link) + " link" : "") +
         (symptom.fell_from ? ", down from " + format_bit_rate(*symptom.fell_from) : "");
}

std::string clause(const Latency& symptom) {
  return fmt::format("the round trip to {} is {}, usually {}", symptom.peer, format_latency(*symptom.median),
                     format_latency(*symptom.usual));
}

}  // namespace rdmawatch
