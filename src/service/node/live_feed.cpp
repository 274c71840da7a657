// Polling, sped up by what the kernel announces.
#include <algorithm>

#include "feed.hpp"
#include "rdmawatch/base/io/log.hpp"
#include "rdmawatch/node/sources/kernel_events.hpp"
#include "rdmawatch/node/sources/kernel_log.hpp"
#include "rdmawatch/node/sources/verbs_events.hpp"
#include "rdmawatch/probe/prober.hpp"
#include "rdmawatch/service/node/live_polling.hpp"

namespace rdmawatch {
namespace {

// The kernel announces some changes before sysfs shows them, so each is looked at again after this.
// Further announcements wait for that look, which bounds the reads that a flapping link can cause.
constexpr Duration settle_time = 250ms;

bool has_netdev(const Device& device, const std::function<bool(const std::string&)>& matches) {
  return std::ranges::any_of(device.ports, [&](const auto& port) {
    const PortInfo& info = port.second.info;
    return !info.netdev.empty() && (matches(info.netdev) || std::ranges::any_of(info.members, matches));
  });
}

class LiveFeed final : public ReadingFeed {
 public:
  explicit LiveFeed(NodeRuntime runtime) : runtime_(std::move(runtime)) {}

  NodeEngine& engine() override { return *runtime_.engine; }
  Instant now() const override { return Instant::now(); }
  bool simulated() const override { return runtime_.simulated; }

  void start(EventLoop& loop) override {
    loop_ = &loop;
    settle_.emplace(loop, [this] { settle(); });
    polling_.emplace(loop, *runtime_.poller, engine(), [this] {
      follow_verbs();
      follow_probes();
    });
    if (simulated()) return;
    subscriptions_ = KernelEvents::subscribe();
    for (const KernelEvents& events : subscriptions_) {
      listeners_.push_back(
          loop.on_readable(events.descriptor(), [this, &events] { on_changes(events.drain()); }));
    }
    follow_kernel_log();
  }

  void reconfigure() override {
    runtime_.poller->reconfigure();
    follow_kernel_log();
    polling_->step();
  }

 private:
  const Node& node() const { return runtime_.engine->health().node(); }

  void on_changes(const Changes& changes) {
    if (changes.devices || changes.anything) {
      if (!std::exchange(relist_, true)) runtime_.poller->list_now();
    }
    for (const Device* device : node().devices()) {
      if (changes.anything ||
          has_netdev(*device, [&](const std::string& netdev) { return changes.netdevs.contains(netdev); }))
        suspect(device->id);
    }
    arm();
  }

  void suspect(const DeviceId& device) {
    if (suspects_.insert(device).second) runtime_.poller->read_now(device, Source::State);
  }

  void arm() {
    if (!relist_ && suspects_.empty()) return;
    if (!std::exchange(settling_, true)) settle_->set(now().mono + settle_time);
    polling_->step();
  }

  void settle() {
    settling_ = false;
    if (std::exchange(relist_, false)) {
      runtime_.poller->list_now();
      // A netdev may have been attached to a port that had none.
      for (const Device* device : node().devices()) {
        if (!has_netdev(*device, [](const std::string&) { return true; }))
          runtime_.poller->read_now(device->id, Source::Inventory);
      }
    }
    for (const DeviceId& device : std::exchange(suspects_, {})) {
      for (const Source source : {Source::State, Source::Speed, Source::Inventory})
        runtime_.poller->read_now(device, source);
    }
    polling_->step();
  }

  void follow_kernel_log() {
    const bool wanted = engine().config().sources.kernel_log && !simulated();
    if (wanted == std::exchange(wants_kernel_log_, wanted)) return;
    log_listener_.reset();
    kernel_log_.reset();
    if (!wanted) return;
    auto opened = KernelLog::open();
    if (!opened) return log::warning("{}", opened.error().message);
    kernel_log_ = std::move(*opened);
    log_listener_ = loop_->on_readable(kernel_log_->descriptor(), [this] {
      for (const Notice& notice : kernel_log_->drain()) attribute(notice);
      polling_->step();
    });
  }

