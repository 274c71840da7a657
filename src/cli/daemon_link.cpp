#include "daemon_link.hpp"

#include <unistd.h>

#include <thread>

#include "rdmawatch/http/client.hpp"
#include "rdmawatch/service/node/routes.hpp"

namespace rdmawatch::cli {
namespace {

http::Request request_of(const char* method, const std::string& route,
                         const DaemonLink::Parameters& parameters) {
  http::Request request{method, "/api/v1/" + route};
  for (const auto& [key, value] : parameters) {
    if (value) request.query[key] = *value;
  }
  return request;
}

Json json_of(const http::Response& response) {
  Json json = Json::parse(response.body, nullptr, false);
  if (response.status == http::StatusCode::Ok && json.is_object()) return json;
  if (json.is_object() && json.value("error", "") == "there is no such route")
    throw CommandError("the daemon is older than this command; restart it", Exit::Failure);
  const std::string message = json.is_object() ? json.value("error", "")
                                               : "the daemon's answer was cut short, or is not understood: " +
                                                     response.body.substr(0, 200);
  throw CommandError(message, response.status == http::StatusCode::BadRequest ? Exit::Usage : Exit::Failure);
}

bool nobody_there(const Result<http::Response>& response) {
  return !response && (response.error().code == ENOENT || response.error().code == ECONNREFUSED);
}

Json sourced(Json json, const char* source) {
  json["source"] = source;
  json["daemon_error"] = json["store"] = json["store_error"] = nullptr;
  return json;
}

void declare_socket(Options& options, ConfigFlags& flags) {
  options.value("--socket", "PATH", flags.socket,
                "The daemon's Unix socket (default: the config's, else your own daemon's, else "
                "/run/rdmawatch/rdmawatch.sock)");
}

}  // namespace

std::string operator_name() {
  for (const char* variable : {"SUDO_USER", "USER", "LOGNAME"}) {
    if (const char* name = std::getenv(variable); name != nullptr && *name != 0) return name;
  }
  return geteuid() == 0 ? "root" : fmt::format("user {}", geteuid());
}

void DaemonLink::declare_for_change(Options& options) {
  declare_socket(options, reading_.flags);
  declare_config_file(options, reading_.flags);
}

void DaemonLink::declare(Options& options) {
  declare_for_change(options);
  declare_demo(options, reading_.demo);
}

void DaemonLink::declare_with_fallback(Options& options) {
  declare_socket(options, reading_.flags);
  reading_.declare(options);
  reading_.with_store = true;
  options.value(
      "--state-dir", "DIR", reading_.flags.state_dir,
      "Without a daemon: the folder whose store is read, and never written (default: the daemon's)");
}

Result<http::Response> DaemonLink::ask_daemon(const http::Request& request, Duration patience) const {
  // A config that the daemon refused must not keep anyone from talking to it.
  const auto config = load_config(reading_.flags);
  if (!config && reading_.flags.file && !reading_.flags.socket && request.path != "/api/v1/reload")
    throw CommandError(config.error().message, Exit::Usage);
  const Config settings = config.value_or(Config{.socket = reading_.flags.socket});
  auto response = http::fetch(socket_of(settings), request, patience);
  return nobody_there(response) && !settings.socket ? http::fetch(system_socket, request, patience)
                                                    : response;
}

http::Response DaemonLink::ask_own_reading(const http::Request& request) const {
  http::Response response;
  const Routes routes = node_routes(*reading_.runtime().engine, reading_.runtime().simulated,
                                    [this] { return reading_.now(); });
  route(routes, request, [&](http::Response answer) { response = http::whole(std::move(answer)); });
  return response;
}

Json DaemonLink::call(const http::Request& request, Duration patience) {
  if (reading_.demo) {
    reading_.read();
    return json_of(ask_own_reading(request));
  }
  const auto response = ask_daemon(request, patience);
  if (!response)
    throw CommandError("cannot reach the daemon, which this command needs: " + response.error().message,
                       Exit::Failure);
  return json_of(*response);
}

Json DaemonLink::get(const std::string& route, const Parameters& parameters, Duration patience) {
  return call(request_of("GET", route, parameters), patience);
}

Json DaemonLink::post(const std::string& route, const Parameters& parameters) {
  return call(request_of("POST", route, parameters));
}

Json DaemonLink::get_or_read(const std::string& route, const Parameters& parameters, Duration patience,
                             Duration watch_for) {
  const http::Request request = request_of("GET", route, parameters);
  if (reading_.demo) return sourced(call(request), "demo");
  Json daemon_error;
  if (tries_daemon()) {
    const auto response = ask_daemon(request, patience);
    if (response) return sourced(json_of(*response), "daemon");
    if (!nobody_there(response)) daemon_error = response.error().message;
  }
  Json answer = read(route, parameters, watch_for);
  answer["daemon_error"] = daemon_error;
  return answer;
}

Json DaemonLink::read(const std::string& route, const Parameters& parameters, Duration watch_for) {
  reading_.read();
  if (!reading_.health().node().devices().empty()) std::this_thread::sleep_for(watch_for);
  reading_.read();
  reading_.judge_without_waiting();
  Json answer = sourced(json_of(ask_own_reading(request_of("GET", route, parameters))),
                        reading_.demo ? "demo" : "own_reading");
  if (const auto& store = reading_.store)
    (*store ? answer["store"] = **store : answer["store_error"] = store->error().message);
  return answer;
}

}  // namespace rdmawatch::cli
