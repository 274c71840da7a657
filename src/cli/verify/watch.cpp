#include "watch.hpp"

#include <algorithm>

namespace rdmawatch::cli {
namespace {

Duration read_at(const Json& end) {
  return from_seconds(end["read_at_seconds"].is_null() ? 0 : end["read_at_seconds"].get<double>());
}

// A count that fell was cleared, and has grown by all that it shows.
void add_growth(std::map<std::string, std::uint64_t>& sums, const Json& before, const Json& after) {
  for (const auto& [name, value] : after.items()) {
    const auto now = value.get<std::uint64_t>();
    const auto then = before.value(name, now);
    if (now != then && now > 0) sums[name] += now > then ? now - then : now;
  }
}

std::uint64_t largest_of(const std::map<std::string, std::uint64_t>& counts) {
  std::uint64_t largest = 0;
  for (const auto& [name, count] : counts) largest = std::max(largest, count);
  return largest;
}

}  // namespace

void LinkWatch::take(const Json& report) {
  now_ = from_seconds(report["now_seconds"].get<double>());
  asked_ = asked_.value_or(now_);
  const Json& ends = report["ends"];
  note_unreadable(ends);
  // The repair's own drop and errors must be in the counters before the watch begins.
  if (!begun_ && unreadable_.empty() && std::ranges::any_of(ends, [&](const Json& end) {
        return end["settled"] == false && read_at(end) <= *asked_;
      }))
    return;
  begun_ = begun_.value_or(now_);
  read_until_ = Duration::max();
  for (const Json& end : ends) {
    follow(ends_.try_emplace(text_of(end["name"]), End{end, end}).first->second, end);
    read_until_ = std::min(read_until_, read_at(end));
  }
}

// An end may fall silent because its link dropped in the middle of a sweep. The next sweeps then show that.
void LinkWatch::note_unreadable(const Json& ends) {
  constexpr std::size_t most_readings = 3;
  // The daemon looks only once the subnet manager has come to rest.
  constexpr Duration least_patience = 8s;
  std::optional<Duration> newest;
  for (const Json& end : ends) {
    if (end["unreadable"].is_null()) {
      newest = std::max(newest.value_or(Duration()), read_at(end));
    } else {
      unreadable_.insert(fmt::format("{}: {}.", text_of(end["name"]), text_of(end["unreadable"])));
    }
  }
  if (newest && !unreadable_.empty()) readings_in_doubt_.insert(*newest);
  awaits_reason_ =
      begun_ && newest &&
      (readings_in_doubt_.size() < most_readings || *newest - *readings_in_doubt_.begin() < least_patience);
}

void LinkWatch::follow(End& end, const Json& now) {
  const std::string name = text_of(now["name"]);
  add_growth(end.drops, end.last["drops"], now["drops"]);
  add_growth(end.errors, end.last["errors"], now["errors"]);
  end.last = now;
  for (const Json& fault : now["faults"])
    add_fault(text_of(fault).starts_with(name) ? text_of(fault) : name + ": " + text_of(fault));
  if (!end.drops.empty()) add_fault(fmt::format("{}: The link dropped while it was watched.", name));
  for (const auto& [counter, count] : end.errors)
    add_fault(fmt::format("{}: {} grew by {}.", name, counter, count));
}

double LinkWatch::progress() const {
  return begun_ ? to_seconds(now_ - *begun_) / to_seconds(wanted_) : 0;
}

Json LinkWatch::outcome() const {
  // No error in N bits means a ratio below 3 / N, with a confidence of 95%.
  constexpr double errors_ruled_out = 3;
  const bool good = faults_.empty() && unreadable_.empty();
  Json ends = Json::array();
  for (const auto& [name, end] : ends_) {
    const Json& last = end.last;
    const double seconds = std::max(0.0, to_seconds(read_at(last) - read_at(end.first)));
    const bool vouches =
        good && last["checks_every_bit"] == true && !last["bits_per_second"].is_null() && seconds > 0;
    ends.push_back(
        {{"name", name},
         {"mode", last["mode"]},
         {"pcie", last["pcie"]},
         {"bits_per_second", last["bits_per_second"]},
         {"seconds", seconds},
         {"drops", largest_of(end.drops)},
         {"errors", last["errors"].empty() ? Json() : Json(end.errors)},
         {"bit_error_ratio_below",
          vouches ? Json(errors_ruled_out / (last["bits_per_second"].get<double>() * seconds)) : Json()},
         {"serial", last["serial"]},
         {"earlier_serial", last["earlier_serial"]},
         {"serial_changed", last["serial"].is_null() ? Json() : Json(!last["earlier_serial"].is_null())}});
  }
  std::vector<std::string> problems = faults_;
  problems.insert(problems.end(), unreadable_.begin(), unreadable_.end());
  return {{"result", good              ? "good"
                     : faults_.empty() ? "unknown"
                                       : "bad"},
          {"problems", problems},
          {"ends", ends}};
}

}  // namespace rdmawatch::cli
