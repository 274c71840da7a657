#include "rdmawatch/outputs/families.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <array>
#include <locale>
#include <ostream>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

// The fewest digits that parse to the same number.
class ExactNumbers final : public std::num_put<char> {
  using num_put::do_put;
  iter_type do_put(iter_type out, std::ios_base& /*stream*/, char /*fill*/, double value) const override {
    std::array<char, 32> digits{};
    return std::copy(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value), out);
  }
};

// A stream onto a string. The serializer would print 16 digits, one too few for a timestamp or a large count,
// so whatever locale it sets is replaced by one that prints numbers exactly.
class ExactText final : std::streambuf {
 public:
  explicit ExactText(std::string& text) : text_(text) { setp(buffer_.begin(), buffer_.end()); }
  std::ostream& stream() { return stream_; }

 private:
  void imbue(const std::locale& asked) override {
    if (asked != exact_) stream_.imbue(exact_);
  }
  std::streamsize xsputn(const char* letters, std::streamsize count) override {
    // The serializer writes a label's value letter by letter.
    if (count != 1 || pptr() == epptr()) return std::streambuf::xsputn(letters, count);
    *pptr() = *letters;
    pbump(1);
    return 1;
  }
  int_type overflow(int_type letter) override {
    sync();
    return sputc(traits_type::to_char_type(letter));
  }
  int sync() override {
    text_.append(pbase(), pptr() - pbase());
    setp(buffer_.begin(), buffer_.end());
    return 0;
  }

  std::array<char, 4096> buffer_{};
  std::string& text_;
  const std::locale exact_{std::locale::classic(), new ExactNumbers};
  std::ostream stream_{this};
};

void unpack_labels(std::string_view text, prometheus::ClientMetric& sample) {
  const auto take = [&](std::string& word) {
    word = text.substr(0, text.find('\0'));
    text.remove_prefix(word.size() + 1);
  };
  constexpr std::size_t usual_labels = 4;
  sample.label.reserve(usual_labels);
  std::size_t count = 0;
  for (; !text.empty(); ++count) {
    if (count == sample.label.size()) sample.label.emplace_back();
    take(sample.label[count].name);
    take(sample.label[count].value);
  }
  sample.label.resize(count);
}

// Samples are used again from family to family, since their labels cost more to allocate than to overwrite.
void resize_with_spares(std::vector<prometheus::ClientMetric>& samples, std::size_t size,
                        std::vector<prometheus::ClientMetric>& spare) {
  for (; samples.size() > size; samples.pop_back()) spare.push_back(std::move(samples.back()));
  for (; samples.size() < size && !spare.empty(); spare.pop_back())
    samples.push_back(std::move(spare.back()));
  samples.resize(size);
}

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

Labels Labels::with(std::string_view name, std::string_view value) const& {
  constexpr std::size_t usual_bytes = 80;
  Labels copy;
  copy.text_.reserve(usual_bytes);
  copy.text_ += text_;
  return std::move(copy).with(name, value);
}

Labels& Labels::add(std::string_view name, std::string_view value) {
  if (value.empty()) return *this;
  text_.append(name).push_back('\0');
  text_.append(printable(value)).push_back('\0');
  return *this;
}

Families::Family& Families::family_of(const Metric& metric) {
  const auto [place, is_new] = places_.try_emplace(&metric, families_.size());
  if (is_new) families_.push_back({{std::string(metric.name), std::string(metric.help), metric.type}});
  return families_[place->second];
}

void Families::add_sample(Family& family, const Labels& labels, double value) {
  family.samples.push_back({labels_.size(), labels_.size() + labels.text().size(), value});
  labels_ += labels.text();
}

void Families::add(const Metric& metric, const Labels& labels, double value) {
  add_sample(family_of(metric), labels, value);
}

void Families::add(const Counter& counter, const Labels& labels, double value) {
  const auto [place, is_new] = places_.try_emplace(&counter, families_.size());
  if (is_new) families_.push_back({{counter.metric_name(), std::string(counter.help), type_of(counter)}});
  add_sample(families_[place->second], labels, value);
}

void Families::add_once(const Metric& metric, const Labels& labels, double value) {
  if (added_once_.emplace(&metric, labels).second) add(metric, labels, value);
}

void Families::add(const Metric& metric, const Labels& labels,
                   prometheus::ClientMetric::Histogram histogram) {
  add(metric, labels, 0);
  family_of(metric).histograms.push_back(std::move(histogram));
}

void Families::flush_to(std::string& text) {
  text.reserve(text.size() + 3 * labels_.size());
  ExactText out(text);
  std::vector<prometheus::MetricFamily> one(1);
  std::vector<prometheus::ClientMetric> spare;
  for (Family& family : families_) {
    family.heading.metric = std::move(one[0].metric);
    one[0] = std::move(family.heading);
    resize_with_spares(one[0].metric, family.samples.size(), spare);
    for (std::size_t index = 0; prometheus::ClientMetric & sample : one[0].metric) {
      const auto& [start, end, value] = family.samples[index];
      unpack_labels(std::string_view(labels_).substr(start, end - start), sample);
      sample.counter.value = sample.gauge.value = sample.untyped.value = value;
      if (!family.histograms.empty()) sample.histogram = std::move(family.histograms[index]);
      ++index;
    }
    prometheus::TextSerializer().Serialize(out.stream(), one);
  }
  out.stream().flush();
  *this = {};
}

}  // namespace rdmawatch
