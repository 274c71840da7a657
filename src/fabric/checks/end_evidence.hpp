#pragma once

#include "rdmawatch/fabric/checks/checks.hpp"
#include "rdmawatch/model/port_evidence.hpp"

namespace rdmawatch::fabric {

// One end of a cable, as the link rules see it. Its series are made from the port's trend when they are asked
// for.
class EndEvidence final : public PortEvidence {
 public:
  // `damage_in_training` is added to the receive errors.
  EndEvidence(const CheckContext& context, End end, const PortTrend& trend,
              std::uint64_t damage_in_training = 0);

  std::vector<Observed> observe(const Counter& counter) const override;
  Growth growth_since(const Series& series, MonoTime start) const override;

 private:
  const CheckContext& context_;
  const PortTrend& trend_;
  std::uint64_t damage_in_training_;
  mutable CounterSet::SeriesMap series_;
};

}  // namespace rdmawatch::fabric
