#include "load.hpp"

#include <numeric>

#include "rdmawatch/probe/measure.hpp"

namespace rdmawatch::cli {

Result<Json> load_link(const Json& end, const probe::IpAddress& peer, Duration duration,
                       const std::atomic<bool>& stop) {
  constexpr unsigned queue_pairs = 4;
  constexpr std::uint32_t message_bytes = 65536;
  constexpr unsigned round_trips_at_a_time = 1000;
  probe::Call call{{peer}, probe::bandwidth_port};
  if (const auto own = probe::IpAddress::parse(text_of(end["address"])); own && own->is_v4() == peer.is_v4())
    call.peer.from = *own;
  const auto elsewhere = [&](const std::string& device,
                             std::optional<PortNumber> port) -> std::optional<Error> {
    if (unit_name(device, port) == text_of(end["name"])) return std::nullopt;
    return Error{fmt::format("traffic to {} leaves by {}, so it cannot load {}", peer.text(),
                             unit_name(device, port), text_of(end["name"]))};
  };

  Json load{
      {"kind", "round_trips"}, {"bits_per_second", nullptr}, {"sent", 0}, {"lost", 0}, {"failure", nullptr}};
  const MonoTime until = Instant::now().mono + duration;
  if (const auto transfer = measure_bandwidth(call, queue_pairs, message_bytes,
                                              std::min(duration, probe::longest_bandwidth_test))) {
    if (const auto wrong = elsewhere(transfer->device, transfer->port)) return *wrong;
    const auto bytes = static_cast<double>(std::reduce(transfer->bytes.begin(), transfer->bytes.end()));
    load["kind"] = "bandwidth";
    load["bits_per_second"] =
        BitRate::from_bytes_per_second(bytes / to_seconds(transfer->took)).bits_per_second;
    if (bytes == 0) load["failure"] = "no message was acknowledged";
    return load;
  }
  call.port = probe::Settings().port;
  std::uint64_t sent = 0;
  std::uint64_t lost = 0;
  while (load["failure"].is_null() && lost == 0 && (sent == 0 || (!stop && Instant::now().mono < until))) {
    const auto path = measure_latency(call, {Service::Reliable}, round_trips_at_a_time, 1s);
    if (!path && sent == 0)
      return Error{
          fmt::format("{} answers no probe: {}. Run 'rdmawatch probe bandwidth --listen --allow ADDRESS' "
                      "there, or let its daemon respond",
                      peer.text(), path.error().message)};
    if (!path) {
      load["failure"] = path.error().message;
      break;
    }
    if (const auto wrong = elsewhere(path->device, path->port)) return *wrong;
    load["sent"] = sent += path->tallies[Service::Reliable].sent;
    load["lost"] = lost += path->tallies[Service::Reliable].lost;
    load["failure"] = or_null(path->failure);
  }
  return load;
}

}  // namespace rdmawatch::cli
