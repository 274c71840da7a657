#include <filesystem>

#include "api/exchange.hpp"
#include "rdmawatch/base/io/log.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/base/version.hpp"
#include "rdmawatch/fabric/sweep_scheduler.hpp"
#include "rdmawatch/fabric/topology/topology_file.hpp"
#include "rdmawatch/outputs/fabric.hpp"
#include "rdmawatch/outputs/past_json.hpp"
#include "rdmawatch/outputs/reports.hpp"
#include "rdmawatch/service/worker_pool.hpp"
#include "service.hpp"

namespace rdmawatch {
namespace {

using api::Exchange;
using http::StatusCode;

// Time alone can clear an alert or make a sweep stale.
constexpr Duration longest_between_evaluations = 10s;
constexpr Duration store_retry_interval = 30s;
constexpr std::size_t most_events_held = 1000;
constexpr const char* no_fabric_route =
    "this is the fabric daemon, which answers only check, events, ack, config reload and /api/v1/fabric";

class FabricService final : public DaemonService {
 public:
  FabricService(EventLoop& loop, Reload reload, Config config, fabric::SiteFiles files,
                std::shared_ptr<Store> store, const StoredState& past)
      : post_(loop.poster()),
        reload_(std::move(reload)),
        config_(std::move(config)),
        store_(std::move(store)),
        scheduler_(std::make_shared<fabric::SweepScheduler>(
            [](const fabric::Settings& settings) { return fabric::open_umad(settings.port); }, config_.fabric,
            std::move(files))),
        health_(config_.fabric, config_.health, Instant::now()),
        next_round_(loop, [this] { begin_round(); }),
        next_evaluation_(loop, [this] { evaluate(); }) {
    health_.restore(past.remembered.alerts, past.documents, Instant::now());
  }

  const Config& config() const override { return config_; }

  void start() override {
    log_still_firing(health_.alerts());
    unsaved_.events.push_back(
        {.at = Instant::now().wall, .message = fmt::format("rdmawatch {} started", version())});
    begin_round();
    next_evaluation_.set(Instant::now().mono + longest_between_evaluations);
  }

  void route(const http::Request& request, const http::Respond& respond) override {
    if (request.path.starts_with(api::prefix))
      return api::dispatch(routes_, Exchange(request.query, respond, Instant::now(), false), request,
                           no_fabric_route);
    if (request.path != "/" || request.method != "GET")
      return respond(api::answer_basic(request, health_.ready(), [this] { return metrics(); }));
    const Instant now = Instant::now();
    const auto snapshot = health_.snapshot(now.mono);
    if (snapshot == nullptr) return respond({StatusCode::Unavailable, describe() + "\n"});
    if (!page_)
      page_ = std::make_shared<http::Document>(
          render_fabric_page(snapshot->subnet, health_.assessment(now), now.wall, true));
    respond({.content_type = "text/html; charset=utf-8", .document = page_});
  }

  Status reconfigure(Config config) override {
    auto files = read_site_files(config.fabric);
    if (!files) return files.error();
    config_ = std::move(config);
    health_.reconfigure(config_.fabric, config_.health);
    fabric_thread_.submit([scheduler = scheduler_, settings = config_.fabric, site = std::move(*files)] {
      scheduler->reconfigure(settings, site);
    });
    evaluate();
    return Done{};
  }

  std::string describe() const override {
    const Verdict verdict = health_.verdict(Instant::now().mono);
    return fmt::format("{}: {}", to_string(verdict.health), verdict.summary);
  }

  void stop() override {
    scheduler_->stop = true;
    fabric_thread_.submit([scheduler = scheduler_] { scheduler->close(); });
    unsaved_.events.push_back({.at = Instant::now().wall, .message = "rdmawatch stopped"});
    save();
    if (!store_thread_.wait_until_idle(final_save_patience))
      log::warning("the store did not finish its last write in time");
    static_cast<void>(fabric_thread_.wait_until_idle(final_save_patience));
  }

