#pragma once

#include <map>

#include "../report.hpp"
#include "rdmawatch/config/config.hpp"
#include "rdmawatch/fabric/mad/delivery.hpp"
#include "rdmawatch/fabric/mad/discovery.hpp"
#include "rdmawatch/fabric/mad/node_tables.hpp"
#include "rdmawatch/fabric/mad/sweep.hpp"
#include "rdmawatch/fabric/mad/take_snapshot.hpp"
#include "rdmawatch/fabric/site_files.hpp"
#include "rdmawatch/outputs/fabric.hpp"

namespace rdmawatch::cli {

// The flags that every fabric command has.
class FabricFlags {
 public:
  void declare(Options& options);
  void declare_expectations(Options& options);
  void declare_phy(Options& options);
  // Refuses a bad flag, and leaves the others to be applied to the config whenever it is loaded.
  const ConfigFlags& checked();

  ConfigFlags flags;

 private:
  std::optional<std::string> port_, name_map_, m_key_file_, vs_key_file_, sa_key_file_, manager_patience_;
  std::optional<std::string> window_, smp_window_, rate_limit_, retries_, timeout_, width_, speed_;
  bool phy_ = false;
};

// A command that asks the fabric, with a progress bar on a terminal.
class FabricCommand : public ReportCommand {
 protected:
  virtual void declare_arguments(Options& /*options*/) {}
  virtual Json inquire() = 0;
  virtual void show_body(const Json& report) const = 0;
  Exit status_of(const Json& report) const override {
    return report["partial"] == true ? Exit::Failure : Exit::Success;
  }

  void show(const Json& report) const override;

  // The port is opened on first use.
  fabric::MadClient& client();
  // Adds what it could not see to `gaps`.
  fabric::Subnet discover();
  const Config& config() const { return config_; }
  const fabric::NameMap& names() const { return files_.names; }

  FabricFlags flags;
  std::vector<fabric::Unchecked> gaps;
  std::optional<fabric::Vantage> vantage;
  std::string log;  // a line for each stage

 private:
  void declare_own(Options& options) final;
  Json report() final;
  void on_progress(std::string_view stage, std::uint64_t settled, std::uint64_t asked);

  Config config_;
  fabric::SiteFiles files_;
  std::unique_ptr<fabric::Transport> transport_;
  std::optional<fabric::MadClient> client_;
  std::string_view stage_;
  MonoTime next_drawing_;
};

// "leaf-3/17" from the fields `name` and `port`.
std::string end_of(const Json& end);
// Those that are errors and not 0.
Json errors_among(const Json& counters);
// The fields `mtu`, `rate` and `rate_bits_per_second` of a path or a multicast group.
Json limits_json(fabric::Mtu mtu, fabric::RateCode code);
// A column for each of `keys`.
void print_records(const Json& records, const std::vector<std::string_view>& keys, std::string_view if_empty);

void add_fabric_scan(Options& group);
void add_fabric_listings(Options& group);
void add_fabric_cables(Options& group);
void add_fabric_path(Options& group);
void add_fabric_sa(Options& group);
void add_fabric_diff(Options& group);
void add_fabric_serve(Options& group);

}  // namespace rdmawatch::cli
