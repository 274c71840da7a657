#pragma once

#include <fmt/format.h>

#include "rdmawatch/fleet/prometheus.hpp"
#include "rdmawatch/fleet/settings.hpp"

namespace rdmawatch::fleet {

using Names = std::set<std::string>;

// Label matchers. Whatever a name holds, it is text in them.
std::string is(std::string_view label, std::string_view value);
std::string among(std::string_view label, const Names& values, std::string_view suffix_pattern = "");
// "[600000ms]"
std::string range_of(Duration length);
// The same, but a long one is only sampled. The server still decodes it all, but holds little of it.
std::string sampled_range_of(Duration length);
// An expression for the series of a period that ends at the query's time. A long one is looked at only at its
// start, middle and end, so that the server need not decode it.
std::string seen_within(const std::string& selector, Duration length);
// Up to the first dot, unless it is an address.
std::string short_name(const std::string& node);

// A counter's growth between two samples. A fall is a restart, after which the counts are those of a boot.
struct Rise {
  WallTime after;
  WallTime by;
  double amount = 0;
};
std::vector<Rise> rises_of(const Series& series);
double sum_of(const std::vector<Rise>& rises);

// The queries of one command.
class Inquiry {
 public:
  Inquiry(Prometheus& prometheus, const Settings& settings) : prometheus_(prometheus), settings_(settings) {}

  // One of our metrics, by its name without "rdmawatch_", with the site's labels.
  std::string metric(std::string_view name, const std::string& matchers = "") const {
    return selector("rdmawatch_" + std::string(name), matchers);
  }
  std::string selector(const std::string& name, const std::string& matchers) const;

  std::vector<Series> at(const std::string& expression, WallTime time);
  std::vector<Series> steps(const std::string& expression, Period period, Duration step);
  std::vector<Series> samples(const std::string& selector, Period period) {
    return at(selector + range_of(period.length()), period.until);
  }
  // The samples of those series that moved. Few do, so the server is first asked who has any, by the label
  // `owner`.
  std::vector<Series> moving(std::string_view name, const std::string& matchers, const std::string& owner,
                             Period period);
  // The values that this label has in the result.
  Names values_of(const std::string& label, const std::string& expression, WallTime time);

  const std::string& node_label() const { return settings_.node_label; }
  std::string node_of(const Series& series) const;
  // Of nodes by name, with or without their domain.
  std::string named(const Names& nodes) const;

  // Why answers may have lacked data.
  const Names& gaps() const { return gaps_; }

 private:
  std::vector<Series> take(Answer answer);

  Prometheus& prometheus_;
  const Settings& settings_;
  Names gaps_;
};

// Throws unless some daemon was scraped in that time.
void require_data(Inquiry& inquiry, Period period, WallTime now);
// Throws if no node has it, since they would all be taken for one.
void require_node_label(Inquiry& inquiry, WallTime at);

}  // namespace rdmawatch::fleet
