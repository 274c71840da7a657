#include <iostream>
#include <numeric>

#include "local_reading.hpp"
#include "rdmawatch/base/statistics.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/probe/measure.hpp"
#include "report.hpp"

namespace rdmawatch::cli {
namespace {

// What both tests share: calling a peer, or with --listen being one.
class ProbeCommand : public ReportCommand {
 protected:
  ProbeCommand(probe::Purpose purpose, probe::CmPort default_port)
      : purpose_(purpose), default_port_(default_port) {}
  virtual void declare_test(Options& options) = 0;
  virtual Json measure(const probe::Call& call) = 0;
  virtual void show_result(const Json& report) const = 0;

 private:
  void declare_own(Options& options) final {
    options.value("peer", "PEER", peer_, "The IP address of the other end's RDMA port");
    options.value("--from", "ADDRESS", from_,
                  "The address of the port to send from (default: as the routing table says)");
    declare_test(options);
    options.value("--dscp", "N", dscp_, "The DSCP to send with (default: the driver's)");
    options.value(
        "--cm-port", "N", port_,
        fmt::format("The RDMA connection manager's port (default: {})", to_string(default_port_)).c_str());
    options.flag("--listen", listen_, "Be the other end, for one test");
    options.values("--allow", "ADDRESS[/BITS]", allow_, "With --listen: who may call");
    options.value("--wait", "DURATION", wait_, "With --listen: how long to wait for a caller (default: 10m)");
  }

  Json report() final {
    const auto port =
        port_ ? static_cast<probe::CmPort>(count_flag("--cm-port", *port_, 1, UINT16_MAX)) : default_port_;
    if (listen_ == peer_.has_value())
      throw CommandError("name a PEER, or pass --listen at the other end", Exit::Usage);
    if (listen_) return host(port);
    probe::Call call{{require(probe::IpAddress::parse(*peer_), Exit::Usage)}, port};
    if (from_) call.peer.from = require(probe::IpAddress::parse(*from_), Exit::Usage);
    if (dscp_) call.dscp = static_cast<Dscp>(count_flag("--dscp", *dscp_, 0, 63));
    return measure(call);
  }

  Json host(probe::CmPort port) const {
    if (allow_.empty()) throw CommandError("--listen needs --allow, which names who may call", Exit::Usage);
    std::vector<probe::Network> allowed;
    allowed.reserve(allow_.size());
    for (const std::string& text : allow_)
      allowed.push_back(require(probe::Network::parse(text), Exit::Usage));
    const auto hosted = require(
        host_test(purpose_, port, allowed, duration_flag("--wait", wait_.value_or("10m"), 100ms, 24h),
                  [&] { std::cerr << "rdmawatch: listening on RDMA port " << to_string(port) << "\n"; }));
    return {{"connections", hosted.connections}, {"refused", hosted.refused}};
  }

  void show(const Json& report) const final {
    listen_ ? print("The test is over; the caller has its figures.\n") : show_result(report);
  }

  probe::Purpose purpose_;
  probe::CmPort default_port_;
  std::optional<std::string> peer_, from_, dscp_, port_, wait_;
  std::vector<std::string> allow_;
  bool listen_ = false;
};

class ProbeLatency final : public ProbeCommand {
 public:
  ProbeLatency() : ProbeCommand(probe::Purpose::Latency, probe::Settings().port) {}

 private:
  static constexpr std::array<std::pair<const char*, double>, 5> quantiles{
      {{"min", 0}, {"p50", 0.5}, {"p99", 0.99}, {"p99_9", 0.999}, {"max", 1}}};

  void declare_test(Options& options) override {
    options.value("--count", "N", count_, "Round trips on each transport (default: 1000)");
    options.value("--timeout", "DURATION", timeout_, "After which a probe counts as lost (default: 1s)");
    options.value("--transport", "rc|ud", transport_, "Only this one (default: both)");
  }

  Json measure(const probe::Call& call) override {
    std::vector<Service> services(all_services.begin(), all_services.end());
    std::erase_if(services, [&](Service service) {
      return transport_ && lowercase(*transport_) != to_string(service);
    });
    if (services.empty()) throw CommandError("--transport must be rc or ud", Exit::Usage);
    const PathReport path =
        require(measure_latency(call, services, count_flag("--count", count_.value_or("1000"), 1, 10'000'000),
                                duration_flag("--timeout", timeout_.value_or("1s"), 1ms, 30s)));
    Json report{{"device", path.device},
                {"port", or_null(path.port)},
                {"peer", path.peer},
                {"failure", or_null(path.failure)},
                {"transports", Json::array()}};
    for (const Service service : services) {
      const ProbeTally& tally = path.tallies[service];
      if (tally.sent == 0) continue;
      Json& entry = report["transports"].emplace_back(
          Json{{"transport", to_string(service)}, {"sent", tally.sent}, {"lost", tally.lost}});
      for (const auto& [name, share] : quantiles)
        entry[name] =
            tally.round_trips.empty() ? Json() : Json(to_seconds(quantile(tally.round_trips, share)));
    }
    return report;
  }

  void show_result(const Json& report) const override {
    print(paint(fmt::format("Round trips from {} to {}", unit_of(report), text_of(report["peer"])),
                Colour::Bold) +
          "\n");
    Table table({"transport", ">sent", ">lost", ">min", ">P50", ">P99", ">P99.9", ">max"});
    for (const Json& entry : report["transports"]) {
      std::vector<Cell> row{{text_of(entry["transport"])},
                            {text_of(entry["sent"])},
                            {text_of(entry["lost"]), entry["lost"] == 0 ? Colour::Plain : Colour::Red}};
      for (const auto& [name, share] : quantiles)
        row.push_back(
            {entry[name].is_null() ? "-" : format_latency(from_seconds(entry[name].get<double>()))});
      table.add(std::move(row));
    }
    print(table.text());
    if (!report["failure"].is_null())
      print(paint("The connection broke: " + text_of(report["failure"]) + ".", Colour::Red) + "\n");
  }

