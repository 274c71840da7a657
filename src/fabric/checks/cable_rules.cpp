// The rules that hold for any link, run on the subnet's cables.
#include <algorithm>

#include "end_evidence.hpp"
#include "findings.hpp"
#include "rdmawatch/health/link_rules.hpp"
#include "rdmawatch/model/known_counters.hpp"
#include "tuning.hpp"

namespace rdmawatch::fabric {
namespace {

struct CableSide {
  End end;
  const PortTrend& trend;
};

void run_on_side(const FindingCollector& found, LinkRule judge, const CableSide& side,
                 const EndEvidence& port, const UnitAlerts& alerts, JudgementBuilder& judgement) {
  const CheckContext& context = found.context;
  judge({.port = port,
         .alerts = alerts,
         .roce = context.health.roce,
         .now = context.now.wall,
         .watched = context.now.mono - side.trend.first_seen,
         .from_scan = context.from_scan},
        judgement);
}

void note_scan(Finding& finding, const FindingCollector& found, const CableSide& side) {
  if (!found.context.from_scan) return;
  finding.evidence.window = side.trend.span;
  finding.evidence.from_scan = true;
}

class CableJudge {
 public:
  CableJudge(FindingCollector& found, End end, std::map<std::string, Judgements>& judgements)
      : found_(found),
        subnet_(found.subnet),
        end_(end),
        alerts_{found.context.alerts, unit_of(id_of(subnet_, end))},
        judgements_(judgements) {
    for (const auto side : {std::optional(end), subnet_[end].peer}) {
      if (const PortTrend* trend = side ? found.context.trends.find(id_of(subnet_, *side)) : nullptr)
        sides_.push_back({*side, *trend});
    }
  }

  bool run_all() {
    bool faulty = run("link_flapping", judge_flapping);
    // A host's link drops at every reboot.
    if (between_switches()) faulty |= run("link_downed", judge_drops);
    faulty |= run("symbol_errors", judge_symbol_errors);
    faulty |= run("link_errors", judge_link_errors);
    run("discards", judge_packet_loss);
    return faulty;
  }

 private:
  bool is_switch(End end) const { return subnet_[end.node].is_switch(); }
  bool between_switches() const {
    return subnet_[end_].peer && is_switch(end_) && is_switch(*subnet_[end_].peer);
  }

  // A host that boots drops its link more than once. It then starts its own count anew, and the switch's is
  // discounted.
  bool explained_by_a_boot(const CableSide& side, const EndEvidence& port,
                           const RuleSettings& settings) const {
    constexpr double drops_in_a_boot = 4;
    const bool may_have_booted =
        !between_switches() && (sides_.size() == 1 || sides_[1].trend.restarted > port.now - settings.window);
    const auto drops =
        static_cast<double>(port.count({counters::link_downed, counters::retrainings}, settings.window));
    return may_have_booted && is_switch(side.end) && !settings.grade(drops / drops_in_a_boot);
  }

  // A scan gets no later reading, so a drop excuses only a few damaged packets.
  std::uint64_t inexcusable_damage(const CableSide& side, const Rule& rule,
                                   const RuleSettings& settings) const {
    const std::uint64_t damaged = side.trend.damaged_in_training;
    return found_.context.from_scan && rule.id == RuleId::LinkErrors &&
                   settings.grade(static_cast<double>(damaged))
               ? damaged
               : 0;
  }

  // Judges both ends. Returns whether either has a finding.
  bool run(CheckName check, LinkRule judge) {
    const Rule& rule = rule_of(*(*check).rule);
    const RuleSettings settings = found_.settings(check, end_);
    if (!settings.enabled) return false;
    Judgement& whole =
        judgements_[rule.name][alerts_.unit] = {subnet_[end_.node].name, settings.hold, settings.clear_after};
    std::vector<Finding> findings;
    for (const CableSide& side : sides_) {
      const EndEvidence port(found_.context, side.end, side.trend, inexcusable_damage(side, rule, settings));
      if (rule.id == RuleId::PortFlapping && explained_by_a_boot(side, port, settings)) continue;
      JudgementBuilder builder(rule, settings, found_.cable_subject(end_));
      if (!builder.gives_way(port.link, alerts_)) run_on_side(found_, judge, side, port, alerts_, builder);
      Judgement judgement = std::move(builder).finish();
      // A counter that stuck long ago at the other end must not keep an alert up for ever.
      if (!judgement.known && alerts_.tracker.may_rest_on(rule.id, alerts_.unit, subnet_.name_of(side.end)))
        whole.known = false;
      if (judgement.superseded_by) whole.superseded_by = judgement.superseded_by;
      for (Finding& finding : judgement.findings) {
        found_.label(finding, *check, end_);
        finding.counted_at = subnet_.name_of(side.end);
        note_scan(finding, found_, side);
        findings.push_back(std::move(finding));
      }
    }
    if (findings.empty()) return false;

    whole.superseded_by.reset();
    std::ranges::stable_sort(findings, std::greater(),
                             [](const Finding& one) { return std::pair(one.severity, one.evidence.value); });
    if (found_.context.from_scan || settings.hold == Duration::zero())
      alerts_.about_to_fire[rule.id] = findings.front().severity;
    // What both ends count is one fault of the cable, but each end discards for reasons of its own.
    if (rule.id != RuleId::PacketLoss) findings.resize(1);
    for (Finding& finding : findings) found_.keep(std::move(finding));
    return true;
  }

  FindingCollector& found_;
  const Subnet& subnet_;
  End end_;
  UnitAlerts alerts_;
  std::map<std::string, Judgements>& judgements_;
  std::vector<CableSide> sides_;
};

}  // namespace

bool check_link_rules(FindingCollector& found, End end, std::map<std::string, Judgements>& judgements) {
  return CableJudge(found, end, judgements).run_all();
}

void check_custom_rule(FindingCollector& found, const Rule& rule, Judgements& judgements) {
  const Subnet& subnet = found.subnet;
  for (const End end : subnet.linked_ends) {
    const PortTrend* trend = found.context.trends.find(id_of(subnet, end));
    if (trend == nullptr || !matches(rule.custom->match, subnet, end)) continue;
    const std::string& name = subnet[end.node].name;
    const UnitId unit = unit_of(id_of(subnet, end));
    JudgementBuilder builder(rule, node_tuning(rule, found.context.health, name, end.port), {unit, name});
    if (!builder.settings.enabled) continue;
    const CableSide side{end, *trend};
    run_on_side(found, judge_custom_rule, side, EndEvidence(found.context, end, *trend),
                {found.context.alerts, unit}, builder);
    Judgement judgement = std::move(builder).finish();
    for (Finding& finding : std::exchange(judgement.findings, {})) {
      found.label(finding, {custom_check}, end);
      finding.counted_at = subnet.name_of(end);
      note_scan(finding, found, side);
      found.keep(std::move(finding));
    }
    if (!judgement.known) judgements[unit] = std::move(judgement);
  }
}

}  // namespace rdmawatch::fabric
