#include "local_reading.hpp"
#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/statistics.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/service/node/fast_sampling.hpp"
#include "report.hpp"

namespace rdmawatch::cli {
namespace {

constexpr std::array directions{Tally::Received, Tally::Sent};

std::string name_of(Tally tally) {
  return std::string(tally_names.at(static_cast<std::size_t>(tally)));
}

Json counts_json(const Sampling& sampling, const Slice& slice) {
  Json json;
  for (std::size_t index = directions.size(); index < tally_names.size(); ++index)
    json[std::string(tally_names.at(index))] =
        sampling.counted.at(index) ? Json(slice.growth.at(index)) : Json();
  return json;
}

std::string slices_csv(const Sampling& sampling) {
  std::string text = "seconds";
  for (std::size_t index = 0; index < tally_names.size(); ++index) {
    if (sampling.counted.at(index)) text.append(",").append(tally_names.at(index));
  }
  for (const Slice& slice : sampling.slices) {
    text += fmt::format("\n{:.6f}", to_seconds(slice.end));
    for (std::size_t index = 0; index < tally_names.size(); ++index) {
      if (sampling.counted.at(index)) text += fmt::format(",{}", slice.growth.at(index));
    }
  }
  return text + "\n";
}

class ShowBursts final : public ReportCommand {
  void declare_own(Options& options) override {
    // Were it declared as required, it would take the word after --demo.
    options.value("port", "PORT", port_, "A port such as mlx5_0/1; required");
    options.value("--duration", "DURATION", duration_, "How long to sample, at most 60s (default: 5s)");
    options.value("--interval", "DURATION", interval_, "Between samples, at least 100us (default: 1ms)");
    options.value("--threshold", "RATE", threshold_,
                  "What counts as a burst, such as 50Gb/s, or packets a second (default: twice the mean)");
    options.value("--csv", "FILE", csv_, "Also write every sample there");
    reading_.declare(options);
  }

  std::optional<double> threshold() const {
    if (!threshold_) return std::nullopt;
    if (!sampling_.in_bytes)
      return count_flag("--threshold, on a device that counts only packets,", *threshold_, 1, UINT32_MAX);
    return require(parse_bit_rate(*threshold_), Exit::Usage).bytes_per_second();
  }

  Json report() override {
    if (!port_) throw CommandError("a port is required, such as mlx5_0/1", Exit::Usage);
    const Duration duration = duration_flag("--duration", duration_.value_or("5s"), 10ms, 1min);
    const Duration interval = duration_flag("--interval", interval_.value_or("1ms"), 100us, 1s);
    if (threshold_ && !parse_unsigned(*threshold_)) require(parse_bit_rate(*threshold_), Exit::Usage);
    if (csv_) require(write_file(*csv_, ""));
    reading_.ports = {*port_};
    reading_.read();
    std::vector<std::pair<const Device*, const Port*>> named;
    for (const Device* device : reading_.health().node().devices()) {
      for (const auto& [number, port] : device->ports) named.emplace_back(device, &port);
    }
    if (named.size() != 1)
      throw CommandError(fmt::format("'{}' names {} readable ports, and one is needed", *port_, named.size()),
                         Exit::Usage);
    const auto [device, port] = named[0];
    sampling_ = require(sample_fast(reading_.runtime(), *device, *port, interval, duration));
    if (csv_) require(write_file(*csv_, slices_csv(sampling_)));

    std::vector<double> periods;
    periods.reserve(sampling_.slices.size());
    for (const Slice& slice : sampling_.slices) periods.push_back(to_seconds(slice.span));
    const Slice whole = sum_of(sampling_.slices);
    Json report{{"device", device->entry.name},
                {"port", port->info.number},
                {"simulated", reading_.runtime().simulated},
                {"samples", periods.size()},
                {"seconds", to_seconds(whole.span)},
                {"period",
                 {{"asked", to_seconds(interval)},
                  {"median", quantile(periods, 0.5)},
                  {"longest", quantile(periods, 1)}}},
                {"unit", sampling_.in_bytes ? "bytes" : "packets"},
                {"totals", counts_json(sampling_, whole)}};
    Json::array_t bursts;
    bool looks_cached = false;
    for (const Tally direction : directions) {
      const Burstiness found = find_bursts(sampling_, direction, threshold());
      report[name_of(direction)] = {
          {"mean", found.mean}, {"p99", found.p99}, {"peak", found.peak}, {"threshold", found.threshold}};
      // Many bursts of one sample each, with nothing at all between them, are what a cached counter looks
      // like.
      const auto moving =
          std::ranges::count_if(sampling_.slices, [&](const Slice& slice) { return slice[direction] > 0; });
      looks_cached |= found.bursts.size() >= 5 && moving <= std::ssize(found.bursts) + 1;
      looks_cached |=
          sampling_.in_bytes && port->last_rate && found.peak > 1.5 * port->last_rate->bytes_per_second();
      for (const Burst& burst : found.bursts) {
        bursts.push_back({{"direction", name_of(direction)},
                          {"start", to_seconds(burst.whole.end - burst.whole.span)},
                          {"seconds", to_seconds(burst.whole.span)},
                          {"amount", burst.whole[direction]},
                          {"peak", burst.peak}});
        bursts.back().update(counts_json(sampling_, burst.whole));
      }
    }
    std::ranges::stable_sort(bursts, {}, [](const Json& burst) { return burst["start"].get<double>(); });
    report["bursts"] = std::move(bursts);
    report["advice"] = {
        fmt::format("bursts shorter than the period of {} are averaged away; a switch's microbursts last "
                    "about 100 µs, and show only through the pause and ECN counts",
                    format_latency(from_seconds(report["period"]["median"].get<double>())))};
    if (looks_cached)
      report["advice"].push_back(
          "the device may refresh its counters less often than they were read, which looks like bursts; "
          "compare with a longer --interval");
    return report;
  }