  Exit status_of(const Json& report) const override {
    if (!report.contains("transports")) return Exit::Success;
    const Json& transports = report["transports"];
    const bool answered = !transports.empty() && std::ranges::none_of(transports, [](const Json& entry) {
      return entry["p50"].is_null();
    });
    return answered && report["failure"].is_null() ? Exit::Success : Exit::Failure;
  }

  std::optional<std::string> count_, timeout_, transport_;
};

class ProbeBandwidth final : public ProbeCommand {
 public:
  ProbeBandwidth() : ProbeCommand(probe::Purpose::Bandwidth, probe::bandwidth_port) {}

 private:
  void declare_test(Options& options) override {
    options.value("--duration", "DURATION", duration_, "How long to send, at most 60s (default: 5s)");
    options.value("--queue-pairs", "N", queue_pairs_, "From 1 to 16 (default: 1)");
    options.value("--size", "BYTES", size_, "Of each message, at most 1048576 (default: 65536)");
  }

  static std::map<std::string, BitRate> limits_of(const probe::Transfer& transfer) {
    Config config;
    config.health.filter.asked = {{.name = escape_glob(transfer.device)}};
    NodeRuntime runtime = require(open_node(one_shot_config(config), nullptr));
    const MonoTime now = read_everything(runtime).mono;
    std::map<std::string, BitRate> limits;
    for (const Device* device : runtime.engine->health().node().devices()) {
      const PortStatus* status = device->ports.contains(transfer.port)
                                     ? device->status_of(device->ports.at(transfer.port), now)
                                     : nullptr;
      if (status != nullptr && status->rate()) limits["link"] = *status->rate();
      if (const auto* pcie = device->latest<PcieReading>(Source::Pcie, now);
          pcie != nullptr && pcie->links.current)
        limits["pcie"] = pcie->links.current->capacity();
    }
    return limits;
  }

  Json measure(const probe::Call& call) override {
    const probe::Transfer transfer = require(measure_bandwidth(
        call, count_flag("--queue-pairs", queue_pairs_.value_or("1"), 1, probe::most_queue_pairs),
        count_flag("--size", size_.value_or("65536"), 1, probe::largest_message),
        duration_flag("--duration", duration_.value_or("5s"), 10ms, probe::longest_bandwidth_test)));
    const std::uint64_t bytes = std::reduce(transfer.bytes.begin(), transfer.bytes.end());
    if (bytes == 0) throw CommandError("no message was acknowledged in that time", Exit::Failure);
    const double rate = BitRate::from_bytes_per_second(static_cast<double>(bytes) / to_seconds(transfer.took))
                            .bits_per_second;
    Json report{{"device", transfer.device},
                {"port", transfer.port},
                {"peer", call.peer.address.text()},
                {"bytes", bytes},
                {"seconds", to_seconds(transfer.took)},
                {"queue_pairs", transfer.bytes},
                {"bits_per_second", rate},
                {"link_bits_per_second", nullptr},
                {"pcie_bits_per_second", nullptr},
                {"limit", nullptr},
                {"share", nullptr}};
    for (const auto& [name, limit] : limits_of(transfer)) {
      report[name + "_bits_per_second"] = limit.bits_per_second;
      if (!report["share"].is_null() && report["share"] >= rate / limit.bits_per_second) continue;
      report["limit"] = name;
      report["share"] = rate / limit.bits_per_second;
    }
    return report;
  }

  void show_result(const Json& report) const override {
    const auto rate = [&](const char* key) {
      return report[key].is_null() ? "unknown" : format_bit_rate({report[key].get<double>()});
    };
    print(paint(fmt::format("{} from {} to {}", rate("bits_per_second"), unit_of(report),
                            text_of(report["peer"])),
                Colour::Bold) +
          fmt::format("; queue pairs: {}\n", report["queue_pairs"].size()));
    print(fmt::format("The link carries {} and PCIe {}, before packet headers.\n",
                      rate("link_bits_per_second"), rate("pcie_bits_per_second")));
    if (report["share"].is_null()) return;
    constexpr double healthy_share = 0.8;
    print(fmt::format("That is {} of what {} can carry.\n", format_percent(report["share"].get<double>()),
                      report["limit"] == "link" ? "the link" : "PCIe"));
    if (report["share"] < healthy_share)
      print(wrap(
          "Try more --queue-pairs and a larger --size, then 'rdmawatch diagnose' at both ends while it runs.",
          0, Colour::Faint));
  }

  std::optional<std::string> duration_, queue_pairs_, size_;
};

}  // namespace

void add_probe(Options& root) {
  Options group =
      root.group("probe", "Measure latency or bandwidth to another host", "rdmawatch probe latency 10.1.0.7");
  group.command("latency", "Round trips over RC and UD, to a daemon that responds or to a listener",
                "rdmawatch probe latency 10.1.0.7 --count 10000", std::make_unique<ProbeLatency>());
  group.command("bandwidth", "A bounded test against a listener at the other end",
                "rdmawatch probe bandwidth 10.1.0.7 --queue-pairs 4", std::make_unique<ProbeBandwidth>());
}

}  // namespace rdmawatch::cli
