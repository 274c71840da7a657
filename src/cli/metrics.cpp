#include "rdmawatch/outputs/metrics.hpp"

#include "local_reading.hpp"
#include "terminal.hpp"

namespace rdmawatch::cli {
namespace {

class Metrics final : public Command {
  void declare(Options& options) override { reading_.declare(options); }

  Exit run() override {
    reading_.read();
    print_verbatim(render_metrics(
        reading_.health(), reading_.now().mono,
        {reading_.runtime().simulated, reading_.runtime().engine->config().node_exporter_compat}));
    return Exit::Success;
  }

  LocalReading reading_;
};

}  // namespace

void add_metrics(Options& root) {
  root.command("metrics",
               "Print one reading in the Prometheus text format; needs no daemon and writes no state",
               "rdmawatch metrics | grep symbol_errors", std::make_unique<Metrics>());
}

}  // namespace rdmawatch::cli
