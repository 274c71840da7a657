#pragma once

#include <fmt/format.h>

#include "command.hpp"
#include "rdmawatch/base/units.hpp"
#include "rdmawatch/outputs/json.hpp"
#include "terminal.hpp"

namespace rdmawatch::cli {

// A command whose result is JSON, printed as it is with --json and else as text made from it.
// So the two forms cannot disagree, and it does not matter whether the daemon or this process made it.
class ReportCommand : public Command {
 public:
  void declare(Options& options) final;
  Exit run() final;

 protected:
  virtual void declare_own(Options& options) = 0;
  virtual Json report() = 0;
  virtual void show(const Json& report) const = 0;
  virtual void show_json(const Json& report) const { print_verbatim(to_text(report)); }
  virtual Exit status_of(const Json& /*report*/) const { return Exit::Success; }
  // Whether show() itself says that the readings are simulated.
  virtual bool marks_simulation() const { return false; }

  bool prints_json() const { return json_; }

 private:
  bool json_ = false;
};

// From a severity, or from "ok" or "unknown".
Colour colour_of(const Json& status);
Exit nagios_status(const Json& status);
// A line for each of these alerts.
void print_cleared(const Json& alerts);
WallTime time_of(const Json& time);
// "01:26:07 CET (5m ago)"
std::string moment_of(const Json& time);
// "mlx5_0/1" from the fields `device` and `port`.
std::string unit_of(const Json& entry);
// From the field `counter`, which a daemon of a later release may fill with a name that we lack.
const Counter& counter_of(const Json& entry);
// "pfc_pause_frames_sent priority=3 (eth0)"
std::string describe_series(const Json& entry);
// Bytes as a bit rate, seconds as a share of the time, the rest as a count a second.
std::string describe_speed(double per_second, const Counter& counter);

}  // namespace rdmawatch::cli
