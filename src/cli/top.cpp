#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "local_reading.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/port_load.hpp"
#include "rdmawatch/node/sources/process_owner.hpp"
#include "rdmawatch/node/sources/queue_pairs.hpp"
#include "rdmawatch/node/sources/sysfs.hpp"
#include "rdmawatch/service/node/live_polling.hpp"
#include "screen.hpp"
#include "terminal.hpp"

namespace rdmawatch::cli {
namespace {

template <typename T>
Cell cell(const std::optional<T>& value, std::string (*format)(T), Colour above_zero = Colour::Plain) {
  if (!value) return {"-", Colour::Faint};
  return {format(*value), *value > T{} ? above_zero : Colour::Plain};
}

// Of the priority that was paused most.
Cell pause_cell(const PortLoad& load, std::optional<double> PauseLoad::* direction) {
  const auto worst = std::ranges::max_element(load.pauses, {}, direction);
  if (worst == load.pauses.end()) return {"-", Colour::Faint};
  Cell share = cell((*worst).*direction, format_percent, Colour::Yellow);
  if ((*worst).*direction > 0.0 && !worst->priority.empty()) share.text += " p" + worst->priority;
  return share;
}

std::string users_of(const Node& node, const UnitId& port) {
  std::vector<std::string> names;
  for (const Workload& workload : node.workloads().on(port, WallTime::max(), WallTime::max()))
    names.push_back(to_string(workload));
  return join_some(names, 1);
}

std::string port_table(const Node& node, MonoTime now, Duration window) {
  Table table({"port", "state", ">rate", ">received", ">sent", ">errors/s", ">paused", ">pausing", ">ECN",
               "used by"});
  for (const Device* device : node.devices()) {
    for (const auto& [number, port] : device->ports) {
      const PortView view(*device, port, now);
      const PortLoad load = load_of(view, window);
      const bool known = view.status != nullptr && view.status->state;
      table.add({{unit_name(device->entry.name, number)},
                 {std::string(known ? to_string(*view.status->state) : "unknown"),
                  view.up() == true ? Colour::Green : Colour::Red},
                 cell(known ? view.status->rate() : std::nullopt, format_bit_rate),
                 cell(load.received, format_bit_rate),
                 cell(load.sent, format_bit_rate),
                 cell(load.errors_per_second, format_quantity, Colour::Red),
                 pause_cell(load, &PauseLoad::received),
                 pause_cell(load, &PauseLoad::sent),
                 cell(load.marked_share, format_percent, Colour::Yellow),
                 {users_of(node, view.unit())}});
    }
  }
  return node.devices().empty() ? "No RDMA devices.\n" : table.text();
}

// It may block in a driver.
std::string process_table(const Listing& devices) {
  Table table({"device", ">process", "command", "of", ">queue pairs", ">of them UD"});
  for (const DeviceEntry& device : devices) {
    const auto pairs = device.guid ? list_queue_pairs(device.name, *device.guid) : Error{"it has no GUID"};
    if (!pairs) {
      table.add({{device.name}, {"-"}, {"not listed: " + pairs.error().message, Colour::Faint}});
      continue;
    }
    std::map<std::optional<pid_t>, std::pair<unsigned, unsigned>> held;
    for (const QueuePair& pair : *pairs) {
      ++held[pair.process].first;
      if (pair.unreliable_datagram) ++held[pair.process].second;
    }
    for (const auto& [process, counts] : held) {
      const auto owner = process > 0 ? owner_of(*process).value_or(std::nullopt) : std::nullopt;
      table.add({{device.name},
                 {process > 0 ? std::to_string(*process) : "-"},
                 {process ? read_text(fmt::format("/proc/{}/comm", *process)) : "(kernel)"},
                 {owner ? to_string(*owner) : ""},
                 {std::to_string(counts.first)},
                 {std::to_string(counts.second)}});
    }
  }
  return table.text();
}

class Top final : public Command {
  void declare(Options& options) override {
    options.value("--interval", "DURATION", interval_text_, "How often to read and redraw (default: 2s)");
    options.flag("--processes", show_processes_,
                 "Start with the processes that hold queue pairs, as the key p shows them");
    reading_.declare_ports(options);
    reading_.declare(options);
  }

  Exit run() override {
    interval_ = duration_flag("--interval", interval_text_.value_or("2s"), 100ms, 1min);
    if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0)
      throw CommandError("top needs a terminal; 'counters --interval' serves a script", Exit::Usage);
    reading_.read();
    const NodeRuntime& runtime = reading_.runtime();
    Config config = runtime.engine->config();
    config.intervals = intervals_with({});
    for (const Source source :
         {Source::State, Source::Counters, Source::DriverCounters, Source::Ethtool, Source::Workloads})
      config.intervals[source] = interval_;
    runtime.engine->reconfigure(config);
    runtime.poller->reconfigure();

    EventLoop loop;
    Screen screen;
    const LivePolling polling(loop, *runtime.poller, *runtime.engine);
    loop.on_signals({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH}, [&](int number) {
      if (number == SIGTSTP) screen.suspend();
      number == SIGTSTP || number == SIGWINCH ? draw() : loop.stop();
    });
    const int blocking = fcntl(STDIN_FILENO, F_GETFL);
    const auto keys = loop.on_readable(STDIN_FILENO, [&] { read_key(loop); });
    // The loop made stdin non-blocking, and with it stdout, which is the same open terminal.
    fcntl(STDIN_FILENO, F_SETFL, blocking);
    Timer redraw(loop, [&] {
      draw();
      redraw.set(Instant::now().mono + interval_);
    });
    redraw.set(Instant::now().mono);
    if (show_processes_) list_processes(loop);
    loop.run();
    return Exit::Success;
  }

  void read_key(EventLoop& loop) {
    std::array<char, 64> typed{};
    const ssize_t count = read(STDIN_FILENO, typed.data(), typed.size());
    if (count <= 0 || std::ranges::count(typed, 'q') > 0) return loop.stop();
    if (std::ranges::count(typed, 'p') % 2 == 0) return;
    show_processes_ = !show_processes_;
    if (show_processes_) list_processes(loop);
    draw();
  }

  // Once for each request, since it costs a driver query for every queue pair.
  void list_processes(EventLoop& loop) {
    if (reading_.runtime().simulated) {
      processes_ = "No process holds queue pairs on a simulated node.\n";
      return;
    }
    Listing devices;
    for (const Device* device : reading_.health().node().devices()) devices.push_back(device->entry);
    processes_ = "Listing queue pairs...\n";
    lister_.submit([this, devices, post = loop.poster()] {
      post([this, table = process_table(devices)] {
        processes_ = table;
        draw();
      });
    });
  }

  void draw() const {
    const Instant now = Instant::now();
    const std::string title =
        fmt::format("{}{}  {}", reading_.runtime().simulated ? "SIMULATED  " : "",
                    reading_.health().host().name, format_clock(now.wall, now.wall, Precision::Second));
    Screen::draw(fmt::format(
        "{}  {}\n\n{}\n{}", paint(title, Colour::Bold), paint("q: quit  p: processes", Colour::Faint),
        port_table(reading_.health().node(), now.mono, interval_), show_processes_ ? processes_ : ""));
  }

  LocalReading reading_;
  std::optional<std::string> interval_text_;
  Duration interval_{};
  bool show_processes_ = false;
  std::string processes_;
  WorkerPool lister_{1};
};

}  // namespace

void add_top(Options& root) {
  root.command("top", "Watch throughput, errors, pauses and ECN marks of each port, live",
               "rdmawatch top --interval 1s", std::make_unique<Top>());
}

}  // namespace rdmawatch::cli
