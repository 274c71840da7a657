#include "rdmawatch/config/config.hpp"

#include "rdmawatch/health/rules.hpp"
#include "rdmawatch/outputs/metrics.hpp"
#include "rdmawatch/outputs/rule_reference.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/golden.hpp"
#include "support/story.hpp"

using namespace rdmawatch;
using test::config_of;

namespace {

std::string refusal(const std::string& text) {
  const auto config = parse_config(text, "f.yaml");
  return config ? "accepted" : config.error().message;
}

}  // namespace

TEST_CASE("a bad config gets file, line and cause", "[config]") {
  CHECK(refusal("intervals:\n  state: 1s\n  countrs: 5s\n") ==
        "f.yaml:3: intervals: unknown key 'countrs'; the nearest valid key is 'counters'");
  CHECK_THAT(refusal("\nrules: {RdmaPortdown: {}}"),
             ContainsSubstring("f.yaml:2:") && ContainsSubstring("'RdmaPortDown'"));
  CHECK_THAT(refusal("boot_grace: 300"), ContainsSubstring("f.yaml:1: boot_grace: '300' is not a duration"));
  CHECK_THAT(refusal("intervals: {state: 0s}"), ContainsSubstring("not between 10ms and 1h"));
  CHECK_THAT(refusal("boot_grace: 1m\nboot_grace: 2m"),
             ContainsSubstring("f.yaml:2: 'boot_grace' is set twice"));
  CHECK_THAT(refusal("devices:\n  exclude: [*_bond]"), ContainsSubstring("in quotes"));
  CHECK_THAT(refusal("intervals:\n\tstate: 1s\n"), ContainsSubstring("tabs"));
  CHECK_THAT(refusal("boot_grace: 1m\n---\nlisten: ':1'\n"),
             ContainsSubstring("f.yaml:2: a second YAML document"));
  CHECK_THAT(refusal("rules: {RdmaEcnMarking: {warning: -1}}"),
             ContainsSubstring("rules.RdmaEcnMarking.warning"));
  CHECK_THAT(refusal("boot_grace:\u00a01m"), ContainsSubstring("non-breaking space"));
  for (const std::string link : {"x16", "32GT/s", "32GT/s x0", "32GT/s x64"})
    CHECK_THAT(refusal("expect: [{pcie: " + link + "}]"), ContainsSubstring("is not a PCIe link"));
  CHECK_THAT(refusal("overrides: [{rules: {}}]"), ContainsSubstring("'match' is missing"));
  CHECK_THAT(refusal("listen: " + std::string(5000, '[')), ContainsSubstring("f.yaml:1:"));
}

TEST_CASE("a config as people save it means what a clean one does", "[config]") {
  const Config config = config_of(
      "\xef\xbb\xbf---\r\ndevices:  \r\n  exclude: mlx5_1 \r\n  "
      "include:\r\nrules:\r\n  RdmaEcnMarking:\r\n    warning: 10 %\r\n");
  CHECK(config.health.filter == DeviceFilter{.exclude = {{.name = "mlx5_1"}}});
  CHECK(settings_for(rule_of(RuleId::EcnMarking), config.health).warning == 0.1);
  CHECK(config_of("# nothing\n").intervals[Source::State] == 2s);
}

