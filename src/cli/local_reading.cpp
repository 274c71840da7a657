#include "local_reading.hpp"

#include <algorithm>

#include "rdmawatch/outputs/readings_json.hpp"
#include "terminal.hpp"

namespace rdmawatch::cli {

void declare_config_file(Options& options, ConfigFlags& flags) {
  options.value("--config", "FILE", flags.file,
                "Config file (default: /etc/rdmawatch/rdmawatch.yaml, if it exists)");
}

void declare_sysfs_root(Options& options, ConfigFlags& flags) {
  options.value("--sysfs-root", "DIR", flags.sysfs_root,
                "The folder that holds class/infiniband (default: /sys)");
}

void declare_demo(Options& options, std::optional<std::string>& scenario) {
  const auto take = [&scenario](const std::string& name) {
    scenario = name;
    if (name != "list") return;
    Table table({"", ""});
    for (const Scenario& one : all_scenarios())
      table.add({{std::string(one.name)}, {std::string(one.summary)}});
    print(table.text());
    throw Answered();
  };
  options.value_or("--demo", "[SCENARIO]", take, "default",
                   "Read a simulated node instead; '--demo list' names the scenarios");
}

void LocalReading::declare(Options& options) {
  declare_config_file(options, flags);
  declare_sysfs_root(options, flags);
  declare_demo(options, demo);
}

void LocalReading::declare_ports(Options& options) {
  options.values("ports", "PORT", ports,
                 "Only these devices or ports, such as mlx5_0 or mlx5_0/1; globs work");
}

void LocalReading::judge_without_waiting() {
  Config config = runtime_->engine->config();
  using enum RuleId;
  for (const RuleId id : {PortDown, NoSubnetManager, DeviceMissing, SourceStale, ConfigMismatch}) {
    const std::string& rule = rule_of(id).name;
    config.health.rules[rule].hold = 0s;
    for (Override& entry : config.health.overrides) entry.rules[rule].hold.reset();
  }
  // An alert from the store ends as soon as this reading shows that its cause has.
  for (const Rule& rule : all_rules(config.health)) {
    if (!demo) config.health.rules[rule.name].clear_after = 0s;
  }
  runtime_->engine->reconfigure(config);
  runtime_->engine->evaluate(now_);
}

std::shared_ptr<Store> LocalReading::copy_store(const Config& config) {
  // Whoever names a sysfs root means that tree, which this machine's store knows nothing of.
  if (!with_store || (flags.sysfs_root && !config.state_dir)) return nullptr;
  std::string folder = state_dir_of(config);
  auto copy = Store::copy_of(folder, Instant::now().wall);
  if (!copy && copy.error().code == ENOENT && !config.state_dir)
    copy = Store::copy_of(folder = system_state_dir, Instant::now().wall);
  if (copy) store = folder;
  if (!copy && copy.error().code != ENOENT) store = copy.error();
  return copy.value_or(nullptr);
}

void LocalReading::read() {
  if (runtime_) {
    now_ = read_everything(*runtime_);
    return;
  }
  Config config = require(load_config(flags), Exit::Usage);
  // Nothing would be heard in the time of one reading.
  config.sources.lldp = lldp;
  std::vector<Selector>& asked = config.health.filter.asked;
  asked.reserve(ports.size());
  for (const std::string& port : ports) asked.push_back(require(parse_selector(port), Exit::Usage));

  runtime_ = demo ? require(demo_node(config, *demo), Exit::Usage)
                  : require(open_node(one_shot_config(config), copy_store(config), every_detail));
  now_ = read_everything(*runtime_);
  warn_of(config.warnings);
  warn_of(health().idle_selectors().value_or(std::vector<std::string>()));
  for (std::size_t i = 0; i < asked.size(); ++i) {
    const bool found = std::ranges::any_of(
        health().node().devices(), [&](const Device* device) { return is_selected(*device, asked[i]); });
    if (!found)
      throw CommandError("there is no " + ports[i] + " here, or the config excludes it", Exit::Failure);
  }
}

}  // namespace rdmawatch::cli
