#include <filesystem>

#include "../service.hpp"
#include "rdmawatch/base/io/log.hpp"
#include "rdmawatch/fabric/sweep_scheduler.hpp"
#include "rdmawatch/fabric/topology/topology_file.hpp"
#include "routes.hpp"

namespace rdmawatch {
namespace {

// Runs the sweeps on a thread of their own, and brings their results to the engine.
class FabricService final : public DaemonService {
 public:
  FabricService(EventLoop& loop, const Config& config, fabric::SiteFiles files, std::shared_ptr<Store> store)
      : engine_(config, std::move(store), Instant::now()),
        routes_(loop, engine_),
        file_warnings_(files.warnings),
        scheduler_(std::make_shared<fabric::SweepScheduler>(
            [](const fabric::Settings& settings) { return fabric::open_umad(settings.port); }, config.fabric,
            std::move(files))),
        next_round_(loop, [this] { begin_round(); }),
        next_tick_(loop, [this] { tick(); }),
        sweep_thread_(loop) {}

  Engine& engine() override { return engine_; }
  Routes routes() override { return routes_.routes(); }
  std::vector<std::string> warnings() const override { return file_warnings_; }

  void start() override {
    log_skipped_rules();
    begin_round();
    next_tick_.set(Instant::now().mono + tick_interval);
  }

  Status reconfigure(Config config) override {
    auto files = read_site_files(config.fabric);
    if (!files) return files.error();
    file_warnings_ = files->warnings;
    sweep_thread_.run([scheduler = scheduler_, settings = config.fabric, site = std::move(*files)] {
      scheduler->reconfigure(settings, site);
    });
    engine_.reconfigure(std::move(config));
    engine_.evaluate(Instant::now());
    log_skipped_rules();
    return Done{};
  }

  void stop() override {
    scheduler_->stop = true;
    sweep_thread_.run([scheduler = scheduler_] { scheduler->close(); });
    static_cast<void>(sweep_thread_.wait_until_idle(shutdown_patience));
    routes_.wait_until_idle(shutdown_patience);
  }

 private:
  // Each round ticks too; this is for one that hangs.
  static constexpr Duration tick_interval = 5s;

  void tick() {
    const Instant now = Instant::now();
    engine_.tick(now);
    next_tick_.set(now.mono + tick_interval);
  }

  void begin_round() {
    const auto result = std::make_shared<fabric::SweepResult>();
    sweep_thread_.run(
        [result, scheduler = scheduler_, look_again = look_again_] {
          *result = scheduler->round(Instant::now().mono, look_again);
        },
        [this, result] { finish_round(std::move(*result)); });
  }

  void finish_round(fabric::SweepResult result) {
    const Instant now = Instant::now();
    const MonoTime due = result.next_due;
    if (result.snapshot && is_whole(result.snapshot->subnet) && !std::exchange(offered_baseline_, true))
      save_first_baseline(result.snapshot);
    look_again_ = engine_.apply(std::move(result), now);
    next_round_.set(look_again_ ? now.mono : due);
  }

  void save_first_baseline(std::shared_ptr<const fabric::SubnetSnapshot> snapshot) {
    engine_.state().queue().run<Done>(
        [snapshot = std::move(snapshot),
         path = fabric_baseline_path(engine_.config(), "initial")](Store& /*store*/) {
          std::error_code unknown;
          return std::filesystem::exists(path, unknown) ? Done{}
                                                        : write_file(path, format_topology(snapshot->subnet));
        },
        [](const Status& saved) {
          if (!saved) log::warning("{}", saved.error().message);
        });
  }

  void log_skipped_rules() const {
    for (const CustomRule& rule : engine_.config().health.custom_rules) {
      if (!rule.on_fabric)
        log::info("the custom rule {} is skipped; it runs on the fabric only with 'fabric: true'", rule.name);
    }
  }

  FabricEngine engine_;
  FabricRoutes routes_;
  std::vector<std::string> file_warnings_;
  std::shared_ptr<fabric::SweepScheduler> scheduler_;
  Timer next_round_;
  Timer next_tick_;
  BackgroundThread sweep_thread_;
  bool look_again_ = false;
  bool offered_baseline_ = false;
};

}  // namespace

Status serve_fabric(const ServeOptions& options, const Config& config) {
  return run_service(options, [&](EventLoop& loop) -> Result<std::unique_ptr<DaemonService>> {
    auto files = read_site_files(config.fabric);
    if (!files) return Error{files.error().message, EINVAL};
    auto store = std::make_shared<Store>(state_dir_of(config));
    if (const Status claimed = store->claim(); !claimed) return claimed.error();
    return std::unique_ptr<DaemonService>(
        std::make_unique<FabricService>(loop, config, std::move(*files), std::move(store)));
  });
}

}  // namespace rdmawatch
