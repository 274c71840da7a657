#include "rdmawatch/outputs/json.hpp"

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

Json or_null(std::string_view text) {
  return text.empty() ? Json() : Json(text);
}

Json exact_json(const Counter& counter, std::uint64_t count) {
  return counter.divisor == 1 ? Json(count) : Json(counter.in_base_unit(count));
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
