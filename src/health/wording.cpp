// The only place where findings become sentences.
#include <fmt/format.h>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/base/units.hpp"
#include "rdmawatch/health/finding.hpp"
#include "rdmawatch/health/measures.hpp"

namespace rdmawatch {
namespace {

std::string runs_slower(std::string_view what, const std::string& actual, const std::string& wanted,
                        bool by_config, unsigned like_ports) {
  if (like_ports > 0)
    return fmt::format("The {} runs at {}, but that of {} like ports at {}.", what, actual, like_ports,
                       wanted);
  return by_config ? fmt::format("The {} runs at {}, but {} is expected.", what, actual, wanted)
                   : fmt::format("The {} runs at {}; it has run at {}.", what, actual, wanted);
}

// Words the details of one finding.
struct Statement {
  std::string operator()(const std::string& words) const { return words; }

  std::string operator()(const details::Flapping& seen) const {
    if (of_cable) return drops_or_retrainings();
    std::vector<std::string> what;
    if (seen.drops > 0) what.push_back("dropped " + format_times(seen.drops));
    if (seen.retrainings > 0) what.push_back("retrained " + format_times(seen.retrainings));
    return fmt::format("The link {} in the last {}.", join(what, " and "), window());
  }

  std::string operator()(const details::Dropped& /*seen*/) const {
    if (of_cable) return drops_or_retrainings();
    return fmt::format("The link dropped {} in the last {}, and is up again.", format_times(counted()),
                       window());
  }

  std::string operator()(const details::SymbolErrors& seen) const {
    const std::string damage = fmt::format("{} packets arrived damaged", seen.damaged_packets);
    if (of_cable) {
      return fmt::format("{}{} symbol error{} at {} in {}, a bit error ratio of {:.1e}{}.",
                         seen.at_least ? "at least " : "", seen.count, seen.count == 1 ? "" : "s",
                         finding.counted_at, window(), evidence.value,
                         seen.damaged_packets > 0 ? "; " + damage : "");
    }
    return fmt::format("{}{} symbol errors in {}: a bit error ratio of {:.1e} at {}{}.{}",
                       seen.at_least ? "At least " : "", seen.count, window(), evidence.value,
                       seen.rate ? "" : "an assumed ", format_bit_rate(seen.rate.value_or(fastest_link)),
                       seen.damaged_packets > 0 ? " " + damage + "." : "");
  }

  std::string operator()(const details::LinkErrors& seen) const {
    std::vector<std::string> what;
    if (seen.damaged_packets > 0) what.push_back(fmt::format("{} damaged packets", seen.damaged_packets));
    if (seen.grave > 0) what.push_back(fmt::format("{} link integrity or buffer overrun errors", seen.grave));
    return fmt::format("{} counted {} in {}{}.", of_cable ? finding.counted_at : "The port",
                       what.empty() ? "no errors" : join(what, " and "), of_cable ? "" : "the last ",
                       window());
  }

  std::string operator()(const details::Loss& seen) const {
    if (of_cable) {
      return fmt::format(
          "{} dropped {} {} packets ({}) in {}.", finding.counted_at, seen.lost.count, to_string(seen.kind),
          seen.packets.count > 0 ? format_percent(evidence.value) : "of an unknown number", window());
    }
    const std::string share = describe(Share{seen.lost, seen.packets}, evidence.value);
    if (seen.kind == details::Loss::Kind::OutOfSequence) {
      return fmt::format(
          "Packets arrived out of sequence in the last {}: {}. They were lost or reordered on the way.",
          format_age(seen.lost.span), share);
    }
    return fmt::format("This {}port dropped {} packets in the last {}: {}.", seen.lossless ? "lossless " : "",
                       to_string(seen.kind), format_age(seen.lost.span), share);
  }

  std::string operator()(const details::SlowLink& seen) const {
    return runs_slower("link", to_string(seen.actual), to_string(seen.wanted), seen.by_config,
                       seen.like_ports);
  }

