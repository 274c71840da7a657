#include "rdmawatch/service/node/fast_sampling.hpp"

#include <sys/prctl.h>

#include <thread>

namespace rdmawatch {
namespace {

// For each Tally, the counters that can stand for it, best first.
std::array<std::vector<std::string_view>, tally_names.size()> candidates_for(bool in_bytes) {
  const auto traffic = [&](std::string_view port_bytes, std::string_view wire_bytes,
                           std::string_view packets) {
    return in_bytes ? std::vector{port_bytes, wire_bytes} : std::vector{packets};
  };
  return {traffic("port_receive_bytes", "phy_receive_bytes", "port_receive_packets"),
          traffic("port_transmit_bytes", "phy_transmit_bytes", "port_transmit_packets"),
          {"pfc_pause_frames_received", "pfc_any_priority_frames_received", "link_pause_frames_received"},
          {"pfc_pause_frames_sent", "pfc_any_priority_frames_sent", "link_pause_frames_sent"},
          {"ecn_marked_packets"},
          {"port_transmit_wait_ticks"}};
}

class Sampler {
 public:
  Sampler(const NodeRuntime& runtime, const Device& device, const Port& port)
      : port_(port), request_{device.entry, *device.info} {
    auto options = std::make_shared<ReadOptions>();
    sampling.in_bytes = choose(runtime, true, *options);
    if (!sampling.in_bytes) choose(runtime, false, *options);
    request_.info.ports = {port.info};
    request_.options = std::move(options);
    for (const std::string& netdev : port.info.physical_netdevs()) request_.netdevs.insert(netdev);
  }

  // The totals since the first reading, and when the traffic counters were read.
  Result<std::pair<Tallies, MonoTime>> read() {
    std::optional<MonoTime> traffic_read;
    for (const auto& [source, reader] : readers_) {
      const Instant at = Instant::now();
      const Sample sample = reader->read(request_, at);
      if (!traffic_read) traffic_read = at.mono + (Instant::now().mono - at.mono) / 2;
      if (const auto* failure = std::get_if<Error>(&sample.payload)) return *failure;
      std::vector<const CounterBlock*> blocks;
      if (const auto* all = std::get_if<CounterBlocks>(&sample.payload)) {
        for (const CounterBlock& block : *all) {
          if (block.port == port_.info.number) blocks.push_back(&block);
        }
      }
      counters_.ingest(blocks,
                       {source, at, family_of_driver(request_.entry.driver), !port_.info.members.empty()});
    }
    Tallies totals{};
    for (std::size_t index = 0; index < totals.size(); ++index) {
      if (chosen_.at(index) == nullptr) continue;
      for (const auto* entry : counters_.series_of(*chosen_.at(index))) {
        if (entry->second.presence != Presence::Read || entry->second.saturated)
          return Error{entry->second.spelling + " can no longer be read, or is stuck at its maximum"};
        totals.at(index) += entry->second.total;
      }
    }
    return std::pair(totals, *traffic_read);
  }

  Sampling sampling;

 private:
  bool choose(const NodeRuntime& runtime, bool in_bytes, ReadOptions& options) {
    for (std::size_t index = 0; const auto& names : candidates_for(in_bytes)) {
      for (const std::string_view name : names) {
        for (const auto* entry : port_.counters.series_of(known_counter(name))) {
          const Series& series = entry->second;
          if (series.presence != Presence::Read || series.saturated ||
              (name == "port_transmit_wait_ticks" && port_.info.link_layer != LinkLayer::InfiniBand))
            continue;
          chosen_.at(index) = entry->first.counter;
          options.only_counters.insert(series.spelling);
          if (std::ranges::count(readers_, series.source, &Reader::first) == 0)
            readers_.emplace_back(series.source, runtime.hardware->open(series.source));
        }
        if (chosen_.at(index) != nullptr) break;
      }
      sampling.counted.at(index) = chosen_.at(index) != nullptr;
      if (!sampling.counted[0] || (index > 0 && !sampling.counted[1])) return false;
      ++index;
    }
    return true;
  }

  using Reader = std::pair<Source, std::shared_ptr<SourceReader>>;
  const Port& port_;
  ReadRequest request_;
  std::array<const Counter*, tally_names.size()> chosen_{};
  std::vector<Reader> readers_;  // the traffic's first
  CounterSet counters_;
};

}  // namespace

Result<Sampling> sample_fast(const NodeRuntime& runtime, const Device& device, const Port& port,
                             Duration interval, Duration duration) {
  Sampler sampler(runtime, device, port);
  if (!sampler.sampling.counted[0] || !sampler.sampling.counted[1])
    return Error{"the port has no traffic counters that can be read and are not stuck"};
  prctl(PR_SET_TIMERSLACK, 1UL);
  auto before = sampler.read();
  if (!before) return before.error();
  const MonoTime start = before->second;
  while (before->second - start < duration) {
    // On a grid, but never so soon that a short slice would make a rate out of nothing.
    const Duration elapsed = before->second - start + interval / 2;
    std::this_thread::sleep_until(start + (elapsed / interval + 1) * interval);
    auto after = sampler.read();
    if (!after) return after.error();
    Slice& slice =
        sampler.sampling.slices.emplace_back(Slice{after->second - start, after->second - before->second});
    std::ranges::transform(after->first, before->first, slice.growth.begin(), std::minus());
    before = std::move(after);
  }
  return std::move(sampler.sampling);
}

}  // namespace rdmawatch
