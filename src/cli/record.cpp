#include "rdmawatch/service/node/record.hpp"

#include <fmt/format.h>

#include "local_reading.hpp"
#include "terminal.hpp"

namespace rdmawatch::cli {
namespace {

class Record final : public Command {
  void declare(Options& options) override {
    options.value("file", "FILE", path_,
                  "Where to write; it must not exist yet (default: rdmawatch-recording.jsonl)");
    options.value("-o,--output", "FILE", path_, "The same as FILE");
    options.value("--duration", "DURATION", duration_,
                  "How long to record, unless Ctrl-C ends it sooner (default: 1m)");
    declare_config_file(options, flags_);
    declare_sysfs_root(options, flags_);
    declare_demo(options, demo_);
  }

  Exit run() override {
    const Duration duration = duration_flag("--duration", duration_.value_or("1m"), 0s, 7 * 24h);
    Config config = require(load_config(flags_), Exit::Usage);
    // What the catalog lacks is what a recording of new hardware is for.
    config.extra_ethtool = {"*"};
    NodeRuntime runtime =
        demo_ ? require(demo_node(config, *demo_), Exit::Usage) : require(open_node(config, nullptr, true));
    const std::string path = path_.value_or("rdmawatch-recording.jsonl");
    const std::size_t readings = require(record(runtime, path, duration));
    print(fmt::format("Wrote {} readings of {} devices to {}.\n", readings,
                      runtime.engine->health().node().devices().size(), paint(path)));
    return Exit::Success;
  }

  ConfigFlags flags_;
  std::optional<std::string> path_;
  std::optional<std::string> duration_;
  std::optional<std::string> demo_;
};

}  // namespace

void add_record(Options& root) {
  root.command("record", "Write raw readings to a file that 'serve --replay' plays back",
               "rdmawatch record node7.jsonl --duration 10m", std::make_unique<Record>());
}

}  // namespace rdmawatch::cli
