#pragma once

#include <functional>

#include "rdmawatch/health/judgement_builder.hpp"

namespace rdmawatch {

// The rules that hold for any link. A node runs them on its ports, and the fabric on each end of each cable.

struct LinkContext {
  const PortEvidence& port;
  const UnitAlerts& alerts;
  const RoceSettings& roce;
  WallTime now;
  Duration watched{};                  // since this daemon first saw the port; earlier drops are in no window
  Duration settled = Duration::max();  // since links stopped bouncing in a boot
  bool from_scan = false;              // only two readings, between which any error is a fault
  std::function<std::optional<double>(const SeriesKey&)> usual_rate{};
};

using LinkRule = void (*)(const LinkContext& link, JudgementBuilder& judgement);

void judge_flapping(const LinkContext& link, JudgementBuilder& judgement);
void judge_drops(const LinkContext& link, JudgementBuilder& judgement);
void judge_symbol_errors(const LinkContext& link, JudgementBuilder& judgement);
void judge_link_errors(const LinkContext& link, JudgementBuilder& judgement);
void judge_packet_loss(const LinkContext& link, JudgementBuilder& judgement);
// The judgement's rule must be a custom one.
void judge_custom_rule(const LinkContext& link, JudgementBuilder& judgement);

// Not a link's, but the same in both daemons.
void judge_store(const std::optional<Error>& failure, JudgementBuilder& judgement);

}  // namespace rdmawatch
