#include "rdmawatch/service/node/record.hpp"

#include <csignal>
#include <cstdio>

#include "rdmawatch/node/sources/recording.hpp"
#include "rdmawatch/service/node/live_polling.hpp"

namespace rdmawatch {

Result<std::size_t> record(NodeRuntime& runtime, const std::string& path, Duration duration) {
  // "x": a recording of a fault that has passed cannot be made again.
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "wxe"), std::fclose);
  if (!file) return system_error(path, errno);
  std::signal(SIGXFSZ, SIG_IGN);

  EventLoop loop;
  std::optional<Error> failure;
  std::uintmax_t size = 0;
  const auto write = [&](const std::string& line) {
    if (failure) return;
    size += line.size();
    if (size > RecordingReader::largest_file) {
      failure = Error{path + ": stopped at the limit of 4 GiB; what it holds can be replayed"};
    } else if (std::fputs(line.c_str(), file.get()) < 0 || std::fflush(file.get()) != 0) {
      failure = system_error(path, errno);
    }
    if (failure) loop.stop();
  };

  const Instant start = Instant::now();
  const Node& node = runtime.engine->health().node();
  const auto write_listing = [&](const Listing& listing, Instant at) {
    write(encode_line({at.mono - start.mono, listing}));
  };
  write(encode_line({runtime.engine->health().host().name, start.wall}));
  Listing listing;
  for (const auto& [id, device] : node.all_devices()) listing.push_back(device.entry);
  write_listing(listing, start);

  std::size_t readings = 0;
  runtime.engine->observe({write_listing, [&](const Reading& reading) {
                             ++readings;
                             const std::string& name = node.all_devices().at(reading.device).entry.name;
                             write(encode_line({reading.at.mono - start.mono,
                                                RecordedReading{name, reading.source, reading.took,
                                                                reading.interval, reading.sample}}));
                           }});
  runtime.poller->reconfigure();
  const auto stop_if_done = [&] {
    const MonoTime now = Instant::now().mono;
    if (now >= start.mono + duration && node.ready(now)) loop.stop();
  };
  Timer end(loop, stop_if_done);
  end.set(start.mono + duration);
  loop.on_signals({SIGINT, SIGTERM}, [&](int) { loop.stop(); });
  const LivePolling polling(loop, *runtime.poller, *runtime.engine, stop_if_done);
  if (!failure) loop.run();
  runtime.engine->observe({});
  if (failure) return *failure;
  return readings;
}

}  // namespace rdmawatch
