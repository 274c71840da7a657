#pragma once

#include "rdmawatch/config/config.hpp"
#include "rdmawatch/health/link_report.hpp"
#include "rdmawatch/health/verdict.hpp"
#include "rdmawatch/service/state_writer.hpp"

namespace rdmawatch {

// What both daemons are at heart: a judge, and the writer of its state. It is told the time and starts no
// thread, so a daemon, a one-shot command and a simulated month all run the same code.
class Engine : public StateOwner {
 public:
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // Whether the first readings are in, or overdue, and have been judged.
  virtual bool ready() const = 0;
  virtual Verdict verdict(Instant now) const = 0;
  virtual Result<std::vector<NamedUnit>> units_named(const std::string& which) const = 0;
  // Others whose alerts concern these.
  virtual std::set<UnitId> units_related_to(const std::vector<NamedUnit>& units) const = 0;
  virtual std::vector<LinkEndReport> report_on_links(const std::vector<NamedUnit>& units,
                                                     Instant now) const = 0;
  virtual Result<Acknowledgement> acknowledge(const std::string& which, Instant now,
                                              const Signature& signature) = 0;
  virtual std::vector<Alert> clear(const std::vector<NamedUnit>& units, Instant now,
                                   const Signature& signature) = 0;
  virtual WorkPlan& work() = 0;
  // Runs the rules, and saves if that is due.
  virtual void evaluate(Instant now) = 0;
  virtual void reconfigure(Config config) { config_ = std::move(config); }
  virtual void close(Instant now);

  // Does that if it is due.
  void tick(Instant now);
  MonoTime next_tick() const { return next_evaluation_; }
  // Adds to the timeline.
  void note(Event event) final;
  // From now on, and for those that are still unsaved. Until then nothing is logged.
  void log_events();

  const Config& config() const { return config_; }
  StateWriter& state() { return state_; }

 protected:
  // Without a store, nothing is remembered.
  Engine(Config config, std::shared_ptr<Store> store, Instant now)
      : config_(std::move(config)), state_(*this, std::move(store), now), next_evaluation_(now.mono) {}

  void restore_work(const StoredState& past, Instant now);
  // Returns whether it had changed.
  bool save_work();
  // Only the first call counts.
  void note_start(Instant now, bool after_reboot = false);
  // After an evaluation: the next comes at `earliest` if there is news, and else at `latest`.
  void schedule(MonoTime earliest, MonoTime latest);
  void judge_soon() { next_evaluation_ = std::min(next_evaluation_, earliest_evaluation_); }
  // What goes before the event's message in the log.
  virtual std::string subject_of(const Event& event) const;

 private:
  void log_event(const Event& event) const;

  Config config_;
  StateWriter state_;
  MonoTime next_evaluation_;
  MonoTime earliest_evaluation_ = MonoTime::min();
  bool started_ = false;
  bool logging_ = false;
};

}  // namespace rdmawatch
