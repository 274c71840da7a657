#include "session.hpp"

#include <fmt/format.h>

#include "../local_reading.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::cli {

void FabricFlags::declare(Options& options) {
  declare_config_file(options, flags);
  options.value("--port", "PORT", port_,
                "Where to ask from, such as mlx5_0/1 (default: the first active InfiniBand port)");
  options.value("--node-name-map", "FILE", name_map_, "Names for nodes: lines of 0xGUID \"name\"");
  options.value("--m-key-file", "FILE", m_key_file_,
                "The subnet's M_Key, or OpenSM's guid2mkey with one for each port");
  options.value("--vs-key-file", "FILE", vs_key_file_,
                "The same for NVIDIA's vendor key, or OpenSM's guid2vskey");
  options.value("--sa-key-file", "FILE", sa_key_file_, "A file with the subnet administrator's key");
  options.value("--window", "N", window_, "Counter requests in flight (default: 64)");
  options.value("--smp-window", "N", smp_window_, "Subnet management requests in flight (default: 4)");
  options.value("--rate-limit", "N", rate_limit_, "At most this many requests a second (default: no limit)");
  options.value("--timeout", "DURATION", timeout_, "How long to wait for each reply (default: 500ms)");
  options.value("--retries", "N", retries_, "How often to ask again (default: 2)");
  options.value("--manager-patience", "DURATION", manager_patience_,
                "How long a busy subnet manager may be mute (default: 40s)");
}

void FabricFlags::declare_expectations(Options& options) {
  options.value("--expect-width", "WIDTH", width_, "What every link should have, such as 4X");
  options.value("--expect-speed", "SPEED", speed_, "What every link should run at, such as HDR");
}

void FabricFlags::declare_phy(Options& options) {
  options.flag("--phy", phy_,
               "Also read NVIDIA's registers: bit errors, modules, serials, fans and temperatures");
}

const ConfigFlags& FabricFlags::checked() {
  flags.for_fabric = [given = *this](fabric::Settings& settings) {
    if (given.port_) settings.port = given.port_;
    if (given.phy_) settings.phy = true;
    if (given.name_map_) settings.node_name_map = given.name_map_;
    if (given.m_key_file_) settings.m_key_file = given.m_key_file_;
    if (given.vs_key_file_) settings.vs_key_file = given.vs_key_file_;
    if (given.manager_patience_)
      settings.manager_patience =
          duration_flag("--manager-patience", *given.manager_patience_, {}, fabric::longest_manager_patience);
    if (given.sa_key_file_) settings.sa_key_file = given.sa_key_file_;
    fabric::RequestLimits& limits = settings.limits;
    if (given.window_) limits.window = count_flag("--window", *given.window_, 1, fabric::widest_window);
    if (given.smp_window_)
      limits.smp_window = count_flag("--smp-window", *given.smp_window_, 1, fabric::widest_window);
    if (given.rate_limit_)
      limits.rate_limit = count_flag("--rate-limit", *given.rate_limit_, 0, fabric::highest_rate_limit);
    if (given.retries_) limits.retries = count_flag("--retries", *given.retries_, 0, fabric::most_retries);
    if (given.timeout_)
      limits.timeout =
          duration_flag("--timeout", *given.timeout_, fabric::shortest_timeout, fabric::longest_timeout);
    if (given.width_)
      settings.expectations.push_back({.lanes = require(fabric::parse_lanes(*given.width_), Exit::Usage)});
    if (given.speed_)
      settings.expectations.push_back({.speed = require(fabric::parse_speed(*given.speed_), Exit::Usage)});
  };
  fabric::Settings trial;
  flags.for_fabric(trial);
  return flags;
}

void FabricCommand::declare_own(Options& options) {
  declare_arguments(options);
  flags.declare(options);
}

fabric::MadClient& FabricCommand::client() {
  if (!client_) {
    transport_ = require(fabric::open_umad(config_.fabric.port));
    client_.emplace(*transport_, config_.fabric.limits, files_.keys).on_progress =
        std::bind_front(&FabricCommand::on_progress, this);
  }
  return *client_;
}

fabric::Subnet FabricCommand::discover() {
  fabric::Subnet subnet = require(fabric::discover(client(), names()));
  std::ranges::move(gaps_in(subnet), std::back_inserter(gaps));
  vantage = subnet.vantage;
  return subnet;
}

void FabricCommand::on_progress(std::string_view stage, std::uint64_t settled, std::uint64_t asked) {
  const bool new_stage = std::exchange(stage_, stage) != stage;
  if (new_stage) {
    log += fmt::format("{} {}; so far {} requests, {} without an answer\n", format_time(Instant::now().wall),
                       stage, client_->traffic().sent, client_->traffic().timeouts);
  }
  if (!shows_progress() || (!new_stage && client_->now() < next_drawing_)) return;
  next_drawing_ = client_->now() + 100ms;
  draw_progress(static_cast<double>(settled) / static_cast<double>(asked),
                fmt::format("{} {}/{}", stage, settled, asked));
}

Json FabricCommand::report() {
  config_ = require(load_config(flags.checked()), Exit::Usage);
  files_ = require(read_site_files(config_.fabric), Exit::Usage);
  warn_of(config_.warnings);
  warn_of(files_.warnings);
  const std::unique_ptr<FabricCommand, void (*)(FabricCommand*)> tidy_up(this, [](FabricCommand* command) {
    erase_progress();
    command->client_.reset();
    command->transport_.reset();
  });
  Json result = inquire();
  if (client_ && client_->failure()) throw CommandError(client_->failure()->message, Exit::Failure);
  if (result.contains("partial")) return result;
  Json whole = gaps_json(gaps);
  if (vantage) whole["seen_from"] = vantage_json(*vantage);
  whole.get_ref<Json::object_t&>().reserve(whole.size() + result.size());
  for (auto& [key, value] : result.get_ref<Json::object_t&>()) whole[key] = std::move(value);
  return whole;
}

void FabricCommand::show(const Json& report) const {
  show_body(report);
  for (const Json& gap : report["unchecked"])
    print(wrap(fmt::format("Could not check {}: {}.", text_of(gap["check"]), text_of(gap["reason"])), 0,
               Colour::Yellow));
  // A scan always says it; a listing does where there was a choice.
  if (vantage && vantage->elsewhere && !vantage->elsewhere->empty())
    print(wrap(describe(*vantage), 0, Colour::Faint));
}

std::string end_of(const Json& end) {
  return text_of(end["name"]) + "/" + text_of(end["port"]);
}

void print_records(const Json& records, const std::vector<std::string_view>& keys,
                   std::string_view if_empty) {
  Table table(keys);
  for (const Json& record : records) {
    std::vector<Cell> row;
    row.reserve(keys.size());
    for (const std::string_view key : keys) row.push_back({text_of(record[std::string(key)])});
    table.add(std::move(row));
  }
  print(records.empty() ? std::string(if_empty) + "\n" : table.text());
}

void add_fabric(Options& root) {
  Options group =
      root.group("fabric", "Look at the whole InfiniBand subnet", "rdmawatch fabric scan -o report");
  for (const auto add : {add_fabric_scan, add_fabric_listings, add_fabric_cables, add_fabric_path,
                         add_fabric_sa, add_fabric_diff, add_fabric_serve})
    add(group);
}

}  // namespace rdmawatch::cli
