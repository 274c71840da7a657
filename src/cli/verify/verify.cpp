#include <future>
#include <thread>

#include "../daemon_link.hpp"
#include "load.hpp"
#include "watch.hpp"

namespace rdmawatch::cli {
namespace {

// How little a short watch proves, if it does: RdmaSymbolErrors warns from this ratio on.
std::string caveat_for(const Json& end) {
  const double wanted = *rule_of(RuleId::SymbolErrors).defaults.warning;
  const double proven = end["bit_error_ratio_below"].get<double>();
  if (proven <= wanted) return "";
  const Duration needed =
      std::chrono::ceil<std::chrono::minutes>(from_seconds(end["seconds"].get<double>() * proven / wanted));
  return fmt::format(" That proves little: alerts begin at {:.0e}, and to rule that out takes --for {}.",
                     wanted, format_duration(needed));
}

void show_end(const Json& end) {
  if (end["mode"].is_null()) return;
  print(paint(text_of(end["name"]), Colour::Bold) + "\n");
  Table table({"", ""});
  table.add({{"link"}, {text_of(end["mode"])}});
  if (!end["pcie"].is_null()) table.add({{"PCIe"}, {text_of(end["pcie"])}});
  table.add({{"watched for"}, {format_age(from_seconds(end["seconds"].get<double>()))}});
  table.add({{"drops"}, {text_of(end["drops"])}});
  table.add({{"errors"},
             {end["errors"].is_null() ? "unknown: the port has no error counters"
              : end["errors"].empty() ? "0"
                                      : "yes; they are listed below"}});
  table.add({{"serial"},
             {end["serial"].is_null()
                  ? "unknown"
                  : text_of(end["serial"]) + (end["serial_changed"] == true
                                                  ? ", changed from " + text_of(end["earlier_serial"])
                                                  : ", unchanged")}});
  print(table.text(2));
}

class Verify final : public ReportCommand {
  void declare_own(Options& options) override {
    options.required("port", "PORT", port_,
                     "A port or device; with the fabric's socket, either end of a cable, or a host");
    options.required("--for", "DURATION", duration_, "How long to watch it, from 1s to 24h");
    options.value("--peer", "HOST", peer_, "Also send traffic to this name or address of another RDMA port");
    options.flag("--clear", clear_, "If it is good, end the port's alerts");
    options.value("--note", "TEXT", note_, "With --clear: what was done, for the timeline");
    daemon_.declare_for_change(options);
  }

  Json ask() { return daemon_.get("link", {{"port", port_}}); }

  Json report() override {
    const Duration duration = duration_flag("--for", duration_, 1s, 24h);
    const auto peer = peer_ ? std::optional(require(probe::resolve(*peer_))) : std::nullopt;
    DaemonLink::Parameters clearing{
        {"port", port_}, {"note", note_}, {"by", operator_name()}, {"dry_run", "true"}};
    // A refusal must not wait for the end.
    if (clear_) daemon_.post("clear", clearing);
    clearing.erase("dry_run");
    LinkWatch watch(duration);
    std::atomic<bool> stop = false;
    std::future<Result<Json>> load;
    // Also when the daemon goes away.
    const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> tidy_up(
        &stop, [](std::atomic<bool>* flag) {
          *flag = true;
          erase_progress();
        });
    std::optional<Json> loaded;
    for (Json seen = ask();; seen = ask()) {
      if (peer && seen["ends"].size() != 1)
        throw CommandError("--peer loads one port of this node, so name just one", Exit::Usage);
      watch.take(seen);
      if (watch.is_over()) break;
      if (peer && watch.has_begun() && !load.valid() && !loaded)
        load = std::async(std::launch::async, load_link, seen["ends"][0], *peer, duration, std::cref(stop));
      if (load.valid() && load.wait_for(0s) == std::future_status::ready) loaded = require(load.get());
      draw_progress(watch.progress(), watch.has_begun() && watch.progress() < 1
                                          ? "watching " + port_
                                          : "waiting for the daemon's next reading");
      std::this_thread::sleep_for(200ms);
    }
    stop = true;
    if (load.valid()) loaded = require(load.get());
    if (loaded && !(*loaded)["failure"].is_null())
      watch.add_fault(fmt::format("The traffic to {} failed: {}.", *peer_, text_of((*loaded)["failure"])));
    if (loaded && (*loaded)["lost"] != 0)
      watch.add_fault(fmt::format("{} probes to {} were lost.", text_of((*loaded)["lost"]), *peer_));

    Json outcome = watch.outcome();
    outcome["load"] = loaded.value_or(nullptr);
    outcome["cleared"] = nullptr;
    if (clear_ && outcome["result"] == "good") outcome.update(daemon_.post("clear", clearing));
    return outcome;
  }

  void show(const Json& report) const override {
    for (const Json& end : report["ends"]) show_end(end);
    if (const Json& load = report["load"]; !load.is_null()) {
      print(wrap(load["kind"] == "bandwidth"
                     ? fmt::format("It carried {} to {}.",
                                   format_bit_rate({load["bits_per_second"].get<double>()}), *peer_)
                     : fmt::format("It carried {} round trips to {}. For full load, run 'rdmawatch probe "
                                   "bandwidth --listen' there first.",
                                   text_of(load["sent"]), *peer_),
                 0));
    }
    if (report["result"] != "good") {
      print(paint(report["result"] == "bad" ? "Not good." : "Cannot tell.", Colour::Red) +
            (clear_ ? " No alert was cleared.\n" : "\n"));
      for (const Json& problem : report["problems"]) print(wrap(text_of(problem), 2));
      return;
    }
    const Json weakest =
        std::ranges::max(report["ends"], {}, [](const Json& end) { return end["bit_error_ratio_below"]; });
    print(wrap(weakest["bit_error_ratio_below"].is_null()
                   ? "Good: it stayed up. Nothing is known of its bit errors."
                   : fmt::format("Good. Its bit error ratio is below {:.1e}, with 95% confidence.{}",
                                 weakest["bit_error_ratio_below"].get<double>(), caveat_for(weakest)),
               0, Colour::Green));
    print_cleared(report["cleared"]);
  }

  Exit status_of(const Json& report) const override {
    return report["result"] == "good"  ? Exit::Success
           : report["result"] == "bad" ? Exit::Failure
                                       : Exit::Unknown;
  }

  DaemonLink daemon_;
  std::string port_;
  std::string duration_;
  std::optional<std::string> peer_;
  std::optional<std::string> note_;
  bool clear_ = false;
};

}  // namespace

void add_verify(Options& root) {
  root.command("verify", "Watch a port, and say whether its repair is good",
               "rdmawatch verify mlx5_3/1 --for 15m --clear", std::make_unique<Verify>());
}

}  // namespace rdmawatch::cli