 private:
  void begin_round() {
    fabric_thread_.submit(
        [this, scheduler = scheduler_, post = post_, look_again = std::exchange(look_again_, false)] {
          const auto round =
              std::make_shared<fabric::SweepResult>(scheduler->round(Instant::now().mono, look_again));
          post([this, round] { finish_round(std::move(*round)); });
        });
  }

  void finish_round(fabric::SweepResult round) {
    const Instant now = Instant::now();
    const MonoTime due = round.next_due;
    const bool has_news = round.counters || round.failure;
    if (round.snapshot && is_whole(round.snapshot->subnet) && !std::exchange(offered_baseline_, true))
      save_first_baseline(round.snapshot);
    look_again_ = health_.apply(std::move(round), now);
    if (has_news) {
      metrics_.reset();
      evaluate();
    }
    next_round_.set(look_again_ ? now.mono : due);
  }

  void evaluate() {
    const Instant now = Instant::now();
    health_.evaluate(now);
    std::vector<Event> events = health_.take_events();
    page_.reset();
    if (!events.empty() || health_.snapshot(now.mono) == nullptr) metrics_.reset();
    for (Event& event : events) {
      // The message about a cable names both its ends already.
      log_event(event.kind == EventKind::Link ? Event{.message = event.message, .worrying = event.worrying}
                                              : event);
      unsaved_.events.push_back(std::move(event));
    }
    for (auto& [name, text] : health_.take_documents()) unsaved_.documents[name] = std::move(text);
    if (unsaved_.events.size() > most_events_held)
      unsaved_.events.erase(unsaved_.events.begin(), unsaved_.events.end() - most_events_held);
    if ((!unsaved_.events.empty() || !unsaved_.documents.empty()) && saves_running_ == 0 &&
        now.mono >= next_save_)
      save();
    next_evaluation_.set(now.mono + longest_between_evaluations);
  }

  void save(const std::function<void(const Status&)>& done = {}) {
    const auto update = std::make_shared<StoreUpdate>(std::exchange(unsaved_, {}));
    update->remembered.alerts = health_.alerts();
    update->forget_before = Instant::now().wall - config_.health.retention;
    ++saves_running_;
    with_store<Done>([update](Store& store) { return store.write(*update); },
                     [this, update, done](const Status& outcome) {
                       --saves_running_;
                       health_.set_store_failure(outcome ? std::nullopt : std::optional(outcome.error()));
                       if (!outcome) {
                         if (next_save_ == MonoTime())
                           log::warning("monitoring goes on without the store: {}", outcome.error().message);
                         unsaved_.events.insert(unsaved_.events.begin(), update->events.begin(),
                                                update->events.end());
                         unsaved_.documents.merge(update->documents);
                       }
                       next_save_ = outcome ? MonoTime() : Instant::now().mono + store_retry_interval;
                       if (done) done(outcome);
                     });
  }

  template <typename T>
  void with_store(std::function<Result<T>(Store&)> work, std::function<void(const Result<T>&)> done) {
    // `done` may hold a connection, which only the loop's thread may let go of.
    const auto place = waiting_.insert(waiting_.end(), std::make_shared<decltype(done)>(std::move(done)));
    store_thread_.submit([this, place, store = store_, post = post_, work = std::move(work)] {
      const auto result = std::make_shared<Result<T>>(work(*store));
      for (const std::string& notice : store->take_notices()) log::warning("{}", notice);
      post([this, place, result] {
        const auto finish = std::static_pointer_cast<decltype(done)>(*place);
        waiting_.erase(place);
        (*finish)(*result);
      });
    });
  }

  void save_first_baseline(std::shared_ptr<const fabric::SubnetSnapshot> snapshot) {
    store_thread_.submit([snapshot = std::move(snapshot), path = fabric_baseline_path(config_, "initial")] {
      if (std::error_code unknown; std::filesystem::exists(path, unknown)) return;
      if (const Status saved = write_file(path, format_topology(snapshot->subnet)); !saved)
        log::warning("{}", saved.error().message);
    });
  }

  std::shared_ptr<const http::Document> metrics() {
    if (!metrics_)
      metrics_ = std::make_shared<http::Document>(FabricMetrics(health_, Instant::now().mono).render());
    return metrics_;
  }

