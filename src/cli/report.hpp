#pragma once

#include "command.hpp"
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
  virtual Exit status_of(const Json& /*report*/) const { return Exit::Success; }
  // Whether show() itself says that the readings are simulated.
  virtual bool marks_simulation() const { return false; }

 private:
  bool json_ = false;
};

// A string as it is, a number as JSON writes it, and null as nothing.
std::string text_of(const Json& value);
// "mlx5_0/1" from the fields `device` and `port`.
std::string unit_of(const Json& entry);

}  // namespace rdmawatch::cli
