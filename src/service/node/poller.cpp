#include "rdmawatch/service/node/poller.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "rdmawatch/node/pauses.hpp"

namespace rdmawatch {
namespace {

constexpr MonoTime at_once = MonoTime::min();
constexpr MonoTime never = MonoTime::max();

// A source may keep its device busy for a quarter of the time; a slower one is read less often.
constexpr int idle_parts_per_busy_part = 4;
constexpr Duration::rep longest_stretch = 8;
constexpr Duration::rep stretch_while_not_offered = 4;
constexpr double heavily_paused = 0.1;
constexpr Duration paused_interval = 1s;
constexpr Duration second_try = 15s;

// Devices are read in groups of this many, on one wake-up, and the groups are staggered.
constexpr std::size_t devices_per_group = 16;

bool links_changed_at(const Device& device, MonoTime time) {
  return std::ranges::any_of(device.ports,
                             [&](const auto& port) { return port.second.links_changed == time; });
}

std::shared_ptr<const ReadOptions> options_of(const Config& config, bool every_detail) {
  return std::make_shared<ReadOptions>(ReadOptions{config.health.filter,
                                                   config.extra_ethtool,
                                                   config.intervals[Source::Inventory],
                                                   every_detail,
                                                   config.sources.optics,
                                                   config.sources.lldp,
                                                   {},
                                                   config.sources.workloads,
                                                   config.sources.job_folder});
}

}  // namespace

void Poller::PolledDevice::schedule(Source source, MonoTime time) {
  slots[source].due = time;
  due = never;
  for (const Source each : all_sources) due = std::min(due, slots[each].due);
}

ReadRequest& Poller::PolledDevice::change_request() {
  const auto copy = std::make_shared<ReadRequest>(*request);
  request = copy;
  return *copy;
}

Poller::Poller(Hardware& hardware, NodeEngine& engine, Instant now, bool every_detail)
    : hardware_(hardware),
      engine_(engine),
      options_(options_of(engine.config(), every_detail)),
      origin_(now.mono),
      next_listing_(now.mono + engine.config().intervals[Source::Inventory]) {
  follow_devices();
}

void Poller::reconfigure() {
  options_ = options_of(engine_.config(), options_->every_detail);
  for (auto& [id, device] : devices_) {
    device.change_request().options = options_;
    for (const Source source : all_sources) reopen(id, source);
  }
  netdevs_changed_ = true;
  list_now();
}

// A new reader has forgotten its caches and its back-off.
void Poller::reopen(const DeviceId& id, Source source) {
  Slot& slot = devices_.at(id).slots[source];
  if (slot.reader) slot.reader = hardware_.open(source);
  read_now(id, source);
}

void Poller::list(Instant now) {
  next_listing_ = next_on_grid(now.mono, engine_.config().intervals[Source::Inventory], 0);
  const auto listing = hardware_.list(options_->filter, now);
  if (!listing && !listing_failed_) {
    engine_.note(
        {.at = now.wall, .message = "cannot list devices: " + listing.error().message, .worrying = true});
  }
  listing_failed_ = !listing;
  if (!listing) return;
  engine_.apply(listing->admitted, now);
  engine_.note_surroundings(*listing);
  follow_devices();
}

void Poller::follow_devices() {
  const auto& present = engine_.health().node().all_devices();
  netdevs_changed_ |=
      0 < std::erase_if(devices_, [&](const auto& polled) {
        const auto device = present.find(polled.first);
        return device == present.end() || device->second.entry != polled.second.request->entry;
      });
  for (const auto& [id, device] : present) {
    const auto [place, is_new] = devices_.try_emplace(id);
    if (!is_new) continue;
    place->second.request =
        std::make_shared<ReadRequest>(ReadRequest{.entry = device.entry, .options = options_});
    // Steps of the golden ratio spread any number of groups evenly.
    const std::size_t group = (devices_.size() - 1) / devices_per_group;
    place->second.phase = std::fmod(static_cast<double>(group) * std::numbers::phi, 1.0);
    place->second.slots[Source::Inventory].reader = hardware_.open(Source::Inventory);
    read_now(id, Source::Inventory);
  }
}

// A netdev that several RDMA devices share is read for the first of them only.
void Poller::assign_netdevs() {
  std::set<std::string> taken;
  for (const Device* device : engine_.health().node().devices()) {
    std::set<std::string> netdevs;
    const bool physical = engine_.config().health.is_physical(*device);
    for (const auto& [number, port] : device->ports) {
      for (const std::string& netdev : port.info.physical_netdevs()) {
        if (physical && taken.insert(netdev).second) netdevs.insert(netdev);
      }
    }
    PolledDevice& polled = devices_.at(device->id);
    if (polled.request->netdevs == netdevs) continue;
    polled.change_request().netdevs = std::move(netdevs);
    for (const Source source : sources_with(SourceTrait::OfNetdev)) read_now(device->id, source);
  }
}

void Poller::read_now(const DeviceId& device, Source source) {
  const auto polled = devices_.find(device);
  if (polled == devices_.end() || !polled->second.slots[source].reader) return;
  Slot& slot = polled->second.slots[source];
  slot.again = outstanding_.contains({device, source});
  if (!slot.again) polled->second.schedule(source, at_once);
}

MonoTime Poller::next_due() const {
  MonoTime due = next_listing_;
  for (const auto& [id, device] : devices_) due = std::min(due, device.due);
  return due;
}

std::vector<ReadJob> Poller::take_due(Instant now) {
  if (now.mono >= next_listing_) list(now);
  if (std::exchange(netdevs_changed_, false)) assign_netdevs();
  std::vector<ReadJob> jobs;
  for (auto& [id, device] : devices_) {
    if (device.due > now.mono) continue;
    if (jobs.empty()) jobs.reserve(devices_per_group);
    for (const Source source : all_sources) {
      const Slot& slot = device.slots[source];
      if (slot.due > now.mono) continue;
      jobs.push_back(
          {id, source, slot.reader, device.request, now, source == Source::State && slot.due == at_once});
      device.schedule(source, never);
      outstanding_.emplace(id, source);
    }
  }
  return jobs;
}

// Reads fall on a fixed grid, so that no delay adds up and rate() sees evenly spaced values.
MonoTime Poller::next_on_grid(MonoTime now, Duration interval, double phase) const {
  const MonoTime grid = origin_ + std::chrono::duration_cast<Duration>(interval * phase) - interval;
  return grid + ((now - grid) / interval + 1) * interval;
}

Duration Poller::next_interval(const ReadJob& job, Slot& slot, Duration took) const {
  const Duration configured = engine_.config().intervals[job.source];
  // One slow reading is chance; two are a slow source.
  const Duration cost = std::min(took, std::exchange(slot.last_took, took)) * idle_parts_per_busy_part;
  return configured * std::clamp<Duration::rep>((cost + configured - 1ns) / configured, 1, longest_stretch);
}

void Poller::follow_inventory(const Device& known, PolledDevice& device) {
  netdevs_changed_ |=
      !device.request->netdevs.empty() ||
      std::ranges::any_of(known.info->ports, [](const PortInfo& port) { return !port.netdev.empty(); });
  device.change_request().info = *known.info;
  device.inventoried = true;
  for (const Source source : all_sources) {
    if (source == Source::Inventory) continue;
    Slot& slot = device.slots[source];
    if (!slot.reader || !known.watched()) slot.reader = known.watched() ? hardware_.open(source) : nullptr;
    slot.lacked = false;
    device.schedule(source, never);
    read_now(known.id, source);
  }
}

void Poller::finish(const ReadJob& job, Sample sample, Duration took, Instant now) {
  outstanding_.erase({job.device, job.source});
  const auto polled = devices_.find(job.device);
  if (polled == devices_.end()) return;
  PolledDevice& device = polled->second;
  Slot& slot = device.slots[job.source];
  if (slot.reader != job.reader) return read_now(job.device, job.source);

  Duration interval = next_interval(job, slot, took);
  // Not at once, since a driver's files turn up one after the other as it loads. Counters are never put off.
  const bool lacked_before = std::exchange(slot.lacked, std::holds_alternative<NotOffered>(sample.payload));
  if (slot.lacked && lacked_before && !info_of(job.source).has(SourceTrait::StaysOffered))
    interval *= stretch_while_not_offered;
  const auto* failure = std::get_if<Error>(&sample.payload);
  const bool fails_anew =
      failure != nullptr && !engine_.health().node().all_devices().at(job.device).sources[job.source].failure;
  // A netdev that was renamed is found again by the inventory.
  if (failure != nullptr && failure->code == ENODEV && job.source == Source::Ethtool)
    read_now(job.device, Source::Inventory);
  if (failure != nullptr && failure->code == device_moved) {
    list_now();
  } else {
    engine_.apply(Reading{job.device, job.source, now, took, interval, std::move(sample)});
  }

  const Device& known = engine_.health().node().all_devices().at(job.device);
  if (job.source == Source::Inventory && known.sources[Source::Inventory].fresh(now.mono) &&
      (!device.inventoried || known.info != device.request->info)) {
    follow_inventory(known, device);
  }
  // The reason for a drop is at its freshest now, and a link that returns may have a new module.
  if (job.source == Source::State && links_changed_at(known, now.mono)) {
    for (const Source source : sources_with(SourceTrait::ChangesWithLink)) reopen(job.device, source);
  }
  if (job.source == Source::Ethtool && latest_paused_share(known) > heavily_paused) {
    interval = std::min(interval, std::max(paused_interval, took * idle_parts_per_busy_part));
  }
  MonoTime next = next_on_grid(now.mono, interval, device.phase);
  // Else one bad moment would pass for a minute of failure.
  if (fails_anew && !info_of(job.source).has(SourceTrait::FailsWhenEmpty))
    next = std::min(next, now.mono + std::max(second_try, took * idle_parts_per_busy_part));
  device.schedule(job.source, std::exchange(slot.again, false) ? at_once : next);
}

void Poller::fail_outstanding(const Error& error, Instant now) {
  for (const auto& [device, source] : outstanding_) {
    engine_.apply(Reading{device, source, now, {}, engine_.config().intervals[source], {error}});
  }
}

void fast_forward(Poller& poller, NodeEngine& engine, Instant start, MonoTime end) {
  for (Instant now = start; now.mono <= end;) {
    for (const ReadJob& job : poller.take_due(now)) poller.finish(job, job.read(), Duration::zero(), now);
    if (poller.next_due() > now.mono) engine.tick(now);
    now = now + (std::max(now.mono, std::min(poller.next_due(), engine.next_tick())) - now.mono);
  }
}

}  // namespace rdmawatch
