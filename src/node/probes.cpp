#include "rdmawatch/node/probes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/statistics.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/history.hpp"

namespace rdmawatch {
namespace {

constexpr Duration longest_silence = 5s;
constexpr std::size_t most_recent = 4096;

}  // namespace

std::optional<Duration> ProbedPath::median(MonoTime now, Duration window) const {
  std::vector<Duration> within;
  for (const auto& [at, round_trip] : recent) {
    if (now - at <= window) within.push_back(round_trip);
  }
  return within.empty() ? std::nullopt : std::optional(quantile(std::move(within), 0.5));
}

void Probes::apply(ProbeReport report, MonoTime at, Duration keep) {
  std::map<std::string, ProbedPath> listed;
  for (PathReport& news : std::exchange(report.paths, {})) {
    const std::string name = news.peer + (news.from.empty() ? "" : " from " + news.from);
    auto known = paths_.extract(name);
    ProbedPath& path = listed[name] = known ? std::move(known.mapped()) : ProbedPath{.first_seen = at};
    for (const Service service : all_services) {
      const ProbeTally tally = std::exchange(news.tallies[service], {});
      RoundTripCounts& counts = path.counts[service];
      counts.sent += tally.sent;
      counts.lost += tally.lost;
      path.lost_since_answer[service] =
          news.failure.empty() ? path.lost_since_answer[service] + tally.lost : 0;
      if (!tally.round_trips.empty()) {
        const std::uint64_t lost = std::exchange(path.lost_since_answer[service], 0);
        path.lost_while_answering[service].add(at, lost, keep);
        path.sent_while_answering[service].add(at, lost + tally.round_trips.size(), keep);
      }
      for (const Duration round_trip : tally.round_trips) {
        ++counts.buckets.at(std::ranges::lower_bound(round_trip_buckets, round_trip) -
                            round_trip_buckets.begin());
        counts.sum += round_trip;
        path.last_answer = at;
        if (service == Service::Reliable) path.recent.emplace_back(at, round_trip);
      }
    }
    while (!path.recent.empty() &&
           (at - path.recent.front().first > keep || path.recent.size() > most_recent))
      path.recent.pop_front();
    path.last = std::move(news);
  }
  paths_ = std::move(listed);
  responder_ = std::move(report);
  reported_ = at;
}

void Probes::learn(const std::string& path, Duration median, MonoTime now) {
  if (!fresh(now) || !paths_.at(path).answers()) return;
  const auto [until, is_new] = learned_until_.try_emplace(path, now);
  // A gap was spent alerting or blind.
  const Duration span = std::min(now - std::exchange(until->second, now), longest_silence);
  if (span <= Duration::zero()) return;
  UsualRoundTrip& usual = usual_[path];
  usual.learned_over = std::min(usual.learned_over + span, UsualRates::learned_over);
  usual.seconds += (to_seconds(median) - usual.seconds) * to_seconds(span) / to_seconds(usual.learned_over);
}

bool Probes::fresh(MonoTime now) const {
  return reported_ && now - *reported_ <= longest_silence;
}

std::optional<Duration> Probes::usual(const std::string& path, Duration least_learned) const {
  const auto found = usual_.find(path);
  return found != usual_.end() && found->second.learned_over >= least_learned
             ? std::optional(from_seconds(found->second.seconds))
             : std::nullopt;
}

std::string format_usual(const UsualRoundTrips& usual) {
  std::string text;
  for (const auto& [path, learned] : usual)
    text += fmt::format("{}\t{}\t{}\n", path, learned.seconds, to_seconds(learned.learned_over));
  return text;
}

UsualRoundTrips parse_usual(std::string_view text) {
  UsualRoundTrips usual;
  for (const std::string_view line : split(text, '\n')) {
    auto fields = split(line, '\t');
    if (fields.size() == 3)
      usual[std::string(fields[0])] = {take_number(fields[1]).value_or(0),
                                       from_seconds(take_number(fields[2]).value_or(0))};
  }
  return usual;
}

}  // namespace rdmawatch
