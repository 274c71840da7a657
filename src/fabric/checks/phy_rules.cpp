// Bit errors and modules at both ends of each cable, and the switches' own sensors.
#include <algorithm>

#include "cable_advice.hpp"
#include "findings.hpp"
#include "rdmawatch/fabric/checks/signal_limits.hpp"
#include "rdmawatch/health/judgement_builder.hpp"
#include "rdmawatch/health/own_limits.hpp"
#include "tuning.hpp"

namespace rdmawatch::fabric {
namespace {

struct SignalVerdict {
  bool known = true;
  std::optional<Severity> severity{};
  BitErrors counted{};
};

// The shortest time decides that holds enough errors to be over the limit, or enough bits to show that it is
// not.
SignalVerdict weigh(const std::vector<BitErrors>& spans, ErrorStage stage, const RuleSettings& limits) {
  double lowest = 1;
  for (const Severity severity : all_severities)
    lowest = std::min(lowest, limits.threshold(severity).value_or(1));
  for (const BitErrors& span : spans) {
    if (static_cast<double>(span.at(stage)) >= std::max(limits.min_count, 1.0))
      return {true, limits.grade(span.ratio(stage)), span};
    if (static_cast<double>(span.bits) * lowest >= limits.min_count) return {};
  }
  // With fewer errors, this is about the most that the true count can be.
  const auto at_most = [&](const BitErrors& span) { return 3 + 2 * static_cast<double>(span.at(stage)); };
  return {.known = std::ranges::any_of(spans, [&](const BitErrors& span) {
            return at_most(span) <= static_cast<double>(span.bits) * lowest;
          })};
}

// The config's limits are for raw errors, as on a node. The node's default is none, though it is in a printed
// config.
RuleSettings limits_for(RuleSettings tuned, ErrorStage stage, std::optional<double> published) {
  if (stage != ErrorStage::Raw) tuned.info = tuned.critical = std::nullopt;
  if (tuned.warning &&
      (stage != ErrorStage::Raw || tuned.warning == rule_of(RuleId::SignalDegraded).defaults.warning))
    tuned.warning = published;
  return tuned;
}

class PhyJudge {
 public:
  PhyJudge(FindingCollector& found, std::map<std::string, Judgements>& judgements)
      : found_(found),
        context_(found.context),
        subnet_(found.subnet),
        readings_(context_.phy->latest()),
        judgements_(judgements),
        alerting_(context_.alerts.tracked_units()) {
    for (const Finding& finding : found.so_far()) {
      for (const Precedence& other : rule_of(RuleId::SignalDegraded).gives_way_to) {
        if (finding.rule == rule_of(other.rule).name && finding.severity > Severity::Info)
          graver_[finding.subject.unit] = other.rule;
      }
    }
  }

  void judge_cable(End cable) {
    std::vector<End> sides{cable};
    if (subnet_[cable].peer) sides.push_back(*subnet_[cable].peer);
    judge("signal_degraded", cable, sides, &PhyJudge::judge_signal);
    judge("optics", cable, sides, &PhyJudge::judge_module);
  }

  void judge_switch(End end) {
    const auto hardware = readings_.switches.find(subnet_[end.node].guid);
    std::vector<std::string> faults;
    if (hardware != readings_.switches.end()) faults = faults_of(hardware->second);
    if (!faults.empty())
      found_.on_port("switch_hardware", end, subnet_[end.node].name + ": " + join(faults, " "));
    const bool known = hardware != readings_.switches.end() && !hardware->second.temperatures.empty() &&
                       (hardware->second.fans_judged || hardware->second.fans.empty());
    if (known) return;
    const Rule& rule = rule_of(RuleId::FabricSwitchHardware);
    if (Judgement* judgement =
            judgement_on(rule, node_tuning(rule, context_.health, subnet_[end.node].name), end))
      judgement->known = false;
  }

 private:
  // Returns whether it could tell.
  using JudgeSide = bool (PhyJudge::*)(End side, const PortPhy& phy, const RuleSettings& tuned,
                                       std::vector<Finding>& into) const;

  static std::vector<std::string> faults_of(const SwitchHardware& hardware) {
    std::vector<std::string> faults;
    for (const Fan& fan : hardware.fans) {
      if (fan.too_slow || fan.too_fast)
        faults.push_back(fmt::format("Fan {} is too {}{}.", fan.number, fan.too_slow ? "slow" : "fast",
                                     fan.rpm ? fmt::format(", at {} rpm", *fan.rpm) : ""));
    }
    for (const Temperature& reading : hardware.temperatures) {
      if (const Breach breach = breach_of(reading.celsius, reading.limits); breach.level > 0)
        faults.push_back(describe("The sensor " + reading.sensor, reading.celsius, breach, 1, "°C"));
    }
    return faults;
  }

