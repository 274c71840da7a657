#pragma once

#include <set>

#include <map>

#include "../report.hpp"

namespace rdmawatch::cli {

// Adds up what a daemon's reports on some link ends show, one after the other.
class LinkWatch {
 public:
  explicit LinkWatch(Duration wanted) : wanted_(wanted) {}

  void take(const Json& report);
  void add_fault(std::string sentence) { faults_.push_back(std::move(sentence)); }

  // The counters that the watch begins with have been read.
  bool has_begun() const { return begun_.has_value(); }
  // The time is up, or the answer cannot become yes any more.
  bool is_over() const {
    if (!faults_.empty()) return true;
    return unreadable_.empty() ? begun_ && read_until_ >= *begun_ + wanted_ : !awaits_reason_;
  }
  double progress() const;
  // The fields `result`, `problems` and `ends`.
  Json outcome() const;

 private:
  using Counts = std::map<std::string, std::uint64_t>;
  struct End {
    Json first;
    Json last;
    Counts drops;
    Counts errors;
  };

  void note_unreadable(const Json& ends);
  void follow(End& end, const Json& now);

  // Times are on the daemon's clock.
  Duration wanted_;
  std::optional<Duration> asked_;
  std::optional<Duration> begun_;
  Duration now_{};
  Duration read_until_{};
  std::map<std::string, End> ends_;
  std::vector<std::string> faults_;
  std::set<std::string> unreadable_;
  std::set<Duration> readings_in_doubt_;
  bool awaits_reason_ = false;
};

}  // namespace rdmawatch::cli
