#include <cmath>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/health/next_step.hpp"
#include "rdmawatch/outputs/fleet.hpp"

namespace rdmawatch {
namespace {

// Ethernet switches name their ports, so `switch_port` is text.
Json place_json(const fleet::Place& place) {
  return {{"node", or_null(place.node)},
          {"device", or_null(place.device)},
          {"port", or_null(parse_unsigned(place.port))},
          {"switch", or_null(place.switch_name)},
          {"switch_port", or_null(place.switch_port)},
          {"far_switch", or_null(place.far_switch)},
          {"far_port", or_null(place.far_port)},
          {"serial", or_null(place.serial)}};
}

Json observation_json(const fleet::Observation& seen) {
  Json json{{"cause", to_string(seen.cause)}, {"kind", to_string(seen.weight)}};
  json.update(place_json(seen.place));
  json.update({{"time", format_time(seen.time)}, {"rule", or_null(seen.rule)}, {"message", describe(seen)}});
  return json;
}

std::string next_step_at(const fleet::Observation& seen) {
  const std::string_view general = next_step_for(seen);
  const fleet::Place& place = seen.place;
  if (place.node.empty() || place.port.empty()) return std::string(general);
  const std::string step = with_port_named(general, place.device + "/" + place.port);
  return step == general ? step : step + " Run that on " + place.node + ".";
}

Json suspect_json(const fleet::Suspect& suspect) {
  Json json = observation_json(suspect.lead);
  json.update({{"next_step", or_null(next_step_at(suspect.lead))},
               {"nodes", nodes_of(suspect)},
               {"also", Json::array()}});
  for (const fleet::Observation& other : suspect.also) json["also"].push_back(describe(other));
  return json;
}

}  // namespace

Json incident_json(const fleet::Incident& incident) {
  Json json{{"verdict", to_string(incident.verdict)},
            {"at", format_time(incident.at)},
            {"at_is_end", incident.at_is_end},
            {"since", format_time(incident.window.since)},
            {"until", format_time(incident.window.until)},
            {"suspects", Json::array()},
            {"timeline", Json::array()},
            {"nodes", incident.nodes},
            {"nodes_without_data", incident.nodes_without_data},
            {"nodes_that_gave_up", incident.nodes_that_gave_up},
            {"not_seen", incident.not_seen}};
  for (const fleet::Suspect& suspect : incident.suspects)
    json["suspects"].emplace_back(suspect_json(suspect))["earlier_drops"] = suspect.earlier_drops;
  for (const fleet::Observation& seen : incident.timeline) json["timeline"].push_back(observation_json(seen));
  return json;
}

Json fleet_status_json(const fleet::FleetStatus& status) {
  Json json{{"status", to_string(status.health)},
            {"causes", Json::array()},
            {"nodes", status.nodes},
            {"fabric_daemons", status.fabric_daemons},
            {"not_answering", status.not_answering},
            {"in_maintenance", status.in_maintenance},
            {"not_seen", status.not_seen}};
  for (const fleet::Suspect& cause : status.causes) {
    Json& entry = json["causes"].emplace_back(suspect_json(cause));
    entry.erase("kind");
    entry["severity"] = to_string(cause.lead.severity);
  }
  return json;
}

Json cable_ranking_json(const fleet::CableRanking& ranking, fleet::Period period) {
  Json json{{"since", format_time(period.since)},
            {"until", format_time(period.until)},
            {"cables", Json::array()},
            {"cables_with_trouble", ranking.with_trouble},
            {"partial", ranking.partial},
            {"not_seen", ranking.not_seen}};
  for (const fleet::CableRecord& cable : ranking.cables) {
    Json entry = place_json(cable.place);
    const auto [near, far] = cable.place.ends();
    for (std::size_t side = 0; side < cable.ends.size(); ++side) {
      const fleet::CableRecord::End& end = cable.ends.at(side);
      const auto count = [&](double value) {
        return end.counted || value > 0 ? Json(std::llround(std::min(value, 1e18))) : Json();
      };
      entry[side == 0 ? "a" : "b"] = {{"name", or_null(side == 0 ? near : far)},
                                      {"error_ratio", or_null(end.error_ratio)},
                                      {"bit_errors", count(end.bit_errors)},
                                      {"damaged_packets", count(end.damaged_packets)}};
    }
    entry.update({{"drops", std::llround(std::min(cable.drops, 1e18))},
                  {"bad_days", cable.bad_days.size()},
                  {"repeat_offender", cable.bad_days.size() > 1},
                  {"down", cable.down},
                  {"alerts", cable.alerts},
                  {"score", cable.score()}});
    json["cables"].push_back(std::move(entry));
  }
  return json;
}

}  // namespace rdmawatch
