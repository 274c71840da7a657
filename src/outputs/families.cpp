#include "rdmawatch/outputs/families.hpp"

#include <fmt/format.h>
#include <prometheus/text_serializer.h>

#include <locale>
#include <ostream>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

// The fewest digits that parse to the same number.
class ExactNumbers final : public std::num_put<char> {
  using num_put::do_put;
  iter_type do_put(iter_type out, std::ios_base& /*stream*/, char /*fill*/, double value) const override {
    return fmt::format_to(out, "{}", value);
  }
};

// A stream onto a string. The serializer would print 16 digits, one too few for a timestamp or a large count,
// so whatever locale it sets is replaced by one that prints numbers exactly.
class ExactText final : std::streambuf {
 public:
  explicit ExactText(std::string& text) : text_(text) {}
  std::ostream& stream() { return stream_; }

 private:
  void imbue(const std::locale& asked) override {
    if (asked != exact_) stream_.imbue(exact_);
  }
  std::streamsize xsputn(const char* letters, std::streamsize count) override {
    text_.append(letters, count);
    return count;
  }
  int_type overflow(int_type letter) override {
    text_ += traits_type::to_char_type(letter);
    return letter;
  }

  std::string& text_;
  const std::locale exact_{std::locale::classic(), new ExactNumbers};
  std::ostream stream_{this};
};

}  // namespace

std::string_view to_string(MetricType type) {
  if (type == MetricType::Counter) return "counter";
  if (type == MetricType::Gauge) return "gauge";
  return type == MetricType::Histogram ? "histogram" : "untyped";
}

MetricType type_of(const Counter& counter) {
  if (counter.is_cumulative()) return MetricType::Counter;
  return counter.kind == CounterKind::Gauge ? MetricType::Gauge : MetricType::Untyped;
}

Labels Labels::with(std::string_view name, std::string_view value) && {
  if (!value.empty()) list_.push_back({std::string(name), printable(value)});
  return std::move(*this);
}

prometheus::ClientMetric& Families::add_sample(const Metric& metric, Labels labels) {
  auto place = places_.find(metric.name);
  if (place == places_.end()) {
    place = places_.emplace(metric.name, families_.size()).first;
    families_.push_back({std::string(metric.name), std::string(metric.help), metric.type});
  }
  return families_[place->second].metric.emplace_back(
      prometheus::ClientMetric{.label = std::move(labels).take()});
}

void Families::add(const Metric& metric, Labels labels, double value) {
  prometheus::ClientMetric& sample = add_sample(metric, std::move(labels));
  sample.counter.value = sample.gauge.value = sample.untyped.value = value;
}

void Families::add(const Counter& counter, Labels labels, double value) {
  add(Metric{counter.metric_name(), type_of(counter), "", counter.help}, std::move(labels), value);
}

void Families::add_once(const Metric& metric, const Labels& labels, double value) {
  if (added_once_.emplace(&metric, labels).second) add(metric, labels, value);
}

void Families::add(const Metric& metric, Labels labels, prometheus::ClientMetric::Histogram histogram) {
  add_sample(metric, std::move(labels)).histogram = std::move(histogram);
}

void Families::flush_to(std::string& text) {
  ExactText out(text);
  std::vector<prometheus::MetricFamily> one(1);
  for (prometheus::MetricFamily& family : families_) {
    one[0] = std::move(family);
    prometheus::TextSerializer().Serialize(out.stream(), one);
  }
  *this = {};
}

}  // namespace rdmawatch
