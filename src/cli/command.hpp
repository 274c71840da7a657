#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "rdmawatch/base/time.hpp"

namespace CLI {
class App;
}

namespace rdmawatch::cli {

// The last three are a Nagios plugin's.
enum class Exit { Success = 0, Failure = 1, Usage = 2, Warning = 1, Critical = 2, Unknown = 3 };

// Ends a command with a message on stderr.
struct CommandError : std::runtime_error {
  CommandError(const std::string& message, Exit exit_status)
      : std::runtime_error(message), status(exit_status) {}
  Exit status;
};

// Ends a command that an option has answered in full, as --help does.
struct Answered : std::exception {};

template <typename T>
T require(Result<T> result, Exit status = Exit::Failure) {
  if (!result) throw CommandError(result.error().message, status);
  return std::move(*result);
}

// A bare number means seconds, as it does to sleep and watch.
Duration duration_flag(std::string_view flag, const std::string& text, Duration shortest, Duration longest);

// An age or a time, as `parse_moment` takes them.
WallTime moment_flag(std::string_view flag, const std::string& text, WallTime now);

unsigned count_flag(std::string_view flag, const std::string& text, unsigned least, unsigned most);

class Options;

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Options& options) = 0;
  virtual Exit run() = 0;
};

// What a command may declare. It keeps CLI11, which is slow to compile, to one file.
class Options {
 public:
  using Registry = std::vector<std::pair<CLI::App*, std::unique_ptr<Command>>>;
  Options(CLI::App& app, Registry& registry) : app_(app), registry_(registry) {}

  void command(const char* name, const char* summary, const char* example, std::unique_ptr<Command> command);
  // A word that only gathers commands, as `config` does.
  Options group(const char* name, const char* summary, const char* example);

  void flag(const char* name, bool& target, const char* help);
  // A name without dashes is a positional argument.
  void value(const char* name, const char* placeholder, std::optional<std::string>& target, const char* help);
  void value_or(const char* name, const char* placeholder,
                const std::function<void(const std::string&)>& take, const char* implied, const char* help);
  void required(const char* name, const char* placeholder, std::string& target, const char* help);
  void values(const char* name, const char* placeholder, std::vector<std::string>& target, const char* help);

 private:
  CLI::App& app_;
  Registry& registry_;
};

void add_serve(Options& root);
void add_metrics(Options& root);
void add_status(Options& root);
void add_counters(Options& root);
void add_config(Options& root);
void add_record(Options& root);
void add_check(Options& root);
void add_diagnose(Options& root);
void add_events(Options& root);
void add_history(Options& root);
void add_ack(Options& root);
void add_maintenance(Options& root);
void add_verify(Options& root);
void add_top(Options& root);
void add_baseline(Options& root);
void add_fleet(Options& root);
void add_fabric(Options& root);
void add_audit(Options& root);
void add_probe(Options& root);
void add_burst(Options& root);

}  // namespace rdmawatch::cli