TEST_CASE("each key sets its own setting, as written and as printed", "[config]") {
  const Config written = config_of(test::content_of(test::source_path("tests/golden/every-key.yaml")));
  const Config config = GENERATE(true, false) ? written : config_of(config_to_yaml(written));
  const HealthSettings& health = config.health;
  CHECK(config.warnings.empty());
  CHECK(std::tie(config.listen, config.sysfs_root, *config.state_dir, *config.socket) ==
        std::tuple("127.0.0.1:1", "/host/sys", "/state", "/socket"));
  CHECK(health.filter == DeviceFilter{{{"mlx5_*"}, {.name = "mlx4_0", .port = PortNumber{2}}},
                                      {{"*_bond_*", "3b:00.0", PortNumber{2}, LinkLayer::Ethernet, "eth*",
                                        "MT_*", "MT4129", Role::Plane}}});
  CHECK(health.virtual_functions == std::vector<Selector>{{"mlx5_9"}});
  std::vector<Duration> intervals;
  std::ranges::transform(all_sources, std::back_inserter(intervals),
                         [&](Source source) { return config.intervals[source]; });
  CHECK(intervals == std::vector<Duration>{1s, 2s, 3s, 3s, 5s, 1s, 6s, 8s, 6s, 3s, 1s, 7s, 9s, 4s});
  CHECK((!config.sources.workloads && config.sources.job_folder == "/jobs"));
  const fleet::Settings& fleet = config.fleet;
  CHECK(std::tie(*fleet.prometheus, fleet.node_label, fleet.labels.at("cluster"),
                 fleet.headers.at("X-Scope-OrgID"),
                 fleet.timeout) == std::tuple("https://metrics.example.org/hpc", "node", "alpha", "hpc", 9s));
  CHECK(std::tie(*fleet.user, *fleet.password_file, *fleet.token_file, *fleet.ca_file, *fleet.cert_file,
                 *fleet.key_file) == std::tuple("reader", "/password", "/token", "/ca", "/cert", "/key"));
  CHECK(config.extra_ethtool == std::vector<std::string>{"rx_*", "tx_stalls"});
  CHECK((!config.sources.optics && config.sources.verbs_events && config.sources.lldp &&
         config.sources.kernel_log && config.node_exporter_compat));
  CHECK(std::tie(health.boot_grace, health.retention, health.probe_learning, health.probe_least_rise) ==
        std::tuple(90s, 7 * 24h, 1h, 1ms));
  CHECK(std::tie(health.roce.lossless, health.roce.priority, health.roce.dscp) ==
        std::tuple(false, Priority{3}, Dscp{26}));

  const Expectation& link = health.expectations.at(0);
  const Expectation& lossless = health.expectations.at(1);
  CHECK(std::tie(link.match.name, link.active_ports, link.rate, link.lanes, link.pcie) ==
        std::tuple("mlx5_0", 1U, BitRate::gigabits(2.5), 4U, PcieLink{32, 16}));
  CHECK(std::tie(lossless.pfc, lossless.mtu, lossless.lmc) ==
        std::tuple(Priorities{0x18}, MtuBytes{1024}, 2U));
  CHECK(std::tie(lossless.gid->v2, lossless.gid->routable, lossless.gid->netdev) ==
        std::tuple(true, true, "vlan*"));
  CHECK(*lossless.pkeys == std::vector<PartitionKey>{{0x8001}, {0x7fff}});

  const probe::Settings& probes = config.probe;
  CHECK(std::tie(probes.respond, probes.own_ports, probes.port, probes.interval, probes.timeout,
                 probes.max_connections) == std::tuple(true, true, probe::CmPort{7}, 2s, 3s, 5U));
  CHECK(probes.allow.at(1).text() == "fd00::/64");
  CHECK(probes.peers.at(1).from->text() == "10.0.0.1");

  const fabric::Settings& subnet = config.fabric;
  const fabric::RequestLimits& limits = subnet.limits;
  CHECK(std::tie(subnet.port, subnet.node_name_map, subnet.m_key_file, subnet.sa_key_file, subnet.listen,
                 subnet.state_dir, subnet.socket) ==
        std::tuple("mlx5_0/1", "/names", "/m_key", "/sa_key", ":2", "/fabric-state", "/fabric-socket"));
  CHECK(std::tie(subnet.vs_key_file, subnet.manager_patience, subnet.phy, subnet.phy_interval,
                 subnet.phy_detail) ==
        std::tuple("/vs_key", 9s, true, 20min, std::vector<std::string>{"leaf-3*"}));
  CHECK(std::tie(limits.window, limits.smp_window, limits.rate_limit, limits.timeout, limits.retries) ==
        std::tuple(9U, 2U, 100U, 1s, 4U));
  CHECK(std::tie(subnet.sweep_interval, subnet.discovery_interval, subnet.expectations.at(1).speed) ==
        std::tuple(10s, 1h, fabric::Speed::Hdr));

  const RuleSettings symbols = settings_for(rule_of(RuleId::SymbolErrors), health);
  CHECK(std::tie(symbols.hold, symbols.clear_after, symbols.window, symbols.long_window, symbols.min_count,
                 symbols.long_warning) == std::tuple(1s, 2s, 1min, 2h, 9, 1e-13));
  CHECK_FALSE(symbols.critical);
  CHECK(settings_for(rule_of(RuleId::PacketLoss), health).warning_count == 7);
  CHECK(health.probe_loss_limit == 0.05);
  const Rule stalls = rule_of(health.custom_rules.at(0));
  CHECK(std::tie(stalls.name, stalls.measure, stalls.next_step) ==
        std::tuple("Stalls", Measure::Rate, "Look."));
  const std::array ports{PortInfo{PortNumber{1}, LinkLayer::InfiniBand}};
  const RuleSettings overridden = settings_for(stalls, health, {.name = "mlx5_1"}, ports);
  CHECK((!overridden.warning && overridden.critical == 9));
}

TEST_CASE("the example config sets only defaults", "[config]") {
  const Config example = config_of(test::content_of(test::source_path("config/rdmawatch.yaml")));
  test::check_golden("default-config", test::json_lines("config", config_to_json(example)));
  CHECK(example.warnings.empty());
}

TEST_CASE("docs/metrics.md is what the catalog generates", "[outputs][docs]") {
  test::check_file("docs/metrics.md", render_metrics_reference());
}

TEST_CASE("alerts.yml and the runbook's facts are what the rule table generates", "[outputs][docs]") {
  const std::string rules = test::content_of(test::source_path("config/prometheus/alerts.yml"));
  test::check_file("config/prometheus/alerts.yml", update_alert_rules(rules));
  const std::string runbook = test::content_of(test::source_path("docs/alerts.md"));
  test::check_file("docs/alerts.md", update_runbook(runbook));
  for (const Rule& rule : builtin_rules()) CHECK_THAT(runbook, ContainsSubstring("\n## " + rule.name + "\n"));
}

TEST_CASE("a config with bare CR line ends is read, not taken for one comment", "[config]") {
  CHECK(parse_config("# site\rboot_grace: 7m\r", "file")->health.boot_grace == 7min);
  CHECK_THAT(parse_config("```yaml\nboot_grace: 7m\n```\n", "file").error().message,
             ContainsSubstring("fence"));
}
