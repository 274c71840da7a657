#pragma once

#include "../report.hpp"
#include "rdmawatch/config/config.hpp"
#include "rdmawatch/outputs/fleet.hpp"

namespace rdmawatch::cli {

// A command that asks Prometheus.
class FleetCommand : public ReportCommand {
 protected:
  virtual void declare_question(Options& /*options*/) {}
  virtual Json ask(fleet::Prometheus& prometheus, const fleet::Settings& settings, WallTime now) = 0;

  // A line for each sentence of the report's `not_seen`.
  static void show_not_seen(const Json& report);

 private:
  void declare_own(Options& options) final;
  Json report() final;

  ConfigFlags flags_;
  std::optional<std::string> url_, node_label_, user_, password_file_, token_file_, ca_file_;
  std::vector<std::string> headers_, labels_;
};

void add_fleet_incident(Options& group);
void add_fleet_cables(Options& group);
void add_fleet_status(Options& group);

}  // namespace rdmawatch::cli
