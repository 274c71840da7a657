#pragma once

#include <prometheus/metric_family.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "rdmawatch/model/catalog.hpp"

namespace rdmawatch {

using prometheus::MetricType;
std::string_view to_string(MetricType type);
MetricType type_of(const Counter& counter);

struct Metric {
  std::string_view name;
  MetricType type;
  std::string_view labels;  // for the docs
  std::string_view help;
};

// Values are made printable, and a label with an empty value is left out.
class Labels {
 public:
  using List = std::vector<prometheus::ClientMetric::Label>;

  Labels with(std::string_view name, std::string_view value) const& {
    return Labels(*this).with(name, value);
  }
  Labels with(std::string_view name, std::string_view value) &&;
  List take() && { return std::move(list_); }
  bool operator<(const Labels& other) const { return list_ < other.list_; }

 private:
  List list_;
};

// The samples of one scrape in any order, built afresh so that nothing outlives its device.
class Families {
 public:
  void add(const Metric& metric, Labels labels, double value);
  void add(const Counter& counter, Labels labels, double value);
  // For labels whose text comes from a device, which may repeat itself: the first value stays.
  void add_once(const Metric& metric, const Labels& labels, double value);
  void add(const Metric& metric, Labels labels, prometheus::ClientMetric::Histogram histogram);

  // Appends the text format, version 0.0.4, and starts anew. A family must be whole by then.
  void flush_to(std::string& text);

 private:
  prometheus::ClientMetric& add_sample(const Metric& metric, Labels labels);

  std::vector<prometheus::MetricFamily> families_;
  std::map<std::string, std::size_t, std::less<>> places_;
  std::set<std::pair<const Metric*, Labels>> added_once_;
};

}  // namespace rdmawatch
