#include "rdmawatch/fleet/prometheus.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "rdmawatch/base/json.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::fleet {
namespace {

void add_point(Series& series, const Json& pair) {
  constexpr double year_2200 = 7.3e9;
  std::string_view text = pair.at(1).get_ref<const std::string&>();
  const auto seconds = pair.at(0).get<double>();
  // NaN and infinities say nothing that a caller could use.
  if (const auto value = take_number(text); value && seconds >= 0 && seconds < year_2200)
    series.points.push_back({from_unix_seconds(seconds), *value});
}

Series series_of(const Json& entry) {
  Series series;
  for (const auto& [name, value] : entry.at("metric").items())
    series.labels[name] = printable(value.get<std::string>());
  if (entry.contains("value")) add_point(series, entry.at("value"));
  if (entry.contains("values")) {
    for (const Json& pair : entry.at("values")) add_point(series, pair);
  }
  std::ranges::stable_sort(series.points, {}, &Point::at);
  return series;
}

}  // namespace

const std::string& Series::operator[](std::string_view label) const {
  static const std::string none;
  const auto found = labels.find(label);
  return found == labels.end() ? none : found->second;
}

Result<Answer> parse_answer(std::string_view body) try {
  constexpr int depth_of_series = 3;
  constexpr int deepest = 16;
  Answer answer;
  // As a tree, an answer would take ten times the memory of its text. So each series is taken out once it is
  // read.
  const Json reply = Json::parse(body, [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > deepest) throw std::length_error("too deep");
    if (depth != depth_of_series || event != Json::parse_event_t::object_end || !parsed.contains("metric"))
      return true;
    if (Series series = series_of(parsed); !series.points.empty()) answer.series.push_back(std::move(series));
    return false;
  });
  if (reply.at("status") != "success")
    return Error{printable(reply.value("error", "no reason is given").substr(0, 300))};
  if (!reply.at("data").at("result").is_array()) throw std::invalid_argument("no result");
  if (reply.value("isPartial", false)) answer.gaps.emplace_back("some of its storage did not answer");
  for (const Json& warning : reply.value("warnings", Json::array())) {
    // Those are remarks on the query, not on the data.
    if (!text_of(warning).starts_with("PromQL "))
      answer.gaps.push_back(printable(text_of(warning).substr(0, 300)));
  }
  return answer;
} catch (const std::exception&) {
  return Error{"this is no answer of Prometheus's API", EPROTO};
}

}  // namespace rdmawatch::fleet
