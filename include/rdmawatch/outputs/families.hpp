#pragma once

#include <prometheus/metric_family.h>

#include <set>
#include <string>
#include <unordered_map>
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
  Labels with(std::string_view name, std::string_view value) const&;
  Labels with(std::string_view name, std::string_view value) && { return std::move(add(name, value)); }
  Labels& add(std::string_view name, std::string_view value);
  // Names and values in turn, each before a NUL.
  const std::string& text() const { return text_; }
  auto operator<=>(const Labels&) const = default;

 private:
  std::string text_;
};

// The samples of one scrape in any order, built afresh so that nothing outlives its device. The library's
// model of a sample takes half a kilobyte, so it is given only one family at a time.
class Families {
 public:
  void add(const Metric& metric, const Labels& labels, double value);
  void add(const Counter& counter, const Labels& labels, double value);
  // For labels whose text comes from a device, which may repeat itself: the first value stays.
  void add_once(const Metric& metric, const Labels& labels, double value);
  void add(const Metric& metric, const Labels& labels, prometheus::ClientMetric::Histogram histogram);

  // Appends the text format, version 0.0.4, and starts anew. Each family must be whole by then.
  void flush_to(std::string& text);

 private:
  struct Sample {
    std::size_t start;  // of its labels
    std::size_t end;
    double value;
  };
  struct Family {
    prometheus::MetricFamily heading;
    std::vector<Sample> samples{};
    std::vector<prometheus::ClientMetric::Histogram>
        histograms{};  // one for each sample, if it is of that type
  };

  Family& family_of(const Metric& metric);
  void add_sample(Family& family, const Labels& labels, double value);

  std::vector<Family> families_;
  std::string labels_;                                   // of all samples
  std::unordered_map<const void*, std::size_t> places_;  // by the address of the definition
  std::set<std::pair<const Metric*, Labels>> added_once_;
};

}  // namespace rdmawatch
