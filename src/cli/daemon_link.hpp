#pragma once

#include "local_reading.hpp"
#include "rdmawatch/http/message.hpp"
#include "report.hpp"

namespace rdmawatch::cli {

// The options and the work of a command that asks the daemon.
class DaemonLink {
 public:
  void declare(Options& options);
  // Without --demo, since a change needs a running daemon.
  void declare_for_change(Options& options);
  // For a command that can take a reading of its own when there is no daemon.
  void declare_with_fallback(Options& options);

  // Parameters without a value are left out.
  using Parameters = std::map<std::string, std::optional<std::string>>;
  static constexpr Duration usual_patience = 35s;
  Json get(const std::string& route, const Parameters& parameters = {}, Duration patience = usual_patience);
  Json post(const std::string& route, const Parameters& parameters = {});
  // Without a daemon, reads the devices twice, `watch_for` apart. The answer's `source` says which it was,
  // and `daemon_error` why a daemon that is there could not be asked.
  Json get_or_read(const std::string& route, const Parameters& parameters, Duration patience,
                   Duration watch_for);

  // The same, without asking a daemon.
  Json read(const std::string& route, const Parameters& parameters, Duration watch_for);
  // Whoever names a sysfs root means that tree, not whatever a daemon happens to watch.
  bool tries_daemon() const { return !reading_.flags.sysfs_root || reading_.flags.socket; }
  LocalReading& reading() { return reading_; }

 private:
  Result<http::Response> ask_daemon(const http::Request& request, Duration patience) const;
  http::Response ask_own_reading(const http::Request& request) const;
  Json call(const http::Request& request, Duration patience = usual_patience);

  LocalReading reading_;
};

// Who runs this command, through sudo too.
std::string operator_name();

}  // namespace rdmawatch::cli
