#include "inquiry.hpp"

#include <algorithm>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch::fleet {
namespace {

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string as_literal(std::string_view text) {
  return '"' + with_backslashes(printable(text), R"(\")") + '"';
}

}  // namespace

std::string is(std::string_view label, std::string_view value) {
  return fmt::format("{}={}", label, as_literal(value));
}

std::string among(std::string_view label, const Names& values, std::string_view suffix_pattern) {
  // An empty pattern would match every series that lacks the label.
  if (values.empty()) return fmt::format(R"({0}="",{0}!="")", label);
  std::vector<std::string> patterns;
  patterns.reserve(values.size());
  for (const std::string& value : values) patterns.push_back(with_backslashes(value, R"(\.+*?()|[]{}^$)"));
  const std::string any = join(patterns, "|");
  return fmt::format("{}=~{}", label,
                     as_literal(suffix_pattern.empty() ? any : fmt::format("({}){}", any, suffix_pattern)));
}

std::string range_of(Duration length) {
  return fmt::format("[{}ms]", std::max<Duration::rep>(length / 1ms, 1));
}

std::string sampled_range_of(Duration length) {
  constexpr int samples = 168;
  const Duration step = length / samples;
  return step <= 5min ? range_of(length) : fmt::format("[{}s:{}s]", (length + step) / 1s, step / 1s);
}

std::string seen_within(const std::string& selector, Duration length) {
  if (length <= 14h) return fmt::format("last_over_time({}{})", selector, range_of(length));
  constexpr int earlier_looks = 2;
  // The data may begin a little after the period.
  const Duration step = (length - length / 100) / earlier_looks;
  std::string any = selector;
  for (int look = 1; look <= earlier_looks; ++look)
    any += fmt::format(" or {} offset {}s", selector, step * look / 1s);
  return any;
}

std::string short_name(const std::string& node) {
  return node.find_first_not_of("0123456789.") == std::string::npos ? node : node.substr(0, node.find('.'));
}

std::vector<Rise> rises_of(const Series& series) {
  std::vector<Rise> rises;
  for (std::size_t index = 1; index < series.points.size(); ++index) {
    const Point& before = series.points[index - 1];
    const Point& after = series.points[index];
    if (after.value > before.value && after.at > before.at)
      rises.push_back({before.at, after.at, after.value - before.value});
  }
  return rises;
}

double sum_of(const std::vector<Rise>& rises) {
  double sum = 0;
  for (const Rise& rise : rises) sum += rise.amount;
  return sum;
}

std::string Inquiry::selector(const std::string& name, const std::string& matchers) const {
  std::vector<std::string> all;
  if (!matchers.empty()) all.push_back(matchers);
  for (const auto& [label, value] : settings_.labels) all.push_back(is(label, value));
  return fmt::format("{}{{{}}}", name, join(all, ","));
}

std::vector<Series> Inquiry::take(Answer answer) {
  for (const std::string& gap : answer.gaps) gaps_.insert("Prometheus gave a partial answer: " + gap);
  return std::move(answer.series);
}

std::vector<Series> Inquiry::at(const std::string& expression, WallTime time) {
  return take(prometheus_.query(expression, time));
}

std::vector<Series> Inquiry::steps(const std::string& expression, Period period, Duration step) {
  return take(prometheus_.query_range(expression, period, step));
}

Names Inquiry::values_of(const std::string& label, const std::string& expression, WallTime time) {
  Names values;
  for (const Series& series : at(fmt::format("count by ({}) ({})", label, expression), time))
    values.insert(series[label]);
  values.erase("");
  return values;
}

std::vector<Series> Inquiry::moving(std::string_view name, const std::string& matchers,
                                    const std::string& owner, Period period) {
  const Names owners =
      values_of(owner, fmt::format("changes({}{}) > 0", metric(name, matchers), range_of(period.length())),
                period.until);
  if (owners.empty()) return {};
  std::vector<Series> all = samples(metric(name, matchers + "," + among(owner, owners)), period);
  std::erase_if(all, [](const Series& series) {
    return std::ranges::all_of(series.points,
                               [&](const Point& point) { return point.value == series.value(); });
  });
  return all;
}

std::string Inquiry::node_of(const Series& series) const {
  const std::string& value = series[settings_.node_label];
  const auto colon = value.rfind(':');
  const bool has_port = colon != std::string::npos && parse_unsigned(value.substr(colon + 1)) &&
                        (value.find(':') == colon || value[colon - 1] == ']');
  return has_port ? value.substr(0, colon) : value;
}

std::string Inquiry::named(const Names& nodes) const {
  return among(settings_.node_label, nodes, R"((\.[^:]*)?(:[0-9]+)?)");
}

void require_data(Inquiry& inquiry, Period period, WallTime now) {
  const auto has_any = [&](Period when) {
    return !inquiry
                .at(fmt::format("count(last_over_time({}{}))", inquiry.metric("build_info"),
                                sampled_range_of(when.length())),
                    when.until)
                .empty() ||
           (when.length() > 1h &&
            !inquiry
                 .at(fmt::format("count(last_over_time({}[1h]))", inquiry.metric("build_info")), when.until)
                 .empty());
  };
  if (has_any(period)) return;
  if (!inquiry.gaps().empty()) throw NoAnswer(*inquiry.gaps().begin());
  throw NoAnswer(
      has_any({now - 1h, now})
          ? fmt::format("Prometheus has no data of rdmawatch from {} to {}; that is before its retention, or "
                        "nothing was scraped then",
                        format_clock(period.since, now), format_clock(period.until, now))
          : "this Prometheus has no data of rdmawatch; check the URL, its scrape jobs, and fleet.labels");
}

void require_node_label(Inquiry& inquiry, WallTime at) {
  const std::string& label = inquiry.node_label();
  const auto nodes = inquiry.at(fmt::format("count by ({}) ({})", label, inquiry.metric("devices")), at);
  if (nodes.size() == 1 && nodes.front()[label].empty())
    throw NoAnswer(fmt::format("no node's series have the label '{}'; check fleet.node_label", label));
}

}  // namespace rdmawatch::fleet
