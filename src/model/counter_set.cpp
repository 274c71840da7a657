#include "rdmawatch/model/counter_set.hpp"

#include <algorithm>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

struct CounterSet::Candidate {
  const CounterBlock* block = nullptr;
  std::string_view name;
  Spelling spelling;
  std::size_t preference = 0;
  std::optional<std::uint64_t> raw;
  bool proven_64 = false;
};

namespace {

const Counter& driver_stat = known_counter("driver_stat");
const Counter& ethtool_stat = known_counter("ethtool_stat");
const Counter& transport_retries_exceeded = known_counter("transport_retries_exceeded");
const Counter& rnr_retries_exceeded = known_counter("rnr_retries_exceeded");
const Counter& link_downed = known_counter("port_link_downed");
const Counter& phy_link_down_events = known_counter("phy_link_down_events");

// Bounds the memory of a driver or netdev that keeps inventing names.
constexpr std::size_t most_series = 50'000;

// A wrong reading lasts a moment. After this, the counter is taken to be where it says.
constexpr Duration longest_doubt = 30s;

// Only cards with 64-bit data counters have the unicast files.
bool proves_64_bits(const CounterBlock& block) {
  return block.origin == Origin::Pma && std::ranges::any_of(block.counters, [](const RawCounter& counter) {
           return counter.name == "unicast_xmit_packets" || counter.name == "unicast_rcv_packets";
         });
}

bool was_unlinked(const IngestContext& context, const std::string& member, MonoTime since) {
  const auto own = context.member_unlinked.find(member);
  return context.last_unlinked >= since || (own != context.member_unlinked.end() && own->second >= since);
}

std::uint64_t packets_possible(std::optional<BitRate> rate, Duration span) {
  constexpr double smallest_packet_bytes = 26;  // an InfiniBand header without payload
  if (!rate) return UINT64_MAX;
  return static_cast<std::uint64_t>(
      std::min(rate->bytes_per_second() / smallest_packet_bytes * to_seconds(span), 1e18));
}

bool counts_bytes(const Counter& counter) {
  return counter.name.ends_with("_bytes");
}

// Generous: a card's own loopback can pass its link's rate, and drivers refresh some counters only once a
// second.
std::uint64_t most_growth(const Counter& counter, const Spelling& spelling, const IngestContext& context,
                          Duration span) {
  if (counter.kind == CounterKind::Untyped) return UINT64_MAX;
  const BitRate rate{2 *
                     std::max(context.link_rate.value_or(BitRate{}), BitRate::gigabits(800)).bits_per_second};
  const bool counts_packets =
      !counts_bytes(counter) && (counter.kind == CounterKind::Traffic || counter.kind == CounterKind::Error);
  const double per_second = counts_bytes(counter) ? rate.bytes_per_second() : rate.bits_per_second;
  const std::uint64_t most =
      counts_packets ? packets_possible(rate, span + 2s)
                     : static_cast<std::uint64_t>(std::min(per_second * to_seconds(span + 2s), 1e18));
  const bool wrapping_errors =
      counter.kind == CounterKind::Error && spelling.width.overflow == Overflow::Wraps;
  return std::min(most / spelling.multiplier, wrapping_errors ? spelling.width.maximum() / 2 : UINT64_MAX);
}

}  // namespace

std::string stored_name(const SeriesKey& key) {
  std::string name;
  name.reserve(key.counter->name.size() + key.detail.size() + key.member.size() + 2);
  name.append(key.counter->name).append("/").append(key.detail).append("/").append(key.member);
  return name;
}

std::optional<SeriesKey> parse_stored_name(std::string_view name) {
  const auto first = name.find('/');
  const auto last = name.rfind('/');
  const Counter* counter = find_counter(name.substr(0, first));
  if (counter == nullptr || first == last) return std::nullopt;
  return SeriesKey{counter, std::string(name.substr(first + 1, last - first - 1)),
                   std::string(name.substr(last + 1))};
}

CounterSet::Candidates CounterSet::choose_spellings(std::span<const CounterBlock* const> blocks,
                                                    const IngestContext& context) const {
  Candidates chosen;
  for (const CounterBlock* block : blocks) {
    const bool proven_64 = proves_64_bits(*block);
    for (const RawCounter& raw : block->counters) {
      SeriesKey key{nullptr, "", context.bonded ? block->netdev : ""};
      Candidate candidate{block, raw.name, {}, 0, raw.value, proven_64};
      const bool named_by_us = block->origin == Origin::Aer || block->origin == Origin::Link;
      const auto at = named_by_us ? raw.name.find('@') : std::string::npos;
      const std::string_view name =
          std::string_view(raw.name).substr(0, at == std::string::npos ? at : at + 1);
      if (const CatalogMatch* match = match_spelling(block->origin, name, context.family)) {
        key.counter = match->counter;
        key.detail = at == std::string::npos ? match->detail : raw.name.substr(at + 1);
        candidate.spelling = *match->spelling;
        // counters_ext/ comes first in the catalog, but has nothing to add where counters/ is wide.
        candidate.preference = proven_64 && match->family.empty() ? 0 : match->preference;
      } else if (named_by_us) {
        continue;
      } else {
        key.counter = block->origin == Origin::Ethtool ? &ethtool_stat : &driver_stat;
        key.detail = raw.name;
      }
      // Drivers mark an entry that they cannot decode with all ones.
      if (candidate.raw == UINT64_MAX && candidate.spelling.width.overflow == Overflow::Wraps)
        candidate.raw.reset();

      const auto [place, is_first] = chosen.try_emplace(std::move(key), candidate);
      Candidate& held = place->second;
      if (is_first || held.name == candidate.name) continue;
      if (held.spelling.addend && candidate.spelling.addend) {
        held.raw = held.raw && candidate.raw ? std::optional(*held.raw + *candidate.raw) : std::nullopt;
        if (candidate.preference < held.preference) {
          held.name = candidate.name;
          held.preference = candidate.preference;
        }
      } else if (std::pair(!candidate.raw, candidate.preference) < std::pair(!held.raw, held.preference)) {
        held = candidate;
      }
    }
  }
  return chosen;
}

