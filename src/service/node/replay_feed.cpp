#include <algorithm>

#include "feed.hpp"
#include "rdmawatch/base/io/log.hpp"
#include "rdmawatch/node/sources/recording.hpp"

namespace rdmawatch {
namespace {

// Plays a recording at its own pace. At the end time stands still, so that its last moment can be studied.
class ReplayFeed final : public ReadingFeed {
 public:
  ReplayFeed(const Config& config, RecordingReader reader, const Listing& devices,
             std::optional<RecordEntry> first)
      : reader_(std::move(reader)),
        next_(std::move(first)),
        engine_(config, {.name = reader_.header().host, .booted = start_.mono - 24h}, {},
                std::make_shared<Store>(std::nullopt), start_) {
    play({0s, devices});
  }

  NodeEngine& engine() override { return engine_; }
  Instant now() const override { return end_.value_or(start_ + (Instant::now().mono - start_.mono)); }
  bool simulated() const override { return true; }
  void reconfigure() override { step(); }

  void start(EventLoop& loop) override {
    timer_.emplace(loop, [this] { step(); });
    timer_->set(start_.mono);
  }

 private:
  void step() {
    const Instant present = now();
    while (next_ && start_.mono + next_->after <= present.mono) {
      play(std::move(*next_));
      auto following = reader_.next();
      if (!following) log::error("{}", following.error().message);
      next_ = following ? std::move(*following) : std::nullopt;
    }
    if (next_) {
      engine_.tick(present);
      timer_->set(std::min(start_.mono + next_->after, engine_.next_tick()));
      return;
    }
    if (!end_) log::info("the recording has ended; its last moment stays on show");
    end_ = present;
    engine_.evaluate(present);
  }

  void play(RecordEntry entry) {
    played_ = std::max(played_, entry.after);
    const Instant at = start_ + played_;
    const DeviceFilter& filter = engine_.config().health.filter;
    if (auto* listing = std::get_if<Listing>(&entry.content)) {
      std::erase_if(*listing, [&](const DeviceEntry& device) { return !filter.may_admit(device); });
      return engine_.apply(*listing, at);
    }
    auto& reading = std::get<RecordedReading>(entry.content);
    for (const auto& [id, device] : engine_.health().node().all_devices()) {
      if (device.entry.name != reading.device) continue;
      if (auto* info = std::get_if<DeviceInfo>(&reading.sample.payload)) {
        std::erase_if(info->ports, [&, &listed = device.entry](const PortInfo& port) {
          return !filter.admits(listed, port);
        });
      }
      if (auto* blocks = std::get_if<CounterBlocks>(&reading.sample.payload)) {
        for (CounterBlock& block : *blocks) drop_unwanted_statistics(block, device.entry);
      }
      return engine_.apply(
          Reading{id, reading.source, at, reading.took, reading.interval, std::move(reading.sample)});
    }
  }

  void drop_unwanted_statistics(CounterBlock& block, const DeviceEntry& device) const {
    if (block.origin != Origin::Ethtool) return;
    std::erase_if(block.counters, [&](const RawCounter& counter) {
      return !is_wanted_statistic(counter.name, device, engine_.config().extra_ethtool);
    });
  }

  const Instant start_ = Instant::now();
  RecordingReader reader_;
  std::optional<RecordEntry> next_;
  NodeEngine engine_;
  Duration played_{};
  std::optional<Instant> end_;
  std::optional<Timer> timer_;
};

}  // namespace

Result<std::unique_ptr<ReadingFeed>> replay_feed(const Config& config, const std::string& path) {
  auto reader = RecordingReader::open(path);
  if (!reader) return reader.error();
  const auto first = reader->next();
  if (!first) return first.error();
  const Listing* devices = *first ? std::get_if<Listing>(&(*first)->content) : nullptr;
  if (devices == nullptr) return Error{path + ": the recording does not begin with a list of devices"};
  auto second = reader->next();
  if (!second) return second.error();
  return std::unique_ptr<ReadingFeed>(
      std::make_unique<ReplayFeed>(config, std::move(*reader), *devices, std::move(*second)));
}

}  // namespace rdmawatch
