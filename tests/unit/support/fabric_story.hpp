#pragma once

#include "rdmawatch/fabric/checks/fabric_health.hpp"
#include "rdmawatch/fabric/sweep_scheduler.hpp"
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

 private:
  FakeFabric& subnet_;
};

// The fabric daemon on virtual time.
struct FabricStory {
  explicit FabricStory(const std::string& config_text = "", unsigned leaves = 2, unsigned hosts = 2)
      : subnet(leaves, hosts), health({}, config_of(config_text).health, story_start) {}

  Instant now() const { return story_start + (subnet.clock - story_start.mono); }

  FabricStory& after(Duration span) {
    for (const MonoTime end = subnet.clock + span; subnet.clock < end;) {
      fabric::SweepResult round = scheduler.round(subnet.clock, look_again);
      const MonoTime due = round.next_due;
      const bool has_news = round.counters || round.failure;
      look_again = health.apply(std::move(round), now());
      if (has_news) health.evaluate(now());
      if (!look_again) subnet.clock = std::max(subnet.clock, due);
    }
    return *this;
  }
  Names alerts() const { return names_of(health.alerts()); }
  std::uint64_t& counter(const std::string& node, unsigned port, fabric::Pma which) {
    return subnet[node].ports[port].counters[which];
  }

  FakeFabric subnet;
  fabric::SweepScheduler scheduler{
      [this](const fabric::Settings&) {
        return Result<std::unique_ptr<fabric::Transport>>(std::make_unique<Borrowed>(subnet));
      },
      {},
      {}};
  fabric::FabricHealth health;
  bool look_again = false;
};

}  // namespace rdmawatch::test
