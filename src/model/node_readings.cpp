// What each reading changes in a Node, and the events that it makes.
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "rdmawatch/model/node.hpp"
#include "rdmawatch/model/roles.hpp"

namespace rdmawatch {

void Node::apply(Reading reading) {
  const auto found = devices_.find(reading.device);
  if (found == devices_.end()) return;
  Device& device = found->second;
  const auto& last_success = device.sources[reading.source].last_success;
  if (info_of(reading.source).has(SourceTrait::StaysOffered) &&
      std::holds_alternative<NotOffered>(reading.sample.payload) && last_success &&
      last_success->mono > device.last_registered) {
    reading.sample.payload = Error{"the counters that were there are gone", ENOENT};
  }
  note_source(device, reading);
  const Payload& payload = reading.sample.payload;
  if (const auto* info = std::get_if<DeviceInfo>(&payload)) {
    apply_info(device, *info, reading.at);
  } else if (const auto* statuses = std::get_if<PortStatuses>(&payload)) {
    for (auto& [number, port] : device.ports) {
      const auto status = std::ranges::find(*statuses, number, &PortStatus::number);
      apply_status(device, port, status == statuses->end() ? PortStatus{number} : *status, reading.at);
    }
  } else if (const auto* blocks = std::get_if<CounterBlocks>(&payload)) {
    apply_counters(device, *blocks, reading);
  } else if (const auto* pcie = std::get_if<PcieReading>(&payload)) {
    const auto* before = std::get_if<PcieReading>(&device.sources[reading.source].payload);
    if (before != nullptr && before->links.current && pcie->links.current &&
        before->links.current != pcie->links.current) {
      record(reading.at, EventKind::Inventory, device, std::nullopt,
             fmt::format("PCIe link changed from {} to {}", to_string(*before->links.current),
                         to_string(*pcie->links.current)));
    }
    apply_counters(device, pcie->counters, reading);
  } else if (const auto* links = std::get_if<LinkReading>(&payload)) {
    apply_counters(device, links->counters, reading);
  } else if (const auto* modules = std::get_if<Modules>(&payload)) {
    note_changed_modules(device, *modules, reading.at);
  } else if (const auto* settings = std::get_if<NetworkSettings>(&payload)) {
    note_neighbors(device, *settings, reading.at);
    note_gids(device, *settings, reading.at);
  } else if (const auto* reporters = std::get_if<HealthReporters>(&payload)) {
    note_reporters(device, *reporters, reading.at);
  } else if (reading.source == Source::Workloads && !std::holds_alternative<Error>(payload)) {
    const auto* uses = std::get_if<PortUses>(&payload);
    note_workloads(device, uses != nullptr ? *uses : PortUses(), reading.at);
  } else if (std::holds_alternative<NotOffered>(payload) &&
             (reading.source == Source::Ethtool || reading.source == Source::Link)) {
    apply_counters(device, {}, reading);
  }
  // ethtool's can be large, and the series hold all of it.
  if (reading.source != Source::Ethtool)
    device.sources[reading.source].payload = std::move(reading.sample.payload);
  if (reading.source == Source::State || reading.source == Source::Speed) {
    for (auto& [number, port] : device.ports) update_rate(device, port, reading.at);
  }
}

// The rate file of an Ethernet port is a rough guess, so the netdev's speed takes its place.
void Node::update_rate(const Device& device, Port& port, Instant at) {
  PortStatus& status = port.status;
  const SourceState& source = device.sources[Source::Speed];
  const auto* speeds = device.latest<NetdevSpeeds>(Source::Speed, at.mono);
  const bool of_this_link = speeds != nullptr && source.last_success->mono >= port.links_changed;
  const auto speed_of = [&](const std::string& netdev) {
    return of_this_link && speeds->contains(netdev) ? std::optional(speeds->at(netdev)) : std::nullopt;
  };
  status.netdev_speed = speed_of(port.info.netdev);
  if (status.netdev_speed || port.info.members.empty()) port.member_speed.reset();
  for (const std::string& member : port.info.members)
    port.member_speed = std::max(port.member_speed, speed_of(member));
  port.has_netdev_speed |= status.netdev_speed.has_value();
  const bool may_have_one =
      port.info.link_layer == LinkLayer::Ethernet && !port.info.netdev.empty() && source.offered;
  status.awaits_netdev_speed =
      may_have_one && !status.netdev_speed && (port.has_netdev_speed || !of_this_link);

  const auto rate = status.rate();
  if (!rate) return;
  if (const auto before = std::exchange(port.last_rate, rate);
      before && before != rate && !port.info.is_stand_in()) {
    record(at, EventKind::Link, device, port.info.number,
           fmt::format("rate changed from {} to {}", format_bit_rate(*before), format_bit_rate(*rate)),
           rate < before);
  }
}

void Node::note_changed_modules(Device& device, const Modules& modules, Instant at) {
  for (const Module& module : modules) {
    const auto port = device.ports.find(module.port);
    if (port == device.ports.end() || module.serial.empty()) continue;
    const std::string before = std::exchange(port->second.module_serials[module.netdev], module.serial);
    if (before.empty() || before == module.serial) continue;
    record(
        at, EventKind::Inventory, device, module.port,
        fmt::format("the module of {} changed from serial {} to {}", module.netdev, before, module.serial));
  }
}

void Node::note_neighbors(Device& device, const NetworkSettings& settings, Instant at) {
  for (const PortSettings& port : settings) {
    for (const NetdevSettings& netdev : port.netdevs) {
      if (!netdev.lldp || !netdev.lldp->neighbor || !device.ports.contains(port.port)) continue;
      const std::string heard = netdev.lldp->neighbor->name + " " + netdev.lldp->neighbor->port;
      const std::string before = std::exchange(device.ports.at(port.port).neighbors[netdev.netdev], heard);
      if (!before.empty() && before != heard)
        record(at, EventKind::Inventory, device, port.port,
               fmt::format("the neighbour of {} changed from {} to {}", netdev.netdev, before, heard));
    }
  }
}

void Node::note_gids(Device& device, const NetworkSettings& settings, Instant at) {
  for (const PortSettings& read : settings) {
    const GidEntry* gid = read.job_gid();
    if (gid == nullptr || !device.ports.contains(read.port)) continue;
    Port& port = device.ports.at(read.port);
    const auto before = std::exchange(port.job_gid, *gid);
    if (!before || before->index == gid->index) continue;
    const bool is_back = port.gid_move && port.gid_move->from == gid->index;
    port.gid_move = is_back ? std::nullopt : std::optional(GidMove{at.mono, before->index, gid->index});
    record(at, EventKind::Inventory, device, read.port,
           fmt::format("the routable RoCE v2 GID moved from index {} to {}", before->index, gid->index),
           true);
  }
}

void Node::note_reporters(Device& device, const HealthReporters& reporters, Instant at) {
  const bool failed = std::ranges::any_of(reporters, [&](const HealthReporter& reporter) {
    return reporter.in_error && is_fatal(reporter, family_of_driver(device.entry.driver));
  });
  auto& since = device.incidents.firmware_failed_since;
  since = failed ? std::optional(since.value_or(at.mono)) : std::nullopt;
  for (const HealthReporter& before : std::exchange(device.reporters, reporters)) {
    const auto now = std::ranges::find(reporters, before.name, &HealthReporter::name);
    if (now == reporters.end() || (now->errors <= before.errors && now->recoveries <= before.recoveries))
      continue;
    record(at, EventKind::Driver, device, std::nullopt,
           fmt::format("devlink's reporter {} has counted more; errors: {}, recoveries: {}", now->name,
                       now->errors, now->recoveries),
           true);
    if (now->recoveries > before.recoveries && is_fatal(*now, family_of_driver(device.entry.driver)))
      device.incidents.last_reset = {at, "the firmware recovered from a fatal error"};
  }
}

void Node::note_workloads(const Device& device, const PortUses& uses, Instant at) {
  std::ranges::move(workloads_.take({{device.id}, device.entry.name}, uses, at), std::back_inserter(events_));
}

void Node::note_source(Device& device, const Reading& reading) {
  SourceState& state = device.sources[reading.source];
  const auto say = [&](const std::string& message, bool worrying) {
    record(reading.at, EventKind::Source, device, std::nullopt,
           fmt::format("{}: {}", to_string(reading.source), message), worrying);
  };
  const auto* failure = std::get_if<Error>(&reading.sample.payload);
  if (failure != nullptr && (!state.failure || state.failure->code != failure->code))
    say(failure->message, true);
  if (failure == nullptr && state.failure) say("readable again", false);
  for (const auto& problem : reading.sample.problems) {
    if (std::ranges::find(state.problems, problem) == state.problems.end()) say(problem, true);
  }

  if (const std::string& advice = reading.sample.advice;
      !advice.empty() && advice_given_.insert(advice).second) {
    events_.push_back(
        {.at = reading.at.wall, .kind = EventKind::Source, .message = advice, .worrying = true});
  }

  state.answered = true;
  state.offered = !std::holds_alternative<NotOffered>(reading.sample.payload);
  state.took = reading.took;
  state.due_by = reading.at.mono + shelf_life(reading.interval);
  state.problems = reading.sample.problems;
  state.errors += reading.sample.problems.size() + (failure != nullptr ? 1 : 0);
  state.failure = failure != nullptr ? std::optional(*failure) : std::nullopt;
  state.fresh_until = state.offered ? state.due_by : MonoTime::min();
  if (failure == nullptr && state.offered) state.last_success = reading.at;
}

void Node::apply_info(Device& device, const DeviceInfo& info, Instant at) {
  const bool was_watched = device.watched();
  if (device.info && !info.firmware.empty() && !device.info->firmware.empty() &&
      device.info->firmware != info.firmware) {
    record(at, EventKind::Inventory, device, std::nullopt,
           fmt::format("firmware changed from {} to {}", device.info->firmware, info.firmware));
  }
  DeviceInfo with_roles = info;
  // Older recordings have none.
  assign_roles(device.entry, with_roles);
  if (device.info == with_roles) return;
  device.info = std::move(with_roles);
  std::erase_if(device.ports, [&](const auto& known) {
    if (std::ranges::find(info.ports, known.first, &PortInfo::number) != info.ports.end()) return false;
    departed_[{device.id, known.first}] = known.second.counters.totals();
    return true;
  });
  for (const PortInfo& port_info : device.info->ports) {
    const auto [place, is_new] = device.ports.try_emplace(port_info.number);
    place->second.info = port_info;
    if (is_new) place->second.counters = resume({device.id, port_info.number});
  }
  if (was_watched != device.watched()) index_devices();
  relate_devices();
}

void Node::apply_status(const Device& device, Port& port, const PortStatus& status, Instant at) {
  port.status = status;
  port.drop_unconfirmed = false;
  if (!status.up().has_value()) return;
  const auto say = [&](EventKind kind, std::string message, bool worrying) {
    if (!port.info.is_stand_in()) record(at, kind, device, status.number, std::move(message), worrying);
  };
  if (const auto& before = port.last_known) {
    if (before->up() != status.up() || before->linked() != status.linked()) {
      port.state_since = port.last_change = at.wall;
      say(EventKind::Link, fmt::format("{} (was {})", describe_state(status), describe_state(*before)),
          status.up() == false);
    }
    if (before->linked() == true && status.linked() == false) {
      port.drops.add(at.mono, 1);
      ++port.drop_count;
    }
    if (before->up() == true && status.up() == false) port.last_down = at.wall;
    if (before->linked() == false) port.last_unlinked = at.mono;
    if (before->linked() != status.linked() || before->members != status.members)
      port.links_changed = at.mono;
    for (const BondMember& member : status.members) {
      const auto was = std::ranges::find(before->members, member.netdev, &BondMember::netdev);
      if (member.up == false || (was != before->members.end() && was->up == false))
        port.member_unlinked[member.netdev] = at.mono;
      if (was == before->members.end() || !was->up || !member.up || was->up == member.up) continue;
      say(EventKind::Link, fmt::format("bond member {} is {}", member.netdev, *member.up ? "up" : "down"),
          !*member.up);
    }
  }
  if (status.linked() == false) port.last_unlinked = at.mono;
  port.seen_up |= status.up() == true;
  port.last_known = status;
}

void Node::apply_counters(Device& device, const CounterBlocks& blocks, const Reading& reading) {
  std::map<std::optional<PortNumber>, std::vector<const CounterBlock*>> by_port;
  for (const CounterBlock& block : blocks) by_port[block.port].push_back(&block);

  const auto ingest = [&](CounterSet& counters, Port* port) {
    IngestContext context{reading.source, reading.at, family_of_driver(device.entry.driver)};
    context.last_registered = device.last_registered;
    std::optional<PortNumber> number;
    if (port != nullptr) {
      number = port->info.number;
      context.bonded = !port->info.members.empty();
      context.link_rate = port->status.rate();
      context.last_unlinked = port->last_unlinked;
      context.member_unlinked = port->member_unlinked;
    }
    const IngestOutcome outcome = counters.ingest(by_port[number], context);
    errors_changed_ |= outcome.errors_changed;
    if (port != nullptr && outcome.unseen_drops > 0) {
      port->drop_unconfirmed = true;
      port->last_change = reading.at.wall;
    }
    if (outcome.unseen_drops > 0)
      record(reading.at, EventKind::Link, device, number,
             fmt::format("link drops between two polls: {}", outcome.unseen_drops), true);
    if (outcome.connections_given_up > 0) {
      record(reading.at, EventKind::Transport, device, number,
             fmt::format("connections given up after their last retry: {}; a peer went away, as when a job "
                         "is killed, or the path to it broke",
                         outcome.connections_given_up));
    }
    if (outcome.reset.empty()) return;
    const std::size_t others = outcome.reset.size() - 1;
    record(reading.at, EventKind::Reset, device, number,
           fmt::format("{}{} reset", outcome.reset.front()->name,
                       others == 0
                           ? " was"
                           : fmt::format(" and {} more of the {} were", others, to_string(reading.source))));
  };
  ingest(device.counters, nullptr);
  for (auto& [number, port] : device.ports) ingest(port.counters, &port);
}

}  // namespace rdmawatch
