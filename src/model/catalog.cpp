#include "rdmawatch/model/catalog.hpp"

#include <algorithm>
#include <cassert>
#include <map>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

using SpellingIndex = std::map<Origin, std::multimap<std::string, CatalogMatch, std::less<>>>;

SpellingIndex build_index() {
  SpellingIndex index;
  std::size_t preference = 0;
  for (const auto& table : all_spellings()) {
    for (const auto& row : table.rows) {
      CatalogMatch match{&known_counter(row.counter), &row, table.family, "", ++preference};
      std::string name(row.name);
      const auto placeholder = name.find('#');
      if (placeholder == std::string::npos) {
        index[table.origin].emplace(name, match);
        continue;
      }
      for (char digit = '0'; digit <= '7'; ++digit) {
        name[placeholder] = digit;
        match.detail = digit;
        index[table.origin].emplace(name, match);
      }
    }
  }
  return index;
}

}  // namespace

std::string Counter::metric_name() const {
  return "rdmawatch_" + std::string(name) + (is_cumulative() ? "_total" : "");
}

const Counter* find_counter(std::string_view name) {
  const auto counters = all_counters();
  const auto found = std::ranges::find(counters, name, &Counter::name);
  return found == counters.end() ? nullptr : &*found;
}

Result<CounterName> parse_counter_name(std::string_view text) {
  const auto colon = text.find(':');
  const std::string detail(colon == std::string_view::npos ? "" : text.substr(colon + 1));
  const std::string_view written = text.substr(0, colon);
  std::string_view name = written;
  if (name.starts_with("rdmawatch_")) name.remove_prefix(std::string_view("rdmawatch_").size());
  if (name.ends_with("_total")) name.remove_suffix(std::string_view("_total").size());
  if (const Counter* counter = find_counter(name)) {
    if (!detail.empty() && counter->detail_label.empty())
      return Error{"'" + std::string(name) + "' has no priorities or names, so nothing may follow a colon"};
    return CounterName{counter, detail};
  }
  for (const Origin origin : all_origins) {
    if (const CatalogMatch* match = detail.empty() ? match_spelling(origin, written, "") : nullptr)
      return CounterName{match->counter, match->detail};
  }
  std::vector<std::string_view> names;
  std::ranges::transform(all_counters(), std::back_inserter(names), &Counter::name);
  return Error{"unknown counter '" + std::string(written.substr(0, 80)) + "'; the nearest is '" +
               std::string(nearest(name, names)) +
               "'. Write one that the catalog lacks as driver_stat:NAME or ethtool_stat:NAME"};
}

std::string to_string(const CounterName& name) {
  return std::string(name.counter->name) + (name.detail.empty() ? "" : ":" + name.detail);
}

const Counter& known_counter(std::string_view name) {
  const Counter* counter = find_counter(name);
  assert(counter != nullptr && "not in the catalog");
  return *counter;
}

const CatalogMatch* match_spelling(Origin origin, std::string_view name, std::string_view family) {
  static const SpellingIndex index = build_index();
  const auto names = index.find(origin);
  if (names == index.end()) return nullptr;
  const CatalogMatch* fallback = nullptr;
  for (auto [row, end] = names->second.equal_range(name); row != end; ++row) {
    const CatalogMatch& match = row->second;
    if (match.family == family) return &match;
    if (fallback == nullptr && !match.spelling->own_only) fallback = &match;
  }
  return fallback;
}

}  // namespace rdmawatch
