#include "rdmawatch/service/node/one_shot.hpp"

#include "rdmawatch/service/node/live_polling.hpp"

namespace rdmawatch {
namespace {

constexpr Duration answer_patience = 2s;

}  // namespace

Config one_shot_config(Config config) {
  for (const Source source : all_sources) config.intervals[source] = 3650 * 24h;
  return config;
}

Instant read_everything(NodeRuntime& runtime) {
  Poller& poller = *runtime.poller;
  for (const auto& [id, device] : runtime.engine->health().node().all_devices()) {
    for (const Source source : all_sources) poller.read_now(id, source);
  }
  EventLoop loop;
  Timer give_up(loop, [&] { loop.stop(); });
  std::size_t outstanding = 0;
  const LivePolling polling(loop, poller, *runtime.engine, [&] {
    const MonoTime now = Instant::now().mono;
    if (std::exchange(outstanding, poller.outstanding()) != outstanding) give_up.set(now + answer_patience);
    if (outstanding == 0 && poller.next_due() > now) loop.stop();
  });
  loop.run();
  poller.fail_outstanding(Error{"no answer within " + format_duration(answer_patience), ETIMEDOUT},
                          Instant::now());
  return Instant::now();
}

}  // namespace rdmawatch
