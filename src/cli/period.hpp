#pragma once

#include "command.hpp"

namespace rdmawatch::cli {

// The flags --since and --until.
class PeriodFlags {
 public:
  void declare(Options& options, const char* since_help);

  // Refuses a period that is empty, or lies in the future.
  std::pair<WallTime, WallTime> resolve(Duration usual_length, WallTime now) const;
  // For a daemon. An age stays an age, since a simulated daemon has a clock of its own.
  std::optional<std::string> since_parameter() const { return parameter("--since", since_); }
  std::optional<std::string> until_parameter() const { return parameter("--until", until_); }

 private:
  std::optional<std::string> parameter(std::string_view flag, const std::optional<std::string>& text) const;

  std::optional<std::string> since_;
  std::optional<std::string> until_;
};

}  // namespace rdmawatch::cli
