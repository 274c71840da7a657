#include "rdmawatch/outputs/families.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

namespace {

// A counter's help and its samples on some nine ports.
constexpr std::size_t usual_family_bytes = 1000;

}  // namespace

std::string_view to_string(MetricType type) {
  constexpr auto names = std::to_array<std::string_view>({"counter", "gauge", "untyped", "histogram"});
  return names.at(static_cast<std::size_t>(type));
}

Labels Labels::with(std::string_view name, std::string_view value) const& {
  constexpr std::size_t room_for_more = 48;
  Labels copy;
  copy.text_.reserve(text_.size() + name.size() + value.size() + room_for_more);
  copy.text_ += text_;
  return std::move(copy).with(name, value);
}

Labels Labels::with(std::string_view name, std::string_view value) && {
  if (value.empty()) return std::move(*this);
  if (!text_.empty()) text_ += ',';
  text_.append(name).append("=\"");
  if (std::ranges::all_of(
          value, [](char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; })) {
    text_ += value;
  } else {
    for (const char byte : printable(value)) text_.append(byte == '"' || byte == '\\' ? 1 : 0, '\\') += byte;
  }
  text_ += '"';
  return std::move(*this);
}

void append_family(std::string& text, const Metric& metric) {
  text.append("# HELP ").append(metric.name).append(" ").append(metric.help);
  text.append("\n# TYPE ").append(metric.name).append(" ").append(to_string(metric.type)) += '\n';
}

void append_sample(std::string& text, std::string_view name, const Labels& labels, double value) {
  text += name;
  if (!labels.text().empty()) (text += '{').append(labels.text()) += '}';
  std::array<char, 32> digits{' '};
  const bool whole =
      value >= 0 && value < 1e16 && value == static_cast<double>(static_cast<std::uint64_t>(value));
  char* const end = (whole ? std::to_chars(&digits[1], &digits.back(), static_cast<std::uint64_t>(value))
                           : std::to_chars(&digits[1], &digits.back(), value))
                        .ptr;
  text.append(digits.data(), end - digits.data()) += '\n';
}

MetricType type_of(const Counter& counter) {
  if (counter.is_cumulative()) return MetricType::Counter;
  return counter.kind == CounterKind::Gauge ? MetricType::Gauge : MetricType::Untyped;
}

Families::Family& Families::family_of(const Metric& metric) {
  const auto [place, is_new] = places_.try_emplace(&metric, families_.size());
  if (is_new) append_family(families_.emplace_back(Family{std::string(metric.name)}).text, metric);
  return families_[place->second];
}

void Families::add(const Metric& metric, const Labels& labels, double value) {
  append_sample(family_of(metric).text, metric.name, labels, value);
}

void Families::add(const Counter& counter, const Labels& labels, double value) {
  const auto [place, is_new] = places_.try_emplace(&counter, families_.size());
  if (is_new) families_.push_back({counter.metric_name()});
  Family& family = families_[place->second];
  if (is_new) {
    family.text.reserve(usual_family_bytes);
    append_family(family.text, {family.name, type_of(counter), "", counter.help});
  }
  append_sample(family.text, family.name, labels, value);
}

void Families::add_once(const Metric& metric, const Labels& labels, double value) {
  if (added_once_.emplace(&metric, labels).second) add(metric, labels, value);
}

void Families::add_part(const Metric& metric, std::string_view suffix, const Labels& labels, double value) {
  append_sample(family_of(metric).text, std::string(metric.name).append(suffix), labels, value);
}

std::string Families::text() const {
  std::size_t size = 0;
  for (const Family& family : families_) size += family.text.size();
  std::string all;
  all.reserve(size);
  for (const Family& family : families_) all += family.text;
  return all;
}

}  // namespace rdmawatch
