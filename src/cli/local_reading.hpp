#pragma once

#include "command.hpp"
#include "rdmawatch/service/node/one_shot.hpp"

namespace rdmawatch::cli {

// The options and the work of a command that reads the devices itself, without the daemon.
class LocalReading {
 public:
  void declare(Options& options);
  // Adds the positional arguments that narrow the reading to some devices or ports.
  void declare_ports(Options& options);

  // Takes the first reading, or one more.
  void read();

  // A reading of a moment cannot wait out `for`: what it sees of a state counts at once.
  void judge_without_waiting();

  const NodeRuntime& runtime() const { return *runtime_; }
  const NodeHealth& health() const { return runtime_->engine->health(); }
  Instant now() const { return now_; }

  ConfigFlags flags;
  std::optional<std::string> demo;

  std::vector<std::string> ports;
  bool every_detail = false;
  bool lldp = false;
  bool with_store = false;
  // The folder whose store was used, or why the one that is there was not.
  std::optional<Result<std::string>> store;

 private:
  std::shared_ptr<Store> copy_store(const Config& config);

  std::optional<NodeRuntime> runtime_;
  Instant now_;
};

void declare_config_file(Options& options, ConfigFlags& flags);
void declare_sysfs_root(Options& options, ConfigFlags& flags);
void declare_demo(Options& options, std::optional<std::string>& scenario);

}  // namespace rdmawatch::cli
