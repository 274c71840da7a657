#include "rdmawatch/base/listen_address.hpp"
#include "sections.hpp"

namespace rdmawatch {
namespace {

fabric::LinkExpectation read_link_expectation(const Field& field) {
  fabric::LinkExpectation expected;
  field.read_keys({
      {"match", [&](const Field& value) { expected.match = value.text(); }},
      {"width",
       [&](const Field& value) { expected.lanes = value.require(fabric::parse_lanes(value.text())); }},
      {"speed",
       [&](const Field& value) { expected.speed = value.require(fabric::parse_speed(value.text())); }},
  });
  if (!expected.lanes && !expected.speed) field.fail("it needs 'width' or 'speed'");
  return expected;
}

}  // namespace

void read_fabric(const Field& field, fabric::Settings& settings) {
  fabric::RequestLimits& limits = settings.limits;
  field.read_keys({
      {"port", [&](const Field& value) { settings.port = value.text(); }},
      {"node_name_map", [&](const Field& value) { settings.node_name_map = value.text(); }},
      {"m_key_file", [&](const Field& value) { settings.m_key_file = value.text(); }},
      {"sa_key_file", [&](const Field& value) { settings.sa_key_file = value.text(); }},
      {"window", [&](const Field& value) { limits.window = value.count(1, fabric::widest_window); }},
      {"smp_window", [&](const Field& value) { limits.smp_window = value.count(1, fabric::widest_window); }},
      {"rate_limit",
       [&](const Field& value) { limits.rate_limit = value.count(0, fabric::highest_rate_limit); }},
      {"timeout",
       [&](const Field& value) {
         limits.timeout = value.duration(fabric::shortest_timeout, fabric::longest_timeout);
       }},
      {"retries", [&](const Field& value) { limits.retries = value.count(0, fabric::most_retries); }},
      {"expect",
       [&](const Field& value) {
         std::ranges::transform(value.items(), std::back_inserter(settings.expectations),
                                read_link_expectation);
       }},
      {"sweep_interval", [&](const Field& value) { settings.sweep_interval = value.duration(100ms, 24h); }},
      {"discovery_interval",
       [&](const Field& value) { settings.discovery_interval = value.duration(100ms, 24h); }},
      {"listen",
       [&](const Field& value) { value.require(parse_listen_address(settings.listen = value.text())); }},
      {"state_dir", [&](const Field& value) { settings.state_dir = value.text(); }},
      {"socket", [&](const Field& value) { settings.socket = value.text(); }},
  });
}

Json fabric_json(const fabric::Settings& settings) {
  const fabric::RequestLimits& limits = settings.limits;
  Json json{{"sweep_interval", format_duration(settings.sweep_interval)},
            {"discovery_interval", format_duration(settings.discovery_interval)},
            {"window", limits.window},
            {"smp_window", limits.smp_window},
            {"rate_limit", limits.rate_limit},
            {"timeout", format_duration(limits.timeout)},
            {"retries", limits.retries},
            {"listen", settings.listen},
            {"expect", Json::array()}};
  for (const fabric::LinkExpectation& expected : settings.expectations) {
    Json& entry = json["expect"].emplace_back(Json{{"match", expected.match}});
    if (expected.lanes) entry["width"] = to_string(*expected.lanes);
    if (expected.speed) entry["speed"] = to_string(*expected.speed);
  }
  for (const auto& [key, value] : {std::pair{"port", settings.port},
                                   {"node_name_map", settings.node_name_map},
                                   {"m_key_file", settings.m_key_file},
                                   {"sa_key_file", settings.sa_key_file},
                                   {"state_dir", settings.state_dir},
                                   {"socket", settings.socket}}) {
    if (value) json[key] = *value;
  }
  return json;
}

}  // namespace rdmawatch