  std::string rate_text(const Json& per_second) const {
    return sampling_.in_bytes ? format_bit_rate(BitRate::from_bytes_per_second(per_second.get<double>()))
                              : format_quantity(per_second.get<double>()) + " packets/s";
  }

  // Each column is the highest sample in its share of the time, so that no burst is averaged out of the
  // picture.
  std::string plot(Tally tally) const {
    constexpr std::size_t name_and_total = 30;
    const std::size_t most_columns = std::min<std::size_t>(80, terminal_columns() - name_and_total);
    std::vector<std::optional<double>> columns(std::min(most_columns, sampling_.slices.size()));
    for (const Slice& slice : sampling_.slices) {
      auto& column = columns.at(
          static_cast<std::size_t>((slice.end - 1ns) * columns.size() / sampling_.slices.back().end));
      column = std::max(column.value_or(0), slice.per_second(tally));
    }
    return sparkline(columns);
  }

  void show(const Json& report) const override {
    const auto time = [](const Json& seconds) { return format_latency(from_seconds(seconds.get<double>())); };
    print(paint(unit_of(report), Colour::Bold) +
          fmt::format(": {} samples in {}, one every {} (asked for {}, longest {})\n\n",
                      text_of(report["samples"]), time(report["seconds"]), time(report["period"]["median"]),
                      time(report["period"]["asked"]), time(report["period"]["longest"])));
    Table rates({"", ">mean", ">P99", ">peak"});
    for (const Tally direction : directions) {
      const Json& found = report[name_of(direction)];
      rates.add({{name_of(direction)},
                 {rate_text(found["mean"])},
                 {rate_text(found["p99"])},
                 {rate_text(found["peak"])}});
    }
    Table plots({"", "", ">"});
    for (std::size_t index = 0; index < tally_names.size(); ++index) {
      const auto tally = static_cast<Tally>(index);
      if (sampling_.counted.at(index))
        plots.add(
            {{name_of(tally)}, {plot(tally)}, {text_of(report["totals"].value(name_of(tally), Json()))}});
    }
    print(rates.text() + "\n" + plots.text() + "\n");

    constexpr std::size_t most_listed = 100;
    const Json& bursts = report["bursts"];
    Table table({">start", "direction", ">length", sampling_.in_bytes ? ">bytes" : ">packets", ">peak",
                 ">pauses in", ">pauses out", ">ECN marks", ">wait"});
    for (std::size_t index = 0; index < std::min(bursts.size(), most_listed); ++index) {
      const Json& burst = bursts[index];
      std::vector<Cell> row{{fmt::format("{:.3f} s", burst["start"].get<double>())},
                            {text_of(burst["direction"])},
                            {time(burst["seconds"])},
                            {format_quantity(burst["amount"].get<double>())},
                            {rate_text(burst["peak"])}};
      for (const auto& [name, total] : report["totals"].items())
        row.push_back({total.is_null() ? "-" : text_of(burst[name])});
      table.add(std::move(row));
    }
    print(bursts.empty() ? "No bursts.\n" : table.text());
    if (bursts.size() > most_listed)
      print(fmt::format("{} more are in --json.\n", bursts.size() - most_listed));
  }

  LocalReading reading_;
  std::optional<std::string> port_, duration_, interval_, threshold_, csv_;
  Sampling sampling_;
};

}  // namespace

void add_burst(Options& root) {
  root.command("burst", "Sample a port every millisecond, and show the bursts that averages hide",
               "rdmawatch burst mlx5_0/1 --duration 10s --csv burst.csv", std::make_unique<ShowBursts>());
}

}  // namespace rdmawatch::cli
