#include "rdmawatch/outputs/families.hpp"

#include <prometheus/text_serializer.h>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

Labels Labels::with(std::string_view name, std::string_view value) const& {
  return Labels(*this).with(name, value);
}

Labels Labels::with(std::string_view name, std::string_view value) && {
  if (!value.empty()) list_.push_back({std::string(name), printable(value)});
  return std::move(*this);
}

prometheus::MetricType type_of(const Counter& counter) {
  if (counter.is_cumulative()) return prometheus::MetricType::Counter;
  return counter.kind == CounterKind::Gauge ? prometheus::MetricType::Gauge : prometheus::MetricType::Untyped;
}

void Families::add(const Metric& metric, Labels labels, double value) {
  const auto [place, is_new] = places_.try_emplace(&metric, families_.size());
  if (is_new) families_.push_back({std::string(metric.name), std::string(metric.help), metric.type});
  add_sample(place->second, std::move(labels), value);
}

void Families::add(const Counter& counter, Labels labels, double value) {
  const auto [place, is_new] = places_.try_emplace(&counter, families_.size());
  if (is_new) families_.push_back({counter.metric_name(), std::string(counter.help), type_of(counter)});
  add_sample(place->second, std::move(labels), value);
}

void Families::add_once(const Metric& metric, const Labels& labels, double value) {
  if (added_once_.emplace(&metric, labels).second) add(metric, labels, value);
}

void Families::add_sample(std::size_t family, Labels labels, double value) {
  prometheus::ClientMetric& sample = families_[family].metric.emplace_back();
  sample.label = std::move(labels.list_);
  sample.counter.value = sample.gauge.value = sample.untyped.value = value;
}

std::string Families::text() const {
  return prometheus::TextSerializer().Serialize(families_);
}

}  // namespace rdmawatch
