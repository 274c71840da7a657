#include "daemon_link.hpp"
#include "rdmawatch/fabric/site_files.hpp"

namespace rdmawatch::cli {
namespace {

void declare_file(Options& options, ConfigFlags& flags) {
  options.value("file", "FILE", flags.file, "The same as --config");
  declare_config_file(options, flags);
}

std::vector<std::string> warnings_on(const Config& config) {
  std::vector<std::string> warnings = config.warnings;
  // The map is needed only on the management node, so it may well be missing here.
  const auto files = fabric::read_site_files({.node_name_map = config.fabric.node_name_map});
  if (files) warnings.insert(warnings.end(), files->warnings.begin(), files->warnings.end());
  if (!files && files.error().code != ENOENT && files.error().code != EACCES)
    warnings.push_back("the fabric commands refuse the node name map: " + files.error().message);
  return warnings;
}

class CheckConfig final : public ReportCommand {
  void declare_own(Options& options) override { declare_file(options, flags_); }

  Json report() override {
    const auto config = load_config(flags_);
    return {{"valid", static_cast<bool>(config)},
            {"file", or_null(flags_.effective_file())},
            {"error", config ? Json() : Json(config.error().message)},
            {"warnings", config ? warnings_on(*config) : std::vector<std::string>()}};
  }

  void show(const Json& report) const override {
    if (report["valid"] == false) throw CommandError(text_of(report["error"]), Exit::Usage);
    print(report["file"].is_null() ? "There is no config file, so the defaults apply.\n"
                                   : paint(text_of(report["file"])) + " is valid.\n");
    for (const Json& warning : report["warnings"])
      print(paint("Warning: " + text_of(warning) + ".", Colour::Yellow) + "\n");
  }

  Exit status_of(const Json& report) const override {
    return report["valid"] == true ? Exit::Success : Exit::Usage;
  }

  ConfigFlags flags_;
};

class Print final : public Command {
  void declare(Options& options) override {
    declare_file(options, flags_);
    declare_sysfs_root(options, flags_);
    options.flag("--json", json_, "Print JSON");
  }

  Exit run() override {
    const Config config = require(load_config(flags_), Exit::Usage);
    warn_of(config.warnings);
    print_verbatim(json_ ? config_to_json(config) : config_to_yaml(config));
    return Exit::Success;
  }

  ConfigFlags flags_;
  bool json_ = false;
};

class Reload final : public ReportCommand {
  void declare_own(Options& options) override { daemon_.declare_for_change(options); }
  Json report() override { return daemon_.post("reload"); }
  void show(const Json& /*report*/) const override { print("The daemon has reloaded its config.\n"); }

  DaemonLink daemon_;
};

}  // namespace

void add_config(Options& root) {
  Options config =
      root.group("config", "Check or show the configuration", "rdmawatch config check rdmawatch.yaml");
  config.command("check", "Say whether a config file is valid", "rdmawatch config check rdmawatch.yaml",
                 std::make_unique<CheckConfig>());
  config.command("print", "Show every setting in effect, defaults included",
                 "rdmawatch config print > rdmawatch.yaml", std::make_unique<Print>());
  config.command("reload", "Have the daemon read its config again, and say whether it took it",
                 "rdmawatch config reload", std::make_unique<Reload>());
}

}  // namespace rdmawatch::cli
