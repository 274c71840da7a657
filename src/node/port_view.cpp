#include "rdmawatch/node/port_view.hpp"

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/known_counters.hpp"
#include "rdmawatch/model/roles.hpp"
#include "rdmawatch/node/pauses.hpp"

namespace rdmawatch {

std::vector<Observed> CounterView::observe(const Counter& counter) const {
  std::vector<Observed> observed;
  for (const auto* entry : counters_.series_of(counter)) {
    const auto& [key, series] = *entry;
    const bool fresh = device.is_current(series, now);
    observed.push_back({key, series, fresh && !series.saturated, fresh});
  }
  return observed;
}

bool CounterView::awaits_first_reading() const {
  return std::ranges::any_of(source_table, [&](const SourceInfo& source) {
    return source.has(SourceTrait::PortCounters) && !device.sources[source.id].answered;
  });
}

PortView::PortView(const Device& owner, const Port& viewed, MonoTime at)
    : CounterView(owner, viewed.counters, at), port(viewed), status(owner.status_of(viewed, at)) {
  link = {.layer = port.info.link_layer,
          .bonded = !port.info.members.empty(),
          .cable_rate = port.member_speed ? port.member_speed : port.last_rate,
          .polled_drops = &port.drops};
  borrows_from_device =
      owner.info && !owner.counters.series().empty() && speaks_for_function(*owner.info, port.info) &&
      (owner.info->ports.size() + owner.info->excluded_ports.size() == 1 || is_switchdev(*owner.info));
  if (status == nullptr) return;
  link.up = status->up();
  link.linked = status->linked();
  link.awaits_subnet_manager = link.layer == LinkLayer::InfiniBand && link.linked == true &&
                               (status->state == LogicalState::Init || status->state == LogicalState::Armed);
}

std::vector<Observed> PortView::observe(const Counter& counter) const {
  auto own = CounterView::observe(counter);
  if (!own.empty() || !borrows_from_device) return own;
  for (const Observed& observed : CounterView(device, device.counters, now).observe(counter)) {
    if (observed.series.source == Source::DriverCounters) own.push_back(observed);
  }
  return own;
}

const PortSettings* PortView::settings() const {
  const auto* ports = device.latest<NetworkSettings>(Source::Dcb, now);
  if (ports == nullptr) return nullptr;
  const auto found = std::ranges::find(*ports, port.info.number, &PortSettings::port);
  return found == ports->end() ? nullptr : &*found;
}

// Where dcbnl does not say, a priority has it if it has ever been paused, or if the driver lists pause
// counters for it but not for all eight, as mlx5 does for those with PFC.
bool PortView::has_flow_control(const std::string& priority) const {
  if (const PortSettings* settings = this->settings();
      settings != nullptr && !settings->netdevs.empty() && settings->netdevs[0].host.pfc) {
    const auto number = parse_unsigned(priority);
    return std::ranges::any_of(settings->netdevs, [&](const NetdevSettings& netdev) {
      const Priorities pfc = netdev.host.pfc.value_or(Priorities{});
      return netdev.link_pause == true || (number ? pfc.has(static_cast<Priority>(*number)) : !pfc.empty());
    });
  }
  const auto applies = [&](const Observed& pause) {
    return priority.empty() || pause.key.detail.empty() || pause.key.detail == priority;
  };
  const auto listed = observe(*counters::pfc_frames_received);
  const std::size_t cables = std::max<std::size_t>(1, port.info.members.size());
  if (listed.size() < 8 * cables && std::ranges::any_of(listed, applies)) return true;
  for (const PauseCounters& pause : pause_counters()) {
    for (const Counter* counter : {pause.frames, pause.time}) {
      if (std::ranges::any_of(observe(*counter),
                              [&](const Observed& seen) { return applies(seen) && seen.series.raw > 0; }))
        return true;
    }
  }
  return false;
}

}  // namespace rdmawatch
