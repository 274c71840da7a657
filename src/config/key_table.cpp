// The config file's keys, in the order in which they are printed.
#include <algorithm>
#include "keys.hpp"

namespace rdmawatch {
namespace {

using namespace codec;

Keys interval_keys(PerSource<Duration>& intervals) {
  const auto given = std::make_shared<PerSource<std::optional<Duration>>>();
  Keys keys;
  for (const Source source : all_sources) {
    const auto read = [&intervals, given, source](const Field& field) {
      (*given)[source] = field.duration(10ms, 1h);
      intervals = intervals_with(*given);
    };
    keys.push_back(
        {to_string(source), read, [&intervals, source] { return format_duration(intervals[source]); }});
  }
  return keys;
}

// These choose what is read, so they cannot go by what only reading shows.
Codec<std::vector<Selector>> filter_list() {
  const auto read = [](const Field& field) {
    Selector which = selector().read(field);
    if (which.role == Role::NoRdma || which.role == Role::Shared)
      field.fail(fmt::format(
          "the role {} shows only once a port is read; choose such ports by board_id, pci or name",
          to_string(*which.role)));
    return which;
  };
  return list(Codec<Selector>{read, selector().print});
}

Codec<bool> compat_list() {
  return {[](const Field& field) { return !list(choice<int>({"node_exporter"})).read(field).empty(); },
          [](bool on) { return on ? Json::array({"node_exporter"}) : Json::array(); }};
}

Codec<probe::Peer> probe_peer() {
  const auto address = [](const Field& field) {
    return field.require(probe::IpAddress::parse(field.text()));
  };
  const auto read = [=](const Field& field) -> probe::Peer {
    if (!field.is_map()) return {address(field)};
    std::optional<probe::IpAddress> to;
    std::optional<probe::IpAddress> from;
    const Codec<probe::IpAddress> codec{address, &probe::IpAddress::text};
    field.read_keys({key("address", to, codec), key("from", from, codec)});
    if (!to) field.fail("'address' is missing");
    if (from && from->is_v4() != to->is_v4()) field.fail("'address' and 'from' must be of one IP version");
    return {*to, from};
  };
  return {read, [](const probe::Peer& peer) {
            return peer.from ? Json{{"address", peer.address.text()}, {"from", peer.from->text()}}
                             : Json(peer.address.text());
          }};
}

Codec<double> share() {
  const auto read = [](const Field& field) {
    const double value = field.number();
    if (value <= 0 || value > 1) field.fail("this is a share above 0 and up to 100%; write it as 2%");
    return value;
  };
  return {read, number().print};
}

Keys probe_keys(probe::Settings& it, HealthSettings& health) {
  const Codec<probe::Network> network{
      [](const Field& field) { return field.require(probe::Network::parse(field.text())); },
      &probe::Network::text};
  return {
      key("respond", it.respond, boolean()),
      key("own_ports", it.own_ports, boolean()),
      key("allow", it.allow, list(network)),
      key("peers", it.peers, list(probe_peer(), probe::Settings::most_peers)),
      key("port", it.port, count<probe::CmPort>(1, UINT16_MAX)),
      key("interval", it.interval, duration(10ms, 10s)),
      key("timeout", it.timeout, duration(1ms, 10s)),
      key("learn", health.probe_learning, duration(1s, 7 * 24h)),
      key("least_rise", health.probe_least_rise, duration(0s, 1s)),
      key("loss_limit", health.probe_loss_limit, share()),
      key("max_connections", it.max_connections, count(1, probe::Settings::most_connections)),
  };
}

void check_probe(const probe::Settings& it, const Field& field) {
  if (!it.allow.empty() && !it.respond) field.warn("'allow' does nothing without 'respond: true'");
}

Codec<fabric::LinkExpectation> link_expectation() {
  return record<fabric::LinkExpectation>(
      [](fabric::LinkExpectation& it) -> Keys {
        return {key("match", it.match, text()), key("width", it.lanes, parsed(fabric::parse_lanes)),
                key("speed", it.speed, parsed(fabric::parse_speed))};
      },
      [](const Field& field, const fabric::LinkExpectation& it) {
        if (!it.lanes && !it.speed) field.fail("it needs 'width' or 'speed'");
      });
}

Keys fabric_keys(fabric::Settings& it) {
  return {
      key("sweep_interval", it.sweep_interval, duration(100ms, 24h)),
      key("discovery_interval", it.discovery_interval, duration(100ms, 24h)),
      key("phy", it.phy, boolean()),
      key("phy_interval", it.phy_interval, duration(100ms, 24h)),
      key("phy_detail", it.phy_detail, list(text())),
      key("window", it.limits.window, count(1, fabric::widest_window)),
      key("smp_window", it.limits.smp_window, count(1, fabric::widest_window)),
      key("rate_limit", it.limits.rate_limit, count(0, fabric::highest_rate_limit)),
      key("timeout", it.limits.timeout, duration(fabric::shortest_timeout, fabric::longest_timeout)),
      key("retries", it.limits.retries, count(0, fabric::most_retries)),
      key("manager_patience", it.manager_patience, duration({}, fabric::longest_manager_patience)),
      key("listen", it.listen, listen_address()),
      key("expect", it.expectations, list(link_expectation())),
      key("port", it.port, text()),
      key("node_name_map", it.node_name_map, text()),
      key("m_key_file", it.m_key_file, text()),
      key("vs_key_file", it.vs_key_file, text()),
      key("sa_key_file", it.sa_key_file, text()),
      key("state_dir", it.state_dir, text()),
      key("socket", it.socket, text()),
  };
}

Codec<std::string> label_name() {
  return {[](const Field& field) {
    if (!fleet::is_label_name(field.text()))
      field.fail("a label's name has only letters, digits and underscores");
    return field.text();
  }};
}

Codec<std::map<std::string, std::string>> texts_by(const Codec<std::string>& name) {
  return {[name](const Field& field) {
            std::map<std::string, std::string> texts;
            field.read_entries(
                [&](const Field& entry, const Field& value) { texts[name.read(entry)] = value.text(); });
            return texts;
          },
          [](const auto& texts) { return texts.empty() ? Json() : Json(texts); }};
}

Keys fleet_keys(fleet::Settings& it) {
  return {key("prometheus", it.prometheus, text()),
          key("node_label", it.node_label, label_name()),
          key("labels", it.labels, texts_by(label_name())),
          key("user", it.user, text()),
          key("password_file", it.password_file, text()),
          key("token_file", it.token_file, text()),
          key("ca_file", it.ca_file, text()),
          key("cert_file", it.cert_file, text()),
          key("key_file", it.key_file, text()),
          key("headers", it.headers, texts_by(text())),
          key("timeout", it.timeout, duration(100ms, 1h))};
}

}  // namespace

Keys config_keys(Config& config, LaterReads& later) {
  HealthSettings& health = config.health;
  // clang-format off
  Keys keys{
      key("listen", config.listen, listen_address()),
      key("sysfs_root", config.sysfs_root, text()),
      key("state_dir", config.state_dir, text()),
      key("socket", config.socket, text()),
      section("devices", {key("include", health.filter.include, filter_list()),
                          key("exclude", health.filter.exclude, filter_list()),
                          key("virtual_functions", health.virtual_functions, list(selector()))}),
      section("intervals", interval_keys(config.intervals)),
      section("ethtool", {key("extra", config.extra_ethtool, list(text()))}),
      section("sources", {key("optics", config.sources.optics, boolean()),
                          key("verbs_events", config.sources.verbs_events, boolean()),
                          key("lldp", config.sources.lldp, boolean()),
                          key("kernel_log", config.sources.kernel_log, boolean()),
                          key("workloads", config.sources.workloads, boolean()),
                          key("job_folder", config.sources.job_folder, text())}),
      key("compat", config.node_exporter_compat, compat_list()),
      key("boot_grace", health.boot_grace, duration(0s, 24h)),
      section("history", {key("retention", health.retention, duration(1h, 400 * 24h))}),
      key("expect", health.expectations, list(expectation_codec())),
      section("roce", {key("lossless", health.roce.lossless, boolean()),
                       key("priority", health.roce.priority, count<Priority>(0, priority_count - 1)),
                       key("dscp", health.roce.dscp, count<Dscp>(0, 63))}),
      section("probe", probe_keys(config.probe, health), std::bind_front(check_probe, std::cref(config.probe))),
      section("fabric", fabric_keys(config.fabric)),
      section("fleet", fleet_keys(config.fleet)),
  };
  // clang-format on
  std::ranges::move(rule_keys(health, later), std::back_inserter(keys));
  return keys;
}

}  // namespace rdmawatch