  std::string operator()(const details::BondShort& seen) const {
    return fmt::format("Only {} of the bond's {} members {} up{}{}.", seen.up, seen.wanted,
                       seen.up == 1 ? "is" : "are",
                       seen.down.empty() ? "" : "; down: ", join(seen.down, ", "));
  }

  std::string operator()(const details::SlowPcie& seen) const {
    return runs_slower("PCIe link", to_string(seen.actual), to_string(seen.wanted), seen.by_config,
                       seen.like_ports);
  }

  std::string operator()(const details::UntrainedPcie& seen) const {
    return fmt::format(
        "The PCIe link{} runs at {} and carries at most {}, though both of its ends can do {}.",
        seen.above.empty() ? "" : " above the card's PCIe switch " + seen.above, to_string(seen.actual),
        format_bit_rate(seen.actual.capacity()), to_string(seen.attainable));
  }

  std::string operator()(const details::PcieBelowPort& seen) const {
    return fmt::format("The PCIe link ({}) carries at most {}, less than the port's {}; the card can do {}.",
                       to_string(seen.actual), format_bit_rate(seen.actual.capacity()),
                       format_bit_rate(seen.port_rate), to_string(seen.card));
  }

  std::string operator()(const details::Custom& seen) const {
    const std::string place =
        finding.counted_at.empty() ? "" : fmt::format(" at {} (rule {})", finding.counted_at, finding.rule);
    return fmt::format("{}{} {}; the {} threshold is {:g}.", to_string(seen.counter), place, measured(seen),
                       to_string(finding.severity), evidence.limit.value_or(0));
  }

  std::string measured(const details::Custom& seen) const {
    const double value = evidence.value;
    if (evidence.measure == Measure::Value) return fmt::format("is {:g}", value);
    const std::string during = "in the last " + (evidence.from_scan ? window() : format_age(seen.span));
    if (evidence.measure == Measure::Growth) return fmt::format("grew by {:g} {}", value, during);
    if (evidence.measure == Measure::Rate) return fmt::format("grew by {:.3g} a second {}", value, during);
    if (seen.per) return fmt::format("was {:.3g} times {} {}", value, to_string(*seen.per), during);
    return fmt::format("grew at {:.3g} times its usual rate {}", value, during);
  }

  std::uint64_t counted() const { return static_cast<std::uint64_t>(evidence.value); }

  std::string drops_or_retrainings() const {
    return fmt::format("the link dropped or retrained {} in {}.", format_times(counted()), window());
  }

  std::string window() const {
    return evidence.from_scan ? format_latency(evidence.window) : format_duration(evidence.window);
  }

  const Finding& finding;
  const Evidence& evidence = finding.evidence;
  bool of_cable = finding.subject.is_cable;
};

}  // namespace

std::string details::to_string(const LinkMode& mode) {
  if (!mode.rate) return fmt::format("{}X", mode.lanes.value_or(0));
  return format_bit_rate(*mode.rate) + (mode.lanes ? fmt::format(" ({}X)", *mode.lanes) : "");
}

std::string describe(const Finding& finding) {
  const Subject& subject = finding.subject;
  std::string text = std::visit(Statement{finding}, finding.details);
  for (const Finding& other : finding.also)
    text += (subject.is_cable ? " Also: " : " ") + std::visit(Statement{other}, other.details);
  if (subject.is_cable) {
    return fmt::format("{} <-> {}: {}", unit_name(subject.device, subject.unit.port),
                       finding.peers.empty() ? "an unknown node" : finding.peers.front(), text);
  }
  if (!finding.peers.empty()) text += fmt::format(" Cabled to {}.", join(finding.peers, " and "));
  std::vector<std::string> users;
  users.reserve(finding.workloads.size());
  for (const Workload& workload : finding.workloads) users.push_back(to_string(workload));
  return users.empty() ? text : fmt::format("{} Used by {}.", text, join_some(users));
}

}  // namespace rdmawatch
