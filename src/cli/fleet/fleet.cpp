#include "fleet.hpp"

#include <csignal>

#include "../local_reading.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fleet/client.hpp"

namespace rdmawatch::cli {
namespace {

void add_pairs(std::map<std::string, std::string>& pairs, const std::vector<std::string>& written,
               char separator, const char* complaint) {
  for (const std::string& text : written) {
    const auto mark = text.find(separator);
    if (mark == 0 || mark == std::string::npos) throw CommandError(complaint, Exit::Usage);
    pairs[std::string(trim(text.substr(0, mark)))] = trim(text.substr(mark + 1));
  }
}

}  // namespace

void FleetCommand::declare_own(Options& options) {
  declare_question(options);
  options.value("--prometheus", "URL", url_,
                "Its address, with any path prefix (default: the config's fleet.prometheus)");
  options.value("--node-label", "LABEL", node_label_, "The label that names a node (default: instance)");
  options.values("--label", "NAME=VALUE", labels_, "Only series with this label, such as cluster=alpha");
  options.value("--user", "NAME", user_, "For a login");
  options.value("--password-file", "FILE", password_file_, "A file with that user's password");
  options.value("--token-file", "FILE", token_file_, "A file with a bearer token");
  options.value("--ca-file", "FILE", ca_file_, "Trust this CA for https (default: the system's)");
  options.values("--header", "'NAME: VALUE'", headers_, "Send this too, such as 'X-Scope-OrgID: hpc'");
  declare_config_file(options, flags_);
}

Json FleetCommand::report() {
  fleet::Settings settings = require(load_config(flags_), Exit::Usage).fleet;
  if (token_file_) settings.user = settings.password_file = std::nullopt;
  if (user_) settings.token_file.reset();
  for (const auto& [setting, flag] : {std::pair{&settings.prometheus, &url_},
                                      {&settings.user, &user_},
                                      {&settings.password_file, &password_file_},
                                      {&settings.token_file, &token_file_},
                                      {&settings.ca_file, &ca_file_}}) {
    if (*flag) *setting = *flag;
  }
  settings.node_label = node_label_.value_or(settings.node_label);
  add_pairs(settings.headers, headers_, ':', "write a header as 'NAME: VALUE'");
  add_pairs(settings.labels, labels_, '=', "write a label as NAME=VALUE");
  if (!fleet::is_label_name(settings.node_label) ||
      !std::ranges::all_of(settings.labels,
                           [](const auto& label) { return fleet::is_label_name(label.first); }))
    throw CommandError("a label's name has only letters, digits and underscores", Exit::Usage);
  const auto prometheus = require(open_prometheus(settings), Exit::Usage);
  // OpenSSL writes without MSG_NOSIGNAL.
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  Json answer = ask(*prometheus, settings, Instant::now().wall);
  std::signal(SIGPIPE, before);
  return answer;
}

void FleetCommand::show_not_seen(const Json& report) {
  for (const Json& sentence : report["not_seen"])
    print(wrap("Not seen: " + text_of(sentence) + ".", 0, Colour::Yellow));
}

void add_fleet(Options& root) {
  Options group = root.group("fleet", "Ask Prometheus about many machines: which cable broke a job?",
                             "rdmawatch fleet incident --job 4711");
  for (const auto add : {add_fleet_incident, add_fleet_cables, add_fleet_status}) add(group);
}

}  // namespace rdmawatch::cli