  // A message that names none of our devices is about another NIC, except for a lockup, which names only the
  // driver.
  void attribute(Notice notice) {
    notice.at = now();
    const auto named = [&](const std::string& name) { return mentions(notice.text, name); };
    const bool lockup = notice.text.starts_with("BUG: soft lockup");
    for (const Device* device : node().devices()) {
      const DeviceEntry& entry = device->entry;
      const bool by_address = entry.function != FunctionKind::Sub && named(entry.pci_address);
      if (!by_address && !named(entry.name) && !has_netdev(*device, named) &&
          !(lockup && named(entry.driver)))
        continue;
      notice.device = device->id;
      engine().apply(notice);
      if (lockup) return;
    }
  }

  void follow_verbs() {
    const bool wanted = engine().config().sources.verbs_events && !simulated();
    std::erase_if(verbs_, [&](const auto& held) {
      const Device* device = node().find(held.first);
      return !wanted || device == nullptr || device->entry != held.second.first;
    });
    if (!wanted) return;
    for (const Device* device : node().devices()) {
      if (!device->info || !device->info->kernel_index || verbs_.contains(device->id) ||
          !engine().config().health.is_physical(*device))
        continue;
      const auto report = [this, post = loop_->poster(), id = device->id](const Result<Notice>& outcome) {
        post([this, id, outcome] { on_verbs_event(id, outcome); });
      };
      verbs_[device->id] = {device->entry, std::make_unique<VerbsEvents>(device->entry.name, report)};
    }
  }

  void follow_probes() {
    const Config& config = engine().config();
    // Once started, a prober stays even with nothing to do: only it can release the devices that were opened.
    if (simulated() || (!config.probe.enabled() && !prober_)) return;
    probe::Prober::Job job{config.probe, config.health.roce.dscp};
    for (const Device* device : node().devices()) {
      for (const auto& [number, port] : device->ports) {
        if (config.probe.own_ports && config.health.is_physical(*device) && !port.info.netdev.empty())
          job.own_netdevs.emplace_back(port.info.netdev, port.info.link_layer);
      }
    }
    if (prober_ && prober_->job() == job) return;
    prober_.reset();
    const unsigned own = ++probers_started_;

    prober_.emplace(std::move(job), [this, own, post = loop_->poster()](const ProbeReport& report) {
      post([this, own, report] {
        if (own != probers_started_) return;
        engine().change_health().apply(report, now());
        polling_->step();
      });
    });
  }

  void on_verbs_event(const DeviceId& device, Result<Notice> notice) {
    if (!notice) {
      if (verbs_failures_.insert(notice.error().message).second) log::warning("{}", notice.error().message);
      return;
    }
    notice->device = device;
    notice->at = now();
    engine().apply(*notice);
    suspect(device);
    arm();
  }

  NodeRuntime runtime_;
  EventLoop* loop_ = nullptr;
  std::optional<Timer> settle_;
  std::optional<LivePolling> polling_;
  std::vector<KernelEvents> subscriptions_;
  std::vector<EventLoop::Listener> listeners_;
  std::set<DeviceId> suspects_;
  bool relist_ = false;
  bool settling_ = false;
  bool wants_kernel_log_ = false;
  std::optional<KernelLog> kernel_log_;
  EventLoop::Listener log_listener_;
  std::map<DeviceId, std::pair<DeviceEntry, std::unique_ptr<VerbsEvents>>> verbs_;
  std::set<std::string> verbs_failures_;
  std::optional<probe::Prober> prober_;
  unsigned probers_started_ = 0;  // an earlier one may still report
};

}  // namespace

std::unique_ptr<ReadingFeed> live_feed(NodeRuntime runtime) {
  return std::make_unique<LiveFeed>(std::move(runtime));
}

}  // namespace rdmawatch