Plausibility CounterSet::compare_with_last(const Candidates& candidates, const IngestContext& context) const {
  // A dying cable can fill three or four error counters in one interval, but not more.
  constexpr unsigned too_many_stuck = 5;
  Plausibility plausible;
  unsigned newly_stuck = 0;
  for (const auto& [key, candidate] : candidates) {
    const auto known = series_.find(key);
    if (!candidate.raw || known == series_.end() || known->second.source != context.source) continue;
    const Series& series = known->second;
    plausible.neighbours_are_back |=
        key.counter->kind == CounterKind::Traffic && series.doubt.is_back(series.raw, *candidate.raw);
    const std::uint64_t before = series.doubt.left_at.value_or(series.raw);
    plausible.neighbours_restarted |=
        key.counter->kind == CounterKind::Traffic && *candidate.raw > 0 && *candidate.raw < before / 2;
    if (!series.saturated && is_saturated(*candidate.raw, candidate.spelling.width, candidate.proven_64))
      ++newly_stuck;
  }
  plausible.neighbours_all_stuck = newly_stuck >= too_many_stuck;
  return plausible;
}

bool CounterSet::link_dropped(const Candidates& candidates, const std::string& member) const {
  return std::ranges::any_of(std::array{&link_downed, &phy_link_down_events}, [&](const Counter* counter) {
    const SeriesKey key{counter, "", member};
    const auto now = candidates.find(key);
    const auto before = series_.find(key);
    return now != candidates.end() && before != series_.end() && now->second.raw > before->second.raw;
  });
}

void CounterSet::begin_series(const SeriesKey& key, const Candidate& candidate,
                              const IngestContext& context) {
  Series& series = series_[key];
  if (const auto saved = earlier_.extract(stored_name(key))) {
    series.total = saved.mapped().total;
    // Growth while nobody watched belongs in the total, but no rule may take it for news.
    if (saved.mapped().spelling == candidate.name) {
      series.total +=
          step_between(saved.mapped().raw, *candidate.raw, candidate.spelling.width, {.device_reset = true})
              .growth *
          candidate.spelling.multiplier;
    }
  }
  series.source = context.source;
  series.origin = candidate.block->origin;
  series.spelling = candidate.name;
  series.multiplier = candidate.spelling.multiplier;
  series.first_seen = context.at.mono;
  series.last_growth = 0;
  series.last_span = {};
  series.window = {};
  series.doubt = {};
}

