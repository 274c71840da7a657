#include "rdmawatch/outputs/json.hpp"

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json or_null(std::string_view text) {
  return text.empty() ? Json() : Json(text);
}

Json exact_json(const Counter& counter, std::uint64_t count) {
  return counter.divisor == 1 ? Json(count) : Json(counter.in_base_unit(count));
}

std::string text_of(const Json& value) {
  if (value.is_null()) return {};
  return value.is_string() ? value.get<std::string>() : value.dump();
}

Json priority_json(std::string_view priority) {
  return or_null(parse_unsigned(priority));
}

Json series_json(const std::string& device, std::optional<PortNumber> port, const SeriesKey& key,
                 std::string_view netdev) {
  const std::string label(key.counter->detail_label);
  Json json{{"device", device},
            {"port", or_null(port)},
            {"counter", key.counter->name},
            {"netdev", or_null(netdev)},
            {"priority", nullptr}};
  if (!key.detail.empty()) json[label] = label == "priority" ? priority_json(key.detail) : Json(key.detail);
  return json;
}

}  // namespace rdmawatch
