#pragma once

#include "rdmawatch/fabric/checks/fabric_health.hpp"
#include "rdmawatch/service/engine.hpp"

namespace rdmawatch {

// Hands each sweep to the subnet's health, and decides when to judge.
class FabricEngine final : public Engine {
 public:
  FabricEngine(Config settings, std::shared_ptr<Store> store, Instant now);

  // Returns whether what it saw calls for a new discovery.
  bool apply(fabric::SweepResult result, Instant now);

  bool ready() const override { return health_.ready(); }
  Verdict verdict(Instant now) const override { return health_.verdict(now.mono); }
  Result<std::vector<NamedUnit>> units_named(const std::string& which) const override {
    return health_.units_named(which);
  }
  std::set<UnitId> units_related_to(const std::vector<NamedUnit>& units) const override {
    return health_.units_related_to(units);
  }
  std::vector<LinkEndReport> report_on_links(const std::vector<NamedUnit>& units,
                                             Instant now) const override {
    return health_.report_on_links(units, now);
  }
  Result<Acknowledgement> acknowledge(const std::string& which, Instant now,
                                      const Signature& signature) override;
  std::vector<Alert> clear(const std::vector<NamedUnit>& units, Instant now,
                           const Signature& signature) override;
  WorkPlan& work() override { return health_.work(); }
  void evaluate(Instant now) override;
  void reconfigure(Config settings) override;

  const fabric::FabricHealth& health() const { return health_; }

  // Called when what was rendered from the health is out of date.
  std::function<void()> on_change = [] {};

 private:
  void restore(StoredState past, Instant now) override;
  void describe_state(StoreUpdate& update, Instant now) const override;
  void set_store_failure(std::optional<Error> failure) override;
  std::string subject_of(const Event& event) const override;

  fabric::FabricHealth health_;
  bool changed_ = false;
};

}  // namespace rdmawatch
