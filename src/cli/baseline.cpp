#include <fmt/format.h>

#include "daemon_link.hpp"

namespace rdmawatch::cli {
namespace {

// save, use and delete.
class Change final : public ReportCommand {
 public:
  Change(const char* verb, const char* done) : verb_(verb), done_(done) {}

 private:
  void declare_own(Options& options) override {
    options.required("name", "NAME", name_, "Up to 64 letters, digits, '.', '_' or '-'");
    if (verb_ == "save") {
      options.flag("--use", use_, "Also make it the active baseline");
      options.flag("--replace", replace_, "Overwrite a baseline of this name");
    }
    daemon_.declare_for_change(options);
  }

  Json report() override {
    DaemonLink::Parameters parameters{{"name", name_}};
    if (use_) parameters["use"] = "true";
    if (replace_) parameters["replace"] = "true";
    return daemon_.post("baselines/" + verb_, parameters);
  }

  void show(const Json& report) const override {
    print(fmt::format("Baseline {} {}{}.\n", paint(name_), done_,
                      verb_ == "save" && report["active"] == true ? ", and is the active one" : ""));
  }

  std::string verb_;
  const char* done_;
  DaemonLink daemon_;
  std::string name_;
  bool use_ = false;
  bool replace_ = false;
};

class List final : public ReportCommand {
  void declare_own(Options& options) override { daemon_.declare(options); }
  Json report() override { return daemon_.get("baselines"); }

  void show(const Json& report) const override {
    Table table({"name", "kind", "taken", ""});
    for (const Json& baseline : report["baselines"]) {
      table.add({{text_of(baseline["name"])},
                 {text_of(baseline["kind"])},
                 {moment_of(baseline["taken"])},
                 {baseline["active"] == true ? "active" : "", Colour::Green}});
    }
    print(table.text());
  }

  DaemonLink daemon_;
};

class Diff final : public ReportCommand {
  void declare_own(Options& options) override {
    options.value("from", "FROM", from_, "A baseline (default: the active one)");
    options.value("to", "TO", to_, "Another baseline (default: now)");
    daemon_.declare(options);
  }

  Json report() override { return daemon_.get("baselines/diff", {{"from", from_}, {"to", to_}}); }

  void show(const Json& report) const override {
    const auto side = [&](const char* which) {
      return paint(
          fmt::format("{} at {}", text_of(report[which]["name"]), moment_of(report[which]["taken"])));
    };
    print(fmt::format("From {} to {}\n\n", side("from"), side("to")));
    const auto or_none = [](const Json& value) { return value.is_null() ? "none" : text_of(value); };
    Table changes({"port", "changed", "before", "after"});
    for (const Json& change : report["changes"])
      changes.add({{unit_of(change)},
                   {text_of(change["fact"])},
                   {or_none(change["before"])},
                   {or_none(change["after"]), Colour::Yellow}});
    print(report["changes"].empty() ? "The inventory is unchanged.\n" : changes.text());

    Table growth({"port", "counter", ">growth"});
    bool any = false;
    for (const Json& entry : report["growth"]) {
      const Counter& counter = counter_of(entry);
      if (!is_headline(counter)) continue;
      growth.add(
          {{unit_of(entry)},
           {describe_series(entry)},
           {text_of(entry["growth"]), counter.kind == CounterKind::Error ? Colour::Yellow : Colour::Plain}});
      any = true;
    }
    print("\n" + (any ? growth.text() : "No error, congestion or byte counter has grown.\n"));
  }

  DaemonLink daemon_;
  std::optional<std::string> from_;
  std::optional<std::string> to_;
};

}  // namespace

void add_baseline(Options& root) {
  Options baseline = root.group("baseline", "Save, compare and choose named baselines",
                                "rdmawatch baseline save before-upgrade");
  baseline.command("save", "Freeze the totals and the inventory under a name",
                   "rdmawatch baseline save before-upgrade --use",
                   std::make_unique<Change>("save", "is saved"));
  baseline.command("list", "List the baselines", "rdmawatch baseline list", std::make_unique<List>());
  baseline.command("diff", "Show counter growth and all that changed since a baseline",
                   "rdmawatch baseline diff before-upgrade", std::make_unique<Diff>());
  baseline.command("use", "Make a baseline the one that rdmawatch_baseline_delta counts from",
                   "rdmawatch baseline use initial",
                   std::make_unique<Change>("use", "is now the active one"));
  baseline.command("delete", "Delete a baseline that is not the active one",
                   "rdmawatch baseline delete before-upgrade",
                   std::make_unique<Change>("delete", "is deleted"));
}

}  // namespace rdmawatch::cli