  // Null unless the unit has an alert, to which alone it can matter.
  Judgement* judgement_on(const Rule& rule, const RuleSettings& tuned, End end) {
    if (alerting_.empty() || !tuned.enabled) return nullptr;
    const UnitId unit = unit_of(id_of(subnet_, end));
    if (!alerting_.contains(unit)) return nullptr;
    return &judgements_[rule.name]
                .try_emplace(unit, Judgement{subnet_[end.node].name, tuned.hold, tuned.clear_after})
                .first->second;
  }

  void judge(CheckName check, End cable, const std::vector<End>& sides, JudgeSide judge_side) {
    const RuleSettings tuned = found_.settings(check, cable);
    if (!tuned.enabled) return;
    const Rule& rule = rule_of(*(*check).rule);
    Judgement* judgement = judgement_on(rule, tuned, cable);
    std::vector<Finding> findings;
    for (const End side : sides) {
      const PortPhy* phy = readings_.find(id_of(subnet_, side));
      const std::size_t before = findings.size();
      const bool known = phy != nullptr && (this->*judge_side)(side, *phy, tuned, findings);
      if (!known && judgement != nullptr &&
          context_.alerts.may_rest_on(rule.id, unit_of(id_of(subnet_, cable)), subnet_.name_of(side)))
        judgement->known = false;
      for (Finding& finding : std::span(findings).subspan(before)) {
        finding.counted_at = subnet_.name_of(side);
        finding.next_step = advice_for(subnet_, readings_, side);
      }
    }
    if (findings.empty() && judgement == nullptr) return;
    const Subject subject = found_.cable_subject(cable);
    // A scan has one finding for each cable anyway, and this one brings the advice.
    if (const auto graver = graver_.find(subject.unit);
        graver != graver_.end() && rule.id == RuleId::SignalDegraded && !context_.from_scan) {
      if (judgement != nullptr) judgement->superseded_by = graver->second;
      return;
    }
    if (findings.empty()) return;
    Finding worst = std::ranges::max(findings, {}, [](const Finding& one) {
      return std::pair(one.severity, one.evidence.value / one.evidence.limit.value_or(1));
    });
    worst.rule = rule.name;
    worst.subject = subject;
    found_.label(worst, *check, cable);
    found_.keep(std::move(worst));
  }

  bool judge_signal(End side, const PortPhy& phy, const RuleSettings& tuned,
                    std::vector<Finding>& into) const {
    if (!phy.errors) return false;
    const std::vector<BitErrors> spans =
        context_.from_scan ? std::vector{*phy.errors} : context_.phy->growth_of(id_of(subnet_, side));
    bool known = true;
    for (const ErrorStage stage : all_stages) {
      const RuleSettings limits = limits_for(tuned, stage, warning_ratio(subnet_, side, phy, stage));
      const SignalVerdict verdict = weigh(spans, stage, limits);
      known &= verdict.known;
      if (!verdict.severity) continue;
      const double ratio = verdict.counted.ratio(stage);
      const double limit = *limits.threshold(*verdict.severity);
      into.push_back(
          {.severity = *verdict.severity,
           .evidence = {Measure::Share, ratio, limit, verdict.counted.counted_for},
           .details = fmt::format(
               "the {} bit error ratio at {} is {:.1e} over the last {}, and the limit is {:.1e}.{}",
               to_string(stage), subnet_.name_of(side), ratio, format_age(verdict.counted.counted_for), limit,
               phy.plug && !phy.plug->module.serial.empty() ? " " + identify(phy.plug->module) : "")});
    }
    return known;
  }

  bool judge_module(End side, const PortPhy& phy, const RuleSettings& tuned,
                    std::vector<Finding>& into) const {
    if (!phy.plug) return false;
    const ModuleBreach worst = worst_breach(phy.plug->module, true);
    if (const auto severity = tuned.grade(worst.level)) {
      into.push_back(
          {.severity = *severity,
           .evidence = {Measure::Level, worst.level, tuned.threshold(*severity)},
           .details = fmt::format("the module at {} is outside its own limits. {} {}", subnet_.name_of(side),
                                  worst.message, identify(phy.plug->module))});
    }
    return phy.plug->has_sensors == phy.plug->shows_sensors();
  }

  FindingCollector& found_;
  const CheckContext& context_;
  const Subnet& subnet_;
  const PhyReadings& readings_;
  std::map<std::string, Judgements>& judgements_;
  std::set<UnitId> alerting_;

  std::map<UnitId, RuleId> graver_;
};

}  // namespace

void check_phy(FindingCollector& found, std::map<std::string, Judgements>& judgements) {
  PhyJudge judge(found, judgements);
  for (const End end : found.subnet.linked_ends) {
    if (found.subnet.first_end(end) == end) judge.judge_cable(end);
  }
  for (const End end : found.subnet.addressed) {
    if (found.subnet[end.node].is_switch()) judge.judge_switch(end);
  }
}

}  // namespace rdmawatch::fabric
