// Rules on a card's way through the PCIe tree.
#include <algorithm>

#include "../measures.hpp"
#include "rules.hpp"

namespace rdmawatch {
namespace {

// A card's functions share its link, and the cards under a switch share the links above it. The first speaks
// for all.
class SharedParts {
 public:
  bool is_first_with(const std::string& part) { return part.empty() || told_.insert(part).second; }

 private:
  std::set<std::string> told_;
};

void pcie_degraded(RuleRun& run) {
  SharedParts links;
  run.each_device([&](const CounterView& view, JudgementBuilder& judgement) {
    const auto* pcie = view.device.latest<PcieReading>(Source::Pcie, view.now);
    if (pcie == nullptr || !pcie->links.current) return judgement.unknown();
    const auto shortfall = pcie_shortfall(run.context, view.device);
    if (!shortfall) return;
    const auto* untrained = std::get_if<details::UntrainedPcie>(&*shortfall);
    const bool above = untrained != nullptr && !untrained->above.empty();
    if (view.device.carries_rdma() &&
        !links.is_first_with(above ? untrained->above : pci_slot(view.device.entry.pci_address)))
      return;
    judgement.raise_at(1, *shortfall,
                       fmt::format("{} {}", above ? pcie_remedy(*shortfall) : run.rule.next_step,
                                   how_to_accept(run.context, view.device.entry)));
    judgement.drain_only_if(is_proven(*shortfall));
  });
}

struct AerCounts {
  std::uint64_t correctable = 0;
  std::uint64_t uncorrectable = 0;
};

// By the bridge's address; the card's own are under none.
std::map<std::string, AerCounts> aer_counts(const CounterView& view, Duration window) {
  using namespace counters;
  std::map<std::string, AerCounts> counts;
  for (const Counter* counter :
       {pcie_correctable, pcie_nonfatal, pcie_fatal, bridge_correctable, bridge_nonfatal, bridge_fatal}) {
    for (const Observed& errors : view.observe(*counter)) {
      if (!errors.fresh) continue;
      AerCounts& at = counts[errors.key.detail];
      (counter == pcie_correctable || counter == bridge_correctable ? at.correctable : at.uncorrectable) +=
          view.growth(errors.series, window).count;
    }
  }
  return counts;
}

void pcie_errors(RuleRun& run) {
  SharedParts bridges;
  run.each_device([&](const CounterView& view, JudgementBuilder& judgement) {
    const RuleSettings& settings = judgement.settings;
    const auto lost = view.growth(
        {counters::pcie_nonfatal, counters::pcie_fatal, counters::bridge_nonfatal, counters::bridge_fatal},
        settings.window);
    if (!lost || !lost->complete) judgement.unknown();
    std::optional<Severity> worst;
    std::pair<std::string, AerCounts> where;
    for (const auto& [bridge, counts] : aer_counts(view, settings.window)) {
      const auto severity = std::max(settings.grade(static_cast<double>(counts.correctable)),
                                     counts.uncorrectable > 0 ? settings.mildest_fault() : std::nullopt);
      if (severity && bridges.is_first_with(bridge) && severity > worst) {
        worst = severity;
        where = {bridge, counts};
      }
    }
    if (!worst) return;
    const auto& [bridge, counts] = where;
    judgement.raise(*worst, static_cast<double>(counts.correctable),
                    fmt::format("PCIe errors{} in the last {}: {} uncorrectable, {} correctable.",
                                bridge.empty() ? "" : " at the bridge " + bridge + " above the card",
                                format_duration(settings.window), counts.uncorrectable, counts.correctable));
  });
}

}  // namespace

NodeRules pcie_rules() {
  return {{RuleId::PcieDegraded, pcie_degraded}, {RuleId::PcieErrors, pcie_errors}};
}

}  // namespace rdmawatch