IngestOutcome CounterSet::ingest(std::span<const CounterBlock* const> blocks, const IngestContext& context) {
  const Candidates candidates = choose_spellings(blocks, context);
  const auto same_spelling = [](const Series& series, const Candidate& candidate) {
    return series.origin == candidate.block->origin && series.spelling == candidate.name;
  };

  // A 64-bit counter never wraps, so one that fell far shows that its neighbours were reset too.
  bool wide_counter_fell = false;
  for (auto& [key, series] : series_) {
    if (series.source != context.source) continue;
    const auto found = candidates.find(key);
    // ethtool lists what exists; a sysfs file that is missing may only be missing for now.
    const bool listed_without_it = found == candidates.end() &&
                                   (series.origin == Origin::Ethtool || series.origin == Origin::Link) &&
                                   std::ranges::none_of(blocks, &CounterBlock::failed);
    series.presence = listed_without_it ? Presence::Gone : Presence::Unreadable;
    if (found == candidates.end() || !key.counter->is_cumulative()) continue;
    const Candidate& candidate = found->second;
    wide_counter_fell |= candidate.raw && candidate.spelling.width.bits == 64 &&
                         same_spelling(series, candidate) && series.raw > 0 &&
                         *candidate.raw <= series.raw / 2;
  }
  std::erase_if(series_, [](const auto& entry) {
    return entry.second.presence == Presence::Gone && !entry.first.counter->is_cumulative();
  });

  IngestOutcome outcome;
  Plausibility plausible = compare_with_last(candidates, context);
  for (const auto& [key, candidate] : candidates) {
    if (!candidate.raw) continue;
    auto known = series_.find(key);
    if (known == series_.end() && series_.size() >= most_series) continue;
    const bool continues = known != series_.end() && same_spelling(known->second, candidate);
    // A series keeps to its spelling through a failure: another one counts from a different start.
    if (!continues && known != series_.end() && known->second.presence != Presence::Gone &&
        known->second.preference <= candidate.preference &&
        context.last_registered < known->second.last_seen.mono) {
      continue;
    }

    if (!continues) {
      begin_series(key, candidate, context);
      known = series_.find(key);
      outcome.errors_changed |= key.counter->is_cumulative();
    }
    Series& series = known->second;
    if (continues && key.counter->kind != CounterKind::Gauge) {
      series.last_span = context.at.mono - series.last_seen.mono;
      const bool registered_anew = context.last_registered >= series.last_seen.mono;
      if (registered_anew || plausible.neighbours_restarted || series.doubt.age >= longest_doubt)
        series.doubt = {};
      if (series.doubt.left_at) series.doubt.age += series.last_span;
      plausible.most_growth = most_growth(*key.counter, candidate.spelling, context, series.last_span);
      const std::uint64_t capacity = counts_bytes(*key.counter)
                                         ? plausible.most_growth
                                         : packets_possible(context.link_rate, series.last_span);
      const CounterStep step =
          believable_step(series.raw, *candidate.raw, candidate.spelling.width,
                          {wide_counter_fell || registered_anew, capacity}, plausible, series.doubt);
      series.last_growth = step.growth * series.multiplier;
      series.total += series.last_growth;
      const bool belongs_to_drop =
          step.growth > 0 && key.counter->moved_by_link_drop &&
          (was_unlinked(context, key.member, series.last_seen.mono) || link_dropped(candidates, key.member));
      if (!belongs_to_drop) series.window.add(context.at.mono, series.last_growth);
      if (key.counter == &transport_retries_exceeded || key.counter == &rnr_retries_exceeded)
        outcome.connections_given_up += step.growth;
      if ((key.counter == &link_downed || key.counter == &phy_link_down_events) &&
          !was_unlinked(context, key.member, series.last_seen.mono)) {
        outcome.unseen_drops += step.growth;
      }
      if (step.reset && key.counter->is_cumulative()) outcome.reset.push_back(key.counter);
      outcome.errors_changed |= key.counter->kind == CounterKind::Error && step.growth > 0;
    }
    series.preference = candidate.preference;
    series.netdev = candidate.block->netdev;
    series.presence = Presence::Read;
    series.raw = *candidate.raw;
    series.saturated = is_saturated(series.raw, candidate.spelling.width, candidate.proven_64);
    series.last_seen = context.at;
  }
  outcome.errors_changed |= !outcome.reset.empty();

  auto& last_reading = last_reading_[context.source];
  if (last_reading) watched_[context.source].add(context.at.mono, (context.at.mono - *last_reading).count());
  last_reading = context.at.mono;
  return outcome;
}

std::vector<const CounterSet::SeriesMap::value_type*> CounterSet::series_of(const Counter& counter) const {
  std::vector<const SeriesMap::value_type*> found;
  for (auto entry = series_.lower_bound({&counter});
       entry != series_.end() && entry->first.counter == &counter; ++entry) {
    if (entry->second.presence != Presence::Gone) found.push_back(&*entry);
  }
  return found;
}

Growth CounterSet::growth(const Series& series, MonoTime start) const {
  const Duration watched(watched_[series.source].since(start));
  return {series.window.since(start), std::min(watched, series.last_seen.mono - series.first_seen),
          series.first_seen <= start};
}

SeriesTotals CounterSet::totals() const {
  SeriesTotals totals = earlier_;
  for (const auto& [key, series] : series_) {
    if (key.counter->kind == CounterKind::Gauge || key.counter == &ethtool_stat) continue;
    totals[stored_name(key)] = {series.spelling, series.raw, series.total, series.last_seen.wall};
  }
  return totals;
}

void CounterSet::continue_from(SeriesTotals earlier) {
  for (auto& [key, series] : series_) {
    const auto found = earlier.extract(stored_name(key));
    if (!found) continue;
    const SeriesTotal& saved = found.mapped();
    const std::uint64_t since =
        saved.spelling == series.spelling
            ? step_between(saved.raw, series.raw, {}, {.device_reset = true}).growth * series.multiplier
            : 0;
    // After a reset in this run, what was watched is more than the hardware still shows.
    series.total = saved.total + std::max(since, series.total);
  }
  earlier_.merge(earlier);
}

void CounterSet::forget_errors_since(MonoTime start) {
  for (auto& [key, series] : series_) {
    if (key.counter->kind == CounterKind::Error) series.window.forget_since(start);
  }
}

void CounterSet::forget_recent_growth() {
  for (auto& [key, series] : series_) {
    series.window = {};
    series.first_seen = series.last_seen.mono;
  }
}

}  // namespace rdmawatch
