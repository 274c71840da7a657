#pragma once

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "rdmawatch/model/catalog.hpp"

namespace rdmawatch {

struct Metric {
  std::string_view name;
  prometheus::MetricType type;
  std::string_view labels;  // for the docs
  std::string_view help;
};

// Values are made printable, and a label with an empty value is left out.
class Labels {
 public:
  Labels with(std::string_view name, std::string_view value) const&;
  Labels with(std::string_view name, std::string_view value) &&;
  auto operator<(const Labels& other) const { return list_ < other.list_; }

 private:
  friend class Families;
  std::vector<prometheus::ClientMetric::Label> list_;
};

// The samples of one scrape, built afresh so that nothing outlives its device.
class Families final : public prometheus::Collectable {
 public:
  void add(const Metric& metric, Labels labels, double value);
  void add(const Counter& counter, Labels labels, double value);
  // For labels whose text comes from a device, which may repeat itself: the first value stays.
  void add_once(const Metric& metric, const Labels& labels, double value);

  std::vector<prometheus::MetricFamily> Collect() const override { return families_; }
  // In the text format, version 0.0.4.
  std::string text() const;

 private:
  void add_sample(std::size_t family, Labels labels, double value);

  std::vector<prometheus::MetricFamily> families_;
  std::set<std::pair<const Metric*, Labels>> added_once_;
  std::map<const void*, std::size_t> places_;  // by the address of the definition
};

prometheus::MetricType type_of(const Counter& counter);

}  // namespace rdmawatch
