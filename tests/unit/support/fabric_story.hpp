#pragma once

#include "rdmawatch/fabric/sweep_scheduler.hpp"
#include "rdmawatch/service/fabric/engine.hpp"
#include "support/fake_fabric.hpp"
#include "support/story.hpp"

namespace rdmawatch::test {

class Borrowed final : public fabric::Transport {
 public:
  explicit Borrowed(FakeFabric& subnet) : subnet_(subnet) {}
  Status send(const fabric::Query& query, const fabric::Mad& mad, Duration timeout) override {
    return subnet_.send(query, mad, timeout);
  }
  Result<std::optional<fabric::Arrival>> receive(Duration patience) override {
    return subnet_.receive(patience);
  }
  MonoTime now() override { return subnet_.now(); }
  const fabric::OwnPorts& own_ports() const override { return subnet_.own_ports(); }

 private:
  FakeFabric& subnet_;
};

// The fabric daemon on virtual time.
struct FabricStory {
  explicit FabricStory(const std::string& config_text = "", unsigned leaves = 2, unsigned hosts = 2,
                       std::optional<std::string> state_dir = {})
      : config(config_of(config_text)),
        subnet(leaves, hosts),
        store(std::make_shared<Store>(std::move(state_dir))) {
    start();
  }

  void start() {
    const auto open = [this](const fabric::Settings&) {
      return Result<std::unique_ptr<fabric::Transport>>(std::make_unique<Borrowed>(subnet));
    };
    scheduler.emplace(open, config.fabric, fabric::SiteFiles{});
    engine.emplace(config, store, now());
  }

  FabricStory& after(Duration span) {
    for (const MonoTime end = subnet.clock + span; subnet.clock < end;) {
      fabric::SweepResult round = scheduler->round(subnet.clock, look_again);
      const MonoTime due = round.next_due;
      look_again = engine->apply(std::move(round), now());
      if (!look_again) subnet.clock = std::max(subnet.clock, due);
    }
    return *this;
  }

  Instant now() const { return story_start + (subnet.clock - story_start.mono); }
  const fabric::FabricHealth& health() const { return engine->health(); }
  Names alerts() const { return names_of(health().alerts()); }
  std::vector<Event> timeline() {
    engine->state().save(now());
    return *store->events({});
  }
  std::uint64_t& counter(const std::string& node, unsigned port, fabric::Pma which) {
    return subnet[node].ports[port].counters[which];
  }

  Config config;
  FakeFabric subnet;
  std::shared_ptr<Store> store;
  std::optional<fabric::SweepScheduler> scheduler;
  std::optional<FabricEngine> engine;
  bool look_again = false;
};

}  // namespace rdmawatch::test
