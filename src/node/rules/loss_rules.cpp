// Rules on packets that did not arrive.
#include <algorithm>
#include <set>

#include "../measures.hpp"
#include "rules.hpp"

namespace rdmawatch {
namespace {

// Only discards on a lossless port are sure to be a fault, so only they may page.
std::optional<Severity> grade_loss(const Share& share, bool may_page, RuleSettings settings) {
  if (!may_page) settings.critical.reset();
  return share.grade(settings);
}

void packet_loss(RuleRun& run) {
  run.each_link([&](const PortView& view, JudgementBuilder& current) {
    using namespace counters;
    const RuleSettings& settings = current.settings;
    const Counters losses{transmit_discards, receive_discards, priority_discards, phy_receive_discards,
                          out_of_sequence};
    if (!current.tracked && view.growth(losses, settings.window).value_or(Growth{}).count == 0) return;
    current.unknown_if_blind(view, losses);
    current.unknown_if_blind(view, {receive_packets, transmit_packets});
    std::set<std::string> told;
    auto dropped = discards(view, run.context.settings.roce, settings.window);
    // The most exact account first: one with a priority, then the port's.
    std::ranges::reverse(dropped);
    for (const auto& [share, what, lossless, part, netdev] : dropped) {
      share.events.complete ? current.measured(part) : current.unknown();
      const auto severity = grade_loss(share, lossless, settings);
      if (!severity || (!told.insert(part.direction).second && netdev.empty())) continue;
      current.raise(
          {*severity,
           fmt::format("This {}port dropped {} packets in the last {}: {}.", lossless ? "lossless " : "",
                       what, format_age(share.events.span), share.describe(settings)),
           what == "outbound" ? "Packets waited too long to be sent: look for a stalled receiver or a full "
                                "switch port beyond this link."
                              : "Check that the switch obeys this host's pauses, that the buffer suits the "
                                "cable's length, and the PCIe link.",
           part, netdev});
    }
    const auto sequence = sequence_errors(view, settings.window);
    // Packets dropped here leave gaps in the sequence too.
    if (!sequence || told.contains("received")) return;
    sequence->events.complete ? current.measured({}) : current.unknown();
    if (const auto severity = grade_loss(*sequence, false, settings)) {
      current.raise(
          {*severity,
           fmt::format(
               "Packets arrived out of sequence in the last {}: {}. They were lost or reordered on the way.",
               format_age(sequence->events.span), sequence->describe(settings)),
           "Look for discards and CRC errors on the switches along the path; 'rdmawatch diagnose' narrows it "
           "down."});
    }
  });
}

void retransmitting(RuleRun& run) {
  run.each_link([](const PortView& view, JudgementBuilder& current) {
    const RuleSettings& settings = current.settings;
    const auto resent = retransmits(view, settings.window);
    if (!resent || !resent->events.complete) current.unknown();
    if (const auto severity = resent ? resent->grade(settings) : std::nullopt) {
      current.raise(
          {*severity,
           fmt::format("Retransmissions in the last {}: {}.", format_age(resent->events.span),
                       resent->describe(settings)),
           "What this port sends is being lost: look for discards on the switches and at the receivers."});
    }
  });
}

}  // namespace

std::vector<Rule> loss_rules() {
  return {
      {"RdmaPacketLoss", {.warning = 1e-5, .critical = 1e-5, .min_count = 100}, packet_loss},
      {"RdmaRetransmits", {.warning = 1e-3, .min_count = 100}, retransmitting},
  };
}

}  // namespace rdmawatch
