#include "rdmawatch/daemon/poller.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "rdmawatch/health/pauses.hpp"

namespace rdmawatch {
namespace {

constexpr MonoTime at_once = MonoTime::min();
constexpr MonoTime never = MonoTime::max();

// A source may keep its device busy for a quarter of the time; a slower one is read less often.
constexpr int idle_parts_per_busy_part = 4;
constexpr Duration::rep longest_stretch = 8;
constexpr double heavily_paused = 0.1;
constexpr Duration paused_interval = 1s;

std::vector<std::optional<bool>> links_of(const Device& device) {
  std::vector<std::optional<bool>> links;
  for (const auto& [number, port] : device.ports) {
    links.push_back(port.status.linked());
    for (const BondMember& member : port.status.members) links.push_back(member.up);
  }
  return links;
}

std::shared_ptr<const ReadOptions> options_of(const Config& config, bool every_detail) {
  return std::make_shared<ReadOptions>(ReadOptions{config.health.filter, config.extra_ethtool,
                                                   config.intervals[Source::Inventory], every_detail,
                                                   config.sources.optics, config.sources.lldp});
}

}  // namespace

Poller::Poller(Hardware& hardware, Watch& watch, Instant now, bool every_detail)
    : hardware_(hardware),
      watch_(watch),
      options_(options_of(watch.config(), every_detail)),
      origin_(now.mono),
      next_listing_(now.mono + watch.config().intervals[Source::Inventory]) {
  follow_devices();
}

void Poller::reconfigure() {
  options_ = options_of(watch_.config(), options_->every_detail);
  for (auto& [id, device] : devices_) {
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
  next_listing_ = now.mono + watch_.config().intervals[Source::Inventory];
  const auto listing = hardware_.list(options_->filter, now);
  if (!listing && !listing_failed_) {
    watch_.change_monitor().note(
        {.at = now.wall, .message = "cannot list devices: " + listing.error().message, .worrying = true});
  }
  listing_failed_ = !listing;
  if (!listing) return;
  watch_.apply(*listing, now);
  follow_devices();
}

void Poller::follow_devices() {
  const auto& present = watch_.monitor().node().all_devices();
  for (auto polled = devices_.begin(); polled != devices_.end();) {
    const auto device = present.find(polled->first);
    if (device != present.end() && device->second.entry == polled->second.entry) {
      ++polled;
      continue;
    }
    for (const Source source : all_sources)
      schedule({polled->first, source}, polled->second.slots[source], never);
    polled = devices_.erase(polled);
    netdevs_changed_ = true;
  }
  for (const auto& [id, device] : present) {
    const auto [place, is_new] = devices_.try_emplace(id);
    if (!is_new) continue;
    place->second.entry = device.entry;
    // Steps of the golden ratio spread any number of devices evenly.
    place->second.phase = std::fmod(static_cast<double>(devices_seen_++) * std::numbers::phi, 1.0);
    place->second.slots[Source::Inventory].reader = hardware_.open(Source::Inventory);
    read_now(id, Source::Inventory);
  }
}

// A netdev that several RDMA devices share is read for the first of them only.
void Poller::assign_netdevs() {
  std::set<std::string> taken;
  for (const Device* device : watch_.monitor().node().devices()) {
    std::set<std::string> netdevs;
    for (const auto& [number, port] : device->ports) {
      if (!watch_.config().health.is_physical(*device)) continue;
      for (const std::string& netdev : port.info.physical_netdevs()) {
        if (taken.insert(netdev).second) netdevs.insert(netdev);
      }
    }
    if (std::exchange(devices_.at(device->id).netdevs, netdevs) == netdevs) continue;
    for (const Source source : {Source::Speed, Source::Ethtool, Source::Link, Source::Optics, Source::Dcb})
      read_now(device->id, source);
  }
}

void Poller::read_now(const DeviceId& device, Source source) {
  const auto polled = devices_.find(device);
  if (polled == devices_.end() || !polled->second.slots[source].reader) return;
  Slot& slot = polled->second.slots[source];
  slot.again = outstanding_.contains({device, source});
  if (!slot.again) schedule({device, source}, slot, at_once);
}

void Poller::schedule(const SlotKey& key, Slot& slot, MonoTime due) {
  agenda_.erase({std::exchange(slot.due, due), key});
  if (due != never) agenda_.emplace(due, key);
}

MonoTime Poller::next_due() const {
  return agenda_.empty() ? next_listing_ : std::min(next_listing_, agenda_.begin()->first);
}

std::vector<ReadJob> Poller::take_due(Instant now) {
  if (now.mono >= next_listing_) list(now);
  if (std::exchange(netdevs_changed_, false)) assign_netdevs();
  std::vector<ReadJob> jobs;
  while (!agenda_.empty() && agenda_.begin()->first <= now.mono) {
    const SlotKey key = agenda_.begin()->second;
    Polled& device = devices_.at(key.first);
    Slot& slot = device.slots[key.second];
    schedule(key, slot, never);
    outstanding_.insert(key);
    jobs.push_back({key.first,
                    key.second,
                    slot.reader,
                    {device.entry, device.info.value_or(DeviceInfo{}), device.netdevs, options_, now}});
  }
  return jobs;
}

Duration Poller::next_interval(const ReadJob& job, Slot& slot, Duration took) const {
  const Duration configured = watch_.config().intervals[job.source];
  // One slow reading is chance; two are a slow source.
  const Duration cost = std::min(took, std::exchange(slot.last_took, took)) * idle_parts_per_busy_part;
  return configured * std::clamp<Duration::rep>((cost + configured - 1ns) / configured, 1, longest_stretch);
}

void Poller::follow_inventory(const Device& known, Polled& device) {
  netdevs_changed_ |=
      !device.netdevs.empty() ||
      std::ranges::any_of(known.info->ports, [](const PortInfo& port) { return !port.netdev.empty(); });
  device.info = known.info;
  for (const Source source : all_sources) {
    if (source == Source::Inventory) continue;
    Slot& slot = device.slots[source];
    if (!slot.reader || !known.watched()) slot.reader = known.watched() ? hardware_.open(source) : nullptr;
    schedule({known.id, source}, slot, never);
    read_now(known.id, source);
  }
}

void Poller::finish(const ReadJob& job, Sample sample, Duration took, Instant now) {
  const SlotKey key{job.device, job.source};
  outstanding_.erase(key);
  const auto polled = devices_.find(job.device);
  if (polled == devices_.end()) return;
  Polled& device = polled->second;
  Slot& slot = device.slots[job.source];
  if (slot.reader != job.reader) return read_now(job.device, job.source);

  Duration interval = next_interval(job, slot, took);
  const auto* failure = std::get_if<Error>(&sample.payload);
  // A netdev that was renamed is found again by the inventory.
  if (failure != nullptr && failure->code == ENODEV && job.source == Source::Ethtool)
    read_now(job.device, Source::Inventory);
  if (failure != nullptr && failure->code == device_moved) {
    list_now();
  } else {
    watch_.apply(Reading{job.device, job.source, now, took, interval, std::move(sample)});
  }

  const Device& known = watch_.monitor().node().all_devices().at(job.device);
  if (job.source == Source::Inventory && known.sources[Source::Inventory].fresh(now.mono) &&
      known.info != device.info) {
    follow_inventory(known, device);
  }
  if (job.source == Source::State) {
    // The reason for a drop is at its freshest now, and a link that returns may have a new module.
    const auto before = std::exchange(device.links, links_of(known));
    if (!before.empty() && before != device.links) {
      for (const Source source : {Source::Speed, Source::Link, Source::Optics, Source::Dcb})
        reopen(job.device, source);
    }
  }
  if (job.source == Source::Ethtool && latest_paused_share(known) > heavily_paused) {
    interval = std::min(interval, std::max(paused_interval, took * idle_parts_per_busy_part));
  }
  // Reads fall on a fixed grid, so that no delay adds up and rate() sees evenly spaced values.
  const MonoTime grid = origin_ + std::chrono::duration_cast<Duration>(interval * device.phase) - interval;
  schedule(key, slot,
           std::exchange(slot.again, false) ? at_once : grid + ((now.mono - grid) / interval + 1) * interval);
}

void Poller::fail_outstanding(const Error& error, Instant now) {
  for (const auto& [device, source] : outstanding_) {
    watch_.apply(Reading{device, source, now, {}, watch_.config().intervals[source], {error}});
  }
}

void fast_forward(Poller& poller, Watch& watch, Instant start, MonoTime end) {
  for (Instant now = start; now.mono <= end;) {
    for (const ReadJob& job : poller.take_due(now))
      poller.finish(job, job.reader->read(job.request), Duration::zero(), now);
    if (poller.next_due() > now.mono) watch.tick(now);
    now = now + (std::max(now.mono, std::min(poller.next_due(), watch.next_tick())) - now.mono);
  }
}

}  // namespace rdmawatch
