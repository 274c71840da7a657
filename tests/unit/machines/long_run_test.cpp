// Plays seeded episodes on every simulated machine, and counts the answers that are wrong.
#include "long_run.hpp"

#include <fmt/format.h>

#include <iostream>
#include <regex>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/diagnosis.hpp"
#include "support/catch.hpp"
#include "support/story.hpp"

namespace rdmawatch::test {
namespace {

using Remarks = std::vector<std::string>;

struct Tally {
  std::size_t events = 0;
  std::size_t faults = 0;
  Duration played{};
  std::map<std::string, std::size_t> kinds;
  Remarks false_pages, false_tickets, missed_faults, wrong_causes;
};

struct Planting {
  const PlantedFault* fault;
  std::string port;
  Duration at{};
  std::set<std::string> blamed;  // the devices that the alert may name
};

std::vector<std::string> numbered(const std::string& prefix, int count, const Remarks& suffixes = {""}) {
  std::vector<std::string> names;
  for (int index = 0; index < count; ++index) {
    for (const std::string& suffix : suffixes) names.push_back(fmt::format("{}{}{}", prefix, index, suffix));
  }
  return names;
}

const std::vector<Machine>& all_machines() {
  static const std::vector<Machine> all{
      {"ndr-node", machines::ndr_node, numbered("mlx5_", 8), "mlx5_9"},
      {"b300", machines::b300, numbered("mlx5_", 8, {"/3", "/6", "/9", "/12"})},
      {"xdr-node", machines::xdr_node, numbered("mlx5_", 8)},
      {"socket-direct", machines::socket_direct, {"mlx5_0"}},
      {"cloud-guest", machines::cloud_guest, numbered("mlx5_ib", 8), "mlx5_an0"},
      {"efa-guest", machines::efa_guest, {"rdmap16s0", "rdmap32s0", "rdmap48s0", "rdmap64s0"}},
  };
  return all;
}

void add_happenings(Episode& episode, std::size_t count, bool after_fault, Tally& tally) {
  std::vector<Happening> fitting = happenings();
  std::erase_if(fitting, [&](const Happening& one) {
    return !one.fits(episode) || (after_fault && !one.keeps_faults);
  });
  for (; count > 0; --count, ++tally.events) {
    const Happening& happening = episode.one_of(fitting);
    episode.scenario.past += episode.between(20s, 3min);
    episode.happened[episode.scenario.past] = happening.name;
    happening.write(episode);
    ++tally.kinds[happening.name];
  }
}

Planting choose_fault(Episode& episode) {
  Planting planting{.port = episode.one_of(episode.machine.rails)};
  do {
    planting.fault = &episode.one_of(planted_faults());
  } while (!planting.fault->fits(episode.healthy, planting.port));
  const SimulatedDevice& hit = episode.healthy.device(planting.port);
  planting.blamed = {hit.entry.name, hit.entry.pci_address};
  for (const SimulatedDevice& other : episode.healthy.devices) {
    if (planting.fault->name.starts_with("PCIe switch") && !other.pcie_above.empty() &&
        other.pcie_above[0].address == hit.pcie_above[0].address)
      planting.blamed.insert(other.entry.name);
  }
  return planting;
}

// With one cable there is no like port.
bool can_show_on_sight(const Machine& machine, const PlantedFault& fault) {
  return fault.shows_on_sight && !(machine.rails.size() == 1 && fault.name == "lanes lost");
}

Planting write_episode(Episode& episode, Tally& tally) {
  Planting planting = choose_fault(episode);
  if (!can_show_on_sight(episode.machine, *planting.fault) || episode.chance(0.7)) {
    episode.scenario.past = 1min;
    add_happenings(episode, 20, false, tally);
    // Past the grace of a boot, in which a drop or a reset is no fault.
    episode.scenario.past += episode.between(5min, 6min);
  }
  planting.at = episode.scenario.past;
  planting.fault->write(episode, planting.port);
  add_happenings(episode, episode.chance(0.5) ? 1 : 0, true, tally);
  episode.scenario.past += planting.fault->within;
  ++tally.faults;
  ++tally.kinds["fault: " + planting.fault->name];
  return planting;
}

// A fault may first raise a milder alert about the same thing.
bool tells_of(const Planting& planting, const Event& event, const std::string& rule) {
  const bool precursor = planting.fault->name == "flapping" && rule == "RdmaLinkDowned";
  const bool same_port = !event.unit.port || planting.fault->name == "ACS switched on" ||
                         planting.port.find('/') == std::string::npos ||
                         unit_name(event.device, event.unit.port) == planting.port;
  return (rule == planting.fault->rule || precursor) && planting.blamed.contains(event.device) && same_port;
}

void count_false_alerts(const NodeRuntime& runtime, const Episode& episode, const Planting& planting,
                        const std::string& where, Tally& tally) {
  static const std::regex raised(R"((firing|changed): (\w+).* \((warning|critical)\):.*)");
  const WallTime began = story_start.wall - episode.scenario.past;
  runtime.engine->state().save(story_start);
  const auto events = runtime.store->events({.kind = EventKind::Alert, .limit = 20'000});
  for (const Event& event : *events) {
    std::smatch parts;
    if (!std::regex_match(event.message, parts, raised)) continue;
    const bool page = parts[3] == "critical";
    if (event.at + 1s >= began + planting.at && tells_of(planting, event, parts[2]) &&
        (!page || planting.fault->severity == "critical"))
      continue;
    const auto& [when, what] = *std::prev(episode.happened.upper_bound(event.at + 1s - began));
    (page ? tally.false_pages : tally.false_tickets)
        .push_back(fmt::format("{}: {} after the {} at {}, {} {}", where, format_age(event.at - began - when),
                               what, format_age(when), event.device, event.message));
  }
}

void judge_fault(const NodeHealth& health, const Planting& planting, const std::string& where, Tally& tally) {
  const PlantedFault& fault = *planting.fault;
  std::vector<Alert> alerts = health.alerts();
  std::erase_if(alerts, [&](const Alert& alert) {
    return alert.key.rule != fault.rule || to_string(alert.severity) != fault.severity ||
           !planting.blamed.contains(alert.device);
  });
  if (alerts.empty()) return tally.missed_faults.push_back(where);
  if (alerts.size() > 1)
    (fault.severity == "critical" ? tally.false_pages : tally.false_tickets)
        .push_back(where + ": several alerts");
  const Selector port{.name = alerts[0].device, .port = alerts[0].key.unit.port};
  std::set<std::string> causes;
  for (const Diagnosis& diagnosis : diagnose(health, port, 5min, story_start))
    causes.emplace(diagnosis.conclusion.cause);
  if (causes != std::set{fault.cause})
    tally.wrong_causes.push_back(where + ": " + join({causes.begin(), causes.end()}, ", "));
}

void play_episode(const Machine& machine, std::uint32_t seed, Tally& tally) {
  Episode episode(machine, seed);
  const Planting planting = write_episode(episode, tally);
  const std::string where = fmt::format("{}, seed {} ({} on {} after {})", machine.name, seed,
                                        planting.fault->name, planting.port, format_age(planting.at));
  const NodeRuntime runtime = simulate_node(Config{}, episode.scenario, story_start, Seed{seed});
  count_false_alerts(runtime, episode, planting, where, tally);
  judge_fault(runtime.engine->health(), planting, where, tally);
  tally.played += episode.scenario.past;
}

Tally play_until(std::size_t events) {
  Tally tally;
  for (std::uint32_t seed = Catch::rngSeed(); tally.events < events; ++seed)
    play_episode(all_machines()[seed % all_machines().size()], seed, tally);
  return tally;
}

void check_targets(const Tally& tally) {
  const auto at_most = [](const Remarks& remarks, std::size_t limit) {
    INFO(join(remarks, "\n"));
    CHECK(remarks.size() <= limit);
  };
  at_most(tally.false_pages, 0);
  at_most(tally.missed_faults, 0);
  at_most(tally.false_tickets, tally.events / 1000);
  at_most(tally.wrong_causes, tally.events / 1000);
}

}  // namespace

TEST_CASE("a short run over all machines has no wrong answer", "[machines]") {
  check_targets(play_until(200));
}

TEST_CASE("the long run", "[.long]") {
  const char* events = std::getenv("RDMAWATCH_EVENTS");  // NOLINT(concurrency-mt-unsafe)
  const Tally tally = play_until(events != nullptr ? std::stoul(events) : 10'000);
  for (const auto& [kind, count] : tally.kinds) std::cout << fmt::format("{:6} {}\n", count, kind);
  std::cout << fmt::format("{} events and {} faults in {:.0f} hours of virtual time\n", tally.events,
                           tally.faults, to_seconds(tally.played) / 3600);
  for (const auto& [title, remarks] :
       {std::pair{"false pages", tally.false_pages}, std::pair{"false tickets", tally.false_tickets},
        std::pair{"missed faults", tally.missed_faults}, std::pair{"wrong causes", tally.wrong_causes}}) {
    std::cout << fmt::format("{}: {}\n", title, remarks.size());
    for (const std::string& remark : remarks) std::cout << "  " << remark << '\n';
  }
  check_targets(tally);
}

}  // namespace rdmawatch::test