  void answer_scan(const Exchange& call) const {
    const auto snapshot = health_.snapshot(call.now.mono);
    snapshot != nullptr ? call.answer(scan_json(snapshot->subnet, health_.assessment(call.now)))
                        : call.fail({describe()});
  }

  void answer_events(const Exchange& call) {
    constexpr std::size_t most_waiting = 16;
    if (waiting_.size() >= most_waiting) return call.fail({"the store is busy; try again", EBUSY});
    EventQuery query = api::event_query(call, {});
    // A node's name may hold a slash, so only digits after the last one are a port.
    if (const auto which = call.text("port")) {
      const auto named = parse_selector(*which);
      query.name = named && named->port ? named->name : which;
      query.port = named ? named->port : std::nullopt;
    }
    const auto snapshot = health_.snapshot(call.now.mono);
    const bool unknown = query.name && snapshot != nullptr &&
                         std::ranges::none_of(snapshot->subnet.nodes, [&](const fabric::SubnetNode& node) {
                           return glob_matches(*query.name, node.name);
                         });
    with_store<std::vector<Event>>(
        [query, unknown, unmatched = api::no_match(call)](Store& store) -> Result<std::vector<Event>> {
          // A node that has left is known only by its events.
          if (unknown) {
            const auto ever = store.events({.name = query.name, .limit = 1});
            if (ever && ever->empty()) return unmatched;
          }
          return store.events(query);
        },
        [call](const Result<std::vector<Event>>& found) {
          found ? call.answer(events_json(*found)) : call.fail(found.error());
        });
  }

  void acknowledge(const Exchange& call) {
    const auto done = health_.acknowledge(call.required("port"), call.now);
    if (!done) return call.fail(done.error());
    evaluate();
    save([call, acknowledgement = *done](const Status& saved) {
      call.answer(acknowledgement_json(acknowledgement, saved));
    });
  }

  EventLoop::Post post_;
  Reload reload_;
  Config config_;
  std::shared_ptr<Store> store_;
  std::shared_ptr<fabric::SweepScheduler> scheduler_;
  fabric::FabricHealth health_;
  Timer next_round_;
  Timer next_evaluation_;
  std::shared_ptr<const http::Document> metrics_;
  std::shared_ptr<const http::Document> page_;
  StoreUpdate unsaved_;
  std::list<std::shared_ptr<void>> waiting_;
  unsigned saves_running_ = 0;
  MonoTime next_save_;
  bool look_again_ = false;
  bool offered_baseline_ = false;
  WorkerPool fabric_thread_{1};
  WorkerPool store_thread_{1};
  const std::vector<api::Route<Exchange>> routes_{
      {"fabric", false, {}, [this](const Exchange& call) { answer_scan(call); }},
      {"check",
       false,
       {},
       [this](const Exchange& call) { call.answer(check_json(health_.verdict(call.now.mono))); }},
      {"events",
       false,
       {"port", "since", "kind", "limit"},
       [this](const Exchange& call) { answer_events(call); }},
      {"ack", true, {"port"}, [this](const Exchange& call) { acknowledge(call); }},
      {"reload", true, {}, [this](const Exchange& call) { api::answer_reload(call, reload_()); }},
  };
};

}  // namespace

Status serve_fabric(const ServeOptions& options, const Config& config) {
  return run_service(options, [&](EventLoop& loop, Reload reload) -> Result<std::unique_ptr<DaemonService>> {
    auto files = read_site_files(config.fabric);
    if (!files) return Error{files.error().message, EINVAL};
    auto store = std::make_shared<Store>(state_dir_of(config));
    if (const Status claimed = store->claim(); !claimed) return claimed.error();
    // If this fails, so does the first write, which raises the alert.
    const StoredState past = store->load().value_or({});
    return std::unique_ptr<DaemonService>(std::make_unique<FabricService>(
        loop, std::move(reload), config, std::move(*files), std::move(store), past));
  });
}

}  // namespace rdmawatch
