// What happens to healthy nodes.
#include <algorithm>
#include <cmath>

#include "long_run.hpp"

namespace rdmawatch::test {
namespace {

using namespace script;

Change on_every_port(std::function<void(SimulatedPort&)> change) {
  return [change = std::move(change)](SimulatedNode& node) {
    for (SimulatedDevice& device : node.devices) std::ranges::for_each(device.ports, change);
  };
}

Change on_infiniband(const std::function<void(SimulatedPort&)>& change) {
  return on_every_port([=](SimulatedPort& port) {
    if (port.info.link_layer == LinkLayer::InfiniBand && port.cabled) change(port);
  });
}

// Where the card has such a counter, whether on the port or on the device.
SimulatedCounter* counter_if_any(SimulatedNode& node, const std::string& rail, const std::string& name) {
  SimulatedPort& port = node.port(rail);
  for (SimulatedCounters* counters :
       {&port.pma, &port.driver, &node.device(rail).counters, &node.device(rail).aer,
        port.ethtool.empty() ? &port.pma : &port.wire()}) {
    if (counters->contains(name)) return &counters->at(name);
  }
  return nullptr;
}

using Amounts = std::map<std::string, double>;

Change adds(const std::string& rail, const Amounts& amounts) {
  return [=](SimulatedNode& node) {
    for (const auto& [name, amount] : amounts) {
      if (auto* found = counter_if_any(node, rail, name)) found->value += std::floor(amount);
    }
  };
}

Change sets_rates(const std::string& rail, const Amounts& rates, double factor) {
  return [=](SimulatedNode& node) {
    for (const auto& [name, rate] : rates) {
      if (auto* found = counter_if_any(node, rail, name)) found->per_second = rate * factor;
    }
  };
}

Change on_every_rail(const Episode& episode, const std::function<Change(const std::string&)>& change) {
  std::vector<Change> changes;
  std::ranges::transform(episode.machine.rails, std::back_inserter(changes), change);
  return all(changes);
}

// A share of the healthy load.
Change job_load(Episode& episode, double share) {
  return on_every_rail(episode, [&](const std::string& rail) {
    return carries(rail, share * episode.healthy.port(rail).load.bits_per_second / 1e9);
  });
}

Change driver_loaded(bool loaded) {
  return [=](SimulatedNode& node) {
    for (SimulatedDevice& device : node.devices) {
      device.present = loaded;
      if (loaded) device.register_anew();
    }
  };
}

// An EFA port is always active.
bool has_link(const SimulatedPort& port) {
  return port.cabled && port.info.link_layer != LinkLayer::Unknown;
}

void links_fall(SimulatedPort& port) {
  if (!has_link(port)) return;
  port.set_state(LogicalState::Down, PhysicalState::Polling);
  if (port.status.lid) port.status.lid = Lid{0xffff};
}

void links_train(Episode& episode, Duration longest) {
  episode.then(episode.between(2s, longest / 2), on_every_port([](SimulatedPort& port) {
                 if (has_link(port))
                   port.set_state(port.status.lid ? LogicalState::Init : LogicalState::Active,
                                  PhysicalState::LinkUp);
               }));
  episode.then(episode.between(1s, longest / 2), on_infiniband([](SimulatedPort& port) {
                 port.restore_link();
                 port.status.lid = Lid{42};
               }));
}

void boot(Episode& episode, bool reloads_driver) {
  episode.then(0s, job_load(episode, 0));
  if (episode.chance(0.5)) {
    episode.then(5s, on_every_port([](SimulatedPort& port) {
                   if (has_link(port)) port.drop_link();
                 }));
  }
  episode.then(episode.between(1s, 15s), [](SimulatedNode&) {});
  const Duration off = episode.between(30s, 10min);
  const Duration until_daemon = episode.between(10s, 40s);
  episode.scenario.disturbances.push_back({.after = episode.scenario.past, .downtime = off + until_daemon});
  episode.then(off,
               all({boots(episode.scenario.past + off), driver_loaded(false), on_every_port(links_fall)}));
  episode.then(episode.between(5s, 70s), driver_loaded(true));
  links_train(episode, reloads_driver ? 60s : 200s);
  if (reloads_driver) {
    episode.then(episode.between(5s, 40s), all({driver_loaded(false), on_every_port(links_fall)}));
    episode.then(episode.between(5s, 40s), driver_loaded(true));
    links_train(episode, 60s);
  }
  episode.then(until_daemon + episode.between(0s, 3min), job_load(episode, 1));
}

// The survivors' requests time out until their retries are spent.
void kill_job(Episode& episode) {
  const bool shares_the_node = episode.chance(0.3);
  episode.then(0s, job_load(episode, shares_the_node ? 0.5 : 0));
  const double connections = std::round(episode.between(1, 600));
  for (const Amounts& amounts : {Amounts{{"local_ack_timeout_err", 3 * connections},
                                         {"roce_adp_retrans", 20 * connections},
                                         {"retrans_timeout_events", 500 * connections},
                                         {"retrans_pkts", 500 * connections}},
                                 Amounts{{"local_ack_timeout_err", 4 * connections},
                                         {"req_transport_retries_exceeded", connections},
                                         {"unresponsive_remote_events", connections},
                                         {"req_cqe_error", 129 * connections},
                                         {"req_cqe_flush_error", 128 * connections}}}) {
    episode.then(episode.between(2s, 20s),
                 on_every_rail(episode, [&](const std::string& rail) { return adds(rail, amounts); }));
  }
  episode.then(episode.between(20s, 3min), job_load(episode, 1));
}

void restart_subnet_manager(Episode& episode) {
  const bool reactivates = episode.chance(0.3);
  episode.then(0s, on_infiniband([=](SimulatedPort& port) {
                 port.pma["VL15_dropped"].value += 3;
                 if (reactivates) port.set_state(LogicalState::Init, PhysicalState::LinkUp);
               }));
  episode.then(episode.between(2s, 40s), on_infiniband([](SimulatedPort& port) {
                 port.restore_link();
                 port.status.sm_lid = Lid{static_cast<std::uint32_t>(*port.status.sm_lid) + 2};
               }));
}

void reset_counters(Episode& episode) {
  const std::string rail = episode.one_of(episode.machine.rails);
  episode.then(0s, episode.chance(0.5)
                       ? on_every_port(&SimulatedPort::clear_counters)
                       : Change([=](SimulatedNode& node) { node.port(rail).clear_counters(); }));
}

void service_host(Episode& episode) {
  const std::string name = episode.machine.front_end;
  episode.then(0s, card_lost(name));
  episode.then(episode.between(5s, 4min), [=](SimulatedNode& node) {
    node.device(name).present = true;
    node.device(name).register_anew();
  });
}

void correct_errors(Episode& episode) {
  episode.then(
      0s, adds(episode.one_of(episode.machine.rails), {{"rx_corrected_bits_phy", episode.between(1e3, 1e7)},
                                                       {"TOTAL_ERR_COR", episode.between(0, 6)}}));
}

void damage_one_packet(Episode& episode) {
  episode.then(0s,
               adds(episode.one_of(episode.machine.rails), {{"symbol_error", 1},
                                                            {"port_rcv_errors", 1},
                                                            {"rx_pcs_symbol_err_phy", 1},
                                                            {"rx_crc_errors_phy", 1},
                                                            {"out_of_sequence", episode.between(0, 30)}}));
}

// A short burst is heavier than a collective's steady pressure.
void congest(Episode& episode) {
  const std::string rail = episode.one_of(episode.machine.rails);
  const double packets = episode.healthy.port(rail).packets_per_second();
  const bool burst = episode.chance(0.5);
  const double paused = burst ? episode.between(0.05, 0.4) : episode.between(0, 0.02);
  const double marks = packets * (burst ? episode.between(0.02, 0.3) : episode.between(0, 0.04));
  const Amounts rates{{"rx_prio3_pause", paused * 3e4},       {"rx_prio3_pause_duration", paused * 1e6},
                      {"np_ecn_marked_roce_packets", marks},  {"np_cnp_sent", marks / 8},
                      {"rp_cnp_handled", marks / 8},          {"port_xmit_wait", packets * paused},
                      {"roce_adp_retrans", paused * 200},     {"retrans_pkts", paused * 200},
                      {"retrans_timeout_events", paused * 50}};
  episode.then(0s, sets_rates(rail, rates, 1));
  episode.then(burst ? episode.between(2s, 20s) : episode.between(1min, 6min), sets_rates(rail, rates, 0));
}

void flood_front_end(Episode& episode) {
  const Amounts rates{{"rx_prio0_discards", 300}, {"rx_discards_phy", 300}, {"tx_pause_ctrl_phy", 5000}};
  episode.then(0s, sets_rates(episode.machine.front_end, rates, 1));
  episode.then(episode.between(10s, 6min), sets_rates(episode.machine.front_end, rates, 0));
}

void lend_function_to_pod(Episode& episode) {
  const std::string name = "mlx5_" + std::to_string(static_cast<int>(episode.between(8, 16)));
  episode.then(0s, [=](SimulatedNode& node) { node.device(name).present = false; });
  episode.then(episode.between(10s, 4min), [=](SimulatedNode& node) {
    node.device(name).present = true;
    node.device(name).register_anew();
  });
}

void restart_daemon(Episode& episode) {
  const Duration downtime = episode.between(1s, 1min);
  episode.scenario.disturbances.push_back({.after = episode.scenario.past, .downtime = downtime});
  episode.scenario.past += downtime;
}

void fail_reads(Episode& episode) {
  const auto failing = [rail = episode.one_of(episode.machine.rails)](bool fails) {
    return [=](SimulatedNode& node) {
      for (const Source source : all_sources) node.device(rail).failing[source] = fails;
    };
  };
  episode.then(0s, failing(true));
  episode.then(episode.between(1s, 14s), failing(false));
}

bool always(Episode& /*episode*/) {
  return true;
}

bool is_infiniband(Episode& episode) {
  return episode.healthy.port(episode.machine.rails.front()).info.link_layer == LinkLayer::InfiniBand;
}

bool has_cable(Episode& episode) {
  return has_link(episode.healthy.port(episode.machine.rails.front()));
}

}  // namespace

Episode::Episode(const Machine& played_on, std::uint32_t seed)
    : machine(played_on), scenario{.name = "episode", .machine = played_on.build}, random_(seed) {
  machine.build(healthy);
}

Duration Episode::between(Duration least, Duration most) {
  return least + std::chrono::duration_cast<Duration>((most - least) * between(0, 1));
}

void Episode::then(Duration wait, Change change) {
  scenario.steps.push_back({scenario.past += wait, std::move(change)});
}

const std::vector<Happening>& happenings() {
  static const std::vector<Happening> all{
      {"reboot", always, [](Episode& episode) { boot(episode, false); }},
      {"driver reload at boot", always, [](Episode& episode) { boot(episode, true); }},
      {"killed job", always, kill_job},
      {"new job", always,
       [](Episode& episode) { episode.then(0s, job_load(episode, episode.between(0.05, 1.1))); }},
      {"subnet manager restart", is_infiniband, restart_subnet_manager},
      {"counter reset", has_cable, reset_counters},
      {"host servicing", [](Episode& episode) { return episode.machine.build == machines::cloud_guest; },
       service_host, true},
      {"corrected errors", has_cable, correct_errors, true},
      {"one damaged packet", has_cable, damage_one_packet},
      {"congestion", always, congest},
      {"TCP flood", [](Episode& episode) { return !episode.machine.front_end.empty(); }, flood_front_end,
       true},
      {"function lent to a pod", [](Episode& episode) { return episode.machine.build == machines::b300; },
       lend_function_to_pod},
      {"daemon restart", always, restart_daemon, true},
      {"failed reads", always, fail_reads},
  };
  return all;
}

}  // namespace rdmawatch::test
