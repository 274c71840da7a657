#include "cabling.hpp"

#include <algorithm>

namespace rdmawatch::fleet {

std::vector<Series> Cabling::info(std::string_view name, const std::string& matchers) {
  const std::string selector = inquiry_.metric(name, matchers);
  std::vector<Series> found = inquiry_.at(seen_within(selector, period_.length()), period_.until);
  // What is later in the list overwrites the rest.
  for (const WallTime time : decisive_)
    std::ranges::move(inquiry_.at(selector, time), std::back_inserter(found));
  return found;
}

void Cabling::learn_cards(const std::string& matchers) {
  for (const Series& card : info("device_info", matchers)) {
    const std::string node = inquiry_.node_of(card);
    full_names_[short_name(node)] = node;
    if (!card["node_guid"].empty()) cards_[card["node_guid"]].emplace(node, card["device"]);
  }
}

void Cabling::learn_nodes(const Names& nodes) {
  if (nodes.empty()) return;
  const std::string named = inquiry_.named(nodes);
  learn_cards(named);
  const auto port_of = [&](const Series& series) -> Place& {
    const Place place{inquiry_.node_of(series), series["device"], series["port"]};
    return ports_.try_emplace(place.key(), place).first->second;
  };
  for (const Series& heard : info("neighbor_info", named)) {
    Place& place = port_of(heard);
    place.switch_name = heard["neighbor"];
    place.switch_port = heard["neighbor_port"];
  }
  for (const Series& plug : info("module_info", named)) port_of(plug).serial = plug["serial"];

  Names hosts;
  for (const std::string& node : nodes) {
    hosts.insert(short_name(node));
    full_names_.try_emplace(short_name(node), node);
  }
  learn_links(among("name", hosts, R"(([. ].*)?)"));
  Names unnamed;
  for (const auto& [guid, owners] : cards_) {
    const auto next = links_.lower_bound({guid, ""});
    if (next == links_.end() || next->first.first != guid) unnamed.insert(guid);
  }
  learn_fabric(unnamed);
  index_host_cables();
}

void Cabling::learn_fabric(const Names& guids) {
  if (!guids.empty()) learn_links(among("guid", guids));
}

void Cabling::learn_links(const std::string& matchers) {
  Names guids;
  for (const Series& link : info("fabric_link_info", matchers)) {
    const End near{link["guid"], link["port"]};
    const End far{link["peer_guid"], link["peer_port"]};
    links_[near] = {link["name"], far};
    links_[far] = {link["peer_name"], near};
    guids.insert({near.first, far.first});
  }
  if (guids.empty()) return;
  for (const Series& node : info("fabric_node_info", among("guid", guids) + "," + is("type", "switch")))
    switches_.insert(node["guid"]);
  for (const Series& plug : info("fabric_cable_info", among("guid", guids)))
    serials_[{plug["guid"], plug["port"]}] = plug["serial"];
  index_host_cables();
}

void Cabling::learn_hosts_of_adapters() {
  Names guids;
  Names hosts;
  for (const auto& [end, link] : links_) {
    if (is_switch(end.first)) continue;
    guids.insert(end.first);
    hosts.insert(short_name(link.name.substr(0, link.name.find(' '))));
  }
  if (guids.empty()) return;
  learn_cards(among("node_guid", guids));
  learn_cards(inquiry_.named(hosts));
  index_host_cables();
}

// Adapters are described as "gpu07 mlx5_4", as "gpu07 HCA-5", or not at all. A GUID is the better clue, where
// it is unique.
std::pair<std::string, std::string> Cabling::node_and_device(const End& adapter) const {
  const std::string& name = links_.at(adapter).name;
  const std::string host = name.substr(0, name.find(' '));
  const auto known = full_names_.find(short_name(host));
  if (const auto card = cards_.find(adapter.first);
      card != cards_.end() && card->second.size() == 1 &&
      (known == full_names_.end() || known->second == card->second.begin()->first))
    return *card->second.begin();
  if (std::ranges::count(name, ' ') > 1) return {name, adapter.first};
  return {known != full_names_.end() ? known->second : host,
          name.substr(std::min(host.size() + 1, name.size()))};
}

void Cabling::index_host_cables() {
  adapters_.clear();
  for (const auto& [end, link] : links_) {
    if (is_switch(end.first)) continue;
    const auto [node, device] = node_and_device(end);
    adapters_[Place{node, device, end.second}.key()] = end;
  }
}

bool Cabling::is_near_end(const End& end) const {
  const End& far = links_.at(end).far;
  return std::tuple(is_switch(end.first), links_.at(end).name, end) <
         std::tuple(is_switch(far.first), links_.at(far).name, far);
}

std::optional<Place> Cabling::of_end(const End& end) const {
  if (!links_.contains(end)) return std::nullopt;
  const End& near = is_near_end(end) ? end : links_.at(end).far;
  const End& far = is_near_end(end) ? links_.at(end).far : end;
  Place place{.switch_name = links_.at(near).name,
              .switch_port = near.second,
              .far_switch = links_.at(far).name,
              .far_port = far.second};
  if (!is_switch(near.first)) {
    const auto [node, device] = node_and_device(near);
    place = {node, device, near.second, links_.at(far).name, far.second};
    if (const auto own = ports_.find(place.key()); own != ports_.end()) place.serial = own->second.serial;
  }
  for (const End& side : {near, far}) {
    if (place.serial.empty() && serials_.contains(side)) place.serial = serials_.at(side);
  }
  return place;
}

Place Cabling::of_port(const std::string& node, const std::string& device, const std::string& port) const {
  Place place{node, device, port};
  if (const auto adapter = adapters_.find(place.key()); adapter != adapters_.end())
    return *of_end(adapter->second);
  const auto own = ports_.find(place.key());
  return own != ports_.end() ? own->second : place;
}

Place Cabling::place_of(const Series& series) const {
  if (series["guid"].empty() && series["check"].empty())
    return of_port(inquiry_.node_of(series), series["device"], series["port"]);
  return of_end({series["guid"], series["port"]})
      .value_or(Place{.switch_name = series["device"].empty() ? series["guid"] : series["device"],
                      .switch_port = series["port"]});
}

Names Cabling::ids_of(const Place& place) const {
  Names ids;
  for (const auto& [guid, owners] : cards_) {
    if (owners.contains({place.node, place.device})) ids.insert(guid + "/" + place.port);
  }
  for (const auto& [end, link] : links_) {
    if (place.node.empty() && link.name == place.switch_name && end.second == place.switch_port)
      ids.insert({end.first + "/" + end.second, link.far.first + "/" + link.far.second});
  }
  if (const auto adapter = adapters_.find(place.key()); adapter != adapters_.end())
    ids.insert(adapter->second.first + "/" + adapter->second.second);
  return ids;
}

bool Cabling::has_hosts(const std::string& guid) const {
  for (auto link = links_.lower_bound({guid, ""}); link != links_.end() && link->first.first == guid;
       ++link) {
    const End& far = link->second.far;
    if (!is_switch(far.first) && !links_.at(far).name.ends_with("Aggregation Node")) return true;
  }
  return false;
}

}  // namespace rdmawatch::fleet
