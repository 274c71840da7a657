#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "rdmawatch/model/catalog.hpp"

namespace rdmawatch {

enum class MetricType { Counter, Gauge, Untyped, Histogram };
std::string_view to_string(MetricType type);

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
  Labels with(std::string_view name, std::string_view value) &&;
  const std::string& text() const { return text_; }
  auto operator<=>(const Labels&) const = default;

 private:
  std::string text_;
};

// The text format, version 0.0.4, for a caller that writes one family after the other.
void append_family(std::string& text, const Metric& metric);
void append_sample(std::string& text, std::string_view name, const Labels& labels, double value);

// The samples of one scrape in any order, built afresh so that nothing outlives its device.
class Families {
 public:
  void add(const Metric& metric, const Labels& labels, double value);
  void add(const Counter& counter, const Labels& labels, double value);
  // For labels whose text comes from a device, which may repeat itself: the first value stays.
  void add_once(const Metric& metric, const Labels& labels, double value);
  // One sample of a histogram, such as its "_sum".
  void add_part(const Metric& metric, std::string_view suffix, const Labels& labels, double value);
  std::string text() const;

 private:
  struct Family {
    std::string name;
    std::string text;
  };
  Family& family_of(const Metric& metric);

  std::vector<Family> families_;
  std::set<std::pair<const Metric*, Labels>> added_once_;
  std::map<const void*, std::size_t> places_;  // by the address of the definition
};

MetricType type_of(const Counter& counter);

}  // namespace rdmawatch
