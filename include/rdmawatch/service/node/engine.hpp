#pragma once

#include "rdmawatch/service/engine.hpp"
#include "rdmawatch/service/node/baseline_schedule.hpp"

namespace rdmawatch {

// Hands this node's readings to its health, and decides when to judge them.
class NodeEngine final : public Engine {
 public:
  NodeEngine(Config settings, const HostInfo& host, const Listing& devices, std::shared_ptr<Store> store,
             Instant now);

  void apply(const Listing& listing, Instant at);
  void note_surroundings(const DeviceList& listing) { health_->note_surroundings(listing); }
  void apply(Reading reading);
  void apply(const Notice& notice);

  bool ready() const override { return judged_when_ready_; }
  Verdict verdict(Instant now) const override { return judge_node(*health_, now); }
  Result<std::vector<NamedUnit>> units_named(const std::string& which) const override;
  std::set<UnitId> units_related_to(const std::vector<NamedUnit>& units) const override;
  std::vector<LinkEndReport> report_on_links(const std::vector<NamedUnit>& units, Instant now) const override;
  Result<Acknowledgement> acknowledge(const std::string& which, Instant now,
                                      const Signature& signature) override;
  std::vector<Alert> clear(const std::vector<NamedUnit>& units, Instant now,
                           const Signature& signature) override;
  WorkPlan& work() override { return health_->work(); }
  void evaluate(Instant now) override;
  void reconfigure(Config settings) override;
  void close(Instant now) override;

  // Sees everything that is applied, before it is.
  struct Observer {
    std::function<void(const Listing&, Instant)> listing;
    std::function<void(const Reading&)> reading;
  };
  void observe(Observer observer) { observer_ = std::move(observer); }

  const NodeHealth& health() const { return *health_; }
  NodeHealth& change_health() {
    judge_soon();
    return *health_;
  }

 private:
  void restore(StoredState past, Instant now) override;
  void describe_state(StoreUpdate& update, Instant now) const override;
  void set_store_failure(std::optional<Error> failure) override {
    change_health().set_store_failure(std::move(failure));
  }

  void settle_origin(Instant now);
  void collect_events();

  std::unique_ptr<NodeHealth> health_;
  BaselineSchedule baselines_;
  Observer observer_;
  Listing devices_;
  // What was restored while no GUID could yet show whether it is this machine's.
  std::optional<RememberedState> unproven_;

  bool judged_when_ready_ = false;
};

}  // namespace rdmawatch
