// The keys of the audit and of the probes.
#include "rdmawatch/base/text.hpp"
#include "sections.hpp"

namespace rdmawatch {
namespace {

Priority read_priority(const Field& field) {
  return static_cast<Priority>(field.count(0, priority_count - 1));
}

GidExpectation read_gid_expectation(const Field& field) {
  GidExpectation gid;
  field.read_keys({
      {"type",
       [&](const Field& value) {
         gid.v2 = value.choice({"RoCE v2", "v2", "RoCEv2", "IB/RoCE v1", "RoCE v1", "v1", "IB"}) < 3;
       }},
      {"scope", [&](const Field& value) { gid.routable = value.choice({"routable", "link-local"}) == 0; }},
      {"netdev", [&](const Field& value) { gid.netdev = value.text(); }},
  });
  return gid;
}

PartitionKey read_partition_key(const Field& field) {
  const std::string text = lowercase(field.text());
  const auto bits = text.starts_with("0x") ? parse_unsigned(text.substr(2), 16) : std::nullopt;
  if (!bits || *bits > UINT16_MAX || (*bits & 0x7fff) == 0)
    field.fail("'" + field.text() + "' is no P_Key; write it as 0x8001");
  return {static_cast<std::uint16_t>(*bits)};
}

probe::IpAddress read_address(const Field& field) {
  return field.require(probe::IpAddress::parse(field.text()));
}

probe::Peer read_peer(const Field& field) {
  if (!field.is_map()) return {read_address(field)};
  std::optional<probe::IpAddress> address;
  std::optional<probe::IpAddress> from;
  field.read_keys({{"address", [&](const Field& value) { address = read_address(value); }},
                   {"from", [&](const Field& value) { from = read_address(value); }}});
  if (!address) field.fail("'address' is missing");
  if (from && from->is_v4() != address->is_v4()) field.fail("'address' and 'from' must be of one IP version");
  return {*address, from};
}

}  // namespace

std::vector<Field::Key> audit_expectation_keys(Expectation& expected) {
  return {
      {"pfc",
       [&](const Field& value) {
         expected.pfc.emplace();
         for (const Field& item : value.items()) expected.pfc->add(read_priority(item));
       }},
      {"mtu",
       [&](const Field& value) {
         expected.mtu = MtuBytes{256U << value.choice({"256", "512", "1024", "2048", "4096"})};
       }},
      {"gid", [&](const Field& value) { expected.gid = read_gid_expectation(value); }},
      {"lmc", [&](const Field& value) { expected.lmc = value.count(0, 7); }},
      {"pkeys",
       [&](const Field& value) {
         std::ranges::transform(value.items(), std::back_inserter(expected.pkeys.emplace()),
                                read_partition_key);
       }},
  };
}

void add_audit_expectations(Json& json, const Expectation& expected) {
  if (expected.pfc) json["pfc"] = expected.pfc->list();
  if (expected.mtu) json["mtu"] = *expected.mtu;
  if (expected.lmc) json["lmc"] = *expected.lmc;
  if (const auto& gid = expected.gid) {
    Json& entry = json["gid"] = Json::object();
    if (gid->v2) entry["type"] = *gid->v2 ? "RoCE v2" : "IB/RoCE v1";
    if (gid->routable) entry["scope"] = *gid->routable ? "routable" : "link-local";
    if (gid->netdev) entry["netdev"] = *gid->netdev;
  }
  for (const PartitionKey key : expected.pkeys.value_or(std::vector<PartitionKey>()))
    json["pkeys"].push_back(to_string(key));
}

void read_roce(const Field& field, RoceSettings& roce) {
  field.read_keys({
      {"lossless", [&](const Field& value) { roce.lossless = value.boolean(); }},
      {"priority", [&](const Field& value) { roce.priority = read_priority(value); }},
      {"dscp", [&](const Field& value) { roce.dscp = static_cast<Dscp>(value.count(0, 63)); }},
  });
}

Json roce_json(const RoceSettings& roce) {
  Json json{{"lossless", roce.lossless}};
  if (roce.priority) json["priority"] = *roce.priority;
  if (roce.dscp) json["dscp"] = *roce.dscp;
  return json;
}

void read_probe(const Field& field, Config& config) {
  probe::Settings& settings = config.probe;
  field.read_keys({
      {"respond", [&](const Field& value) { settings.respond = value.boolean(); }},
      {"own_ports", [&](const Field& value) { settings.own_ports = value.boolean(); }},
      {"allow",
       [&](const Field& value) {
         for (const Field& item : value.items())
           settings.allow.push_back(item.require(probe::Network::parse(item.text())));
       }},
      {"peers",
       [&](const Field& value) {
         std::ranges::transform(value.items(), std::back_inserter(settings.peers), read_peer);
         if (settings.peers.size() > probe::Settings::most_peers)
           value.fail("there may be at most " + std::to_string(probe::Settings::most_peers));
       }},
      {"port",
       [&](const Field& value) { settings.port = static_cast<probe::CmPort>(value.count(1, UINT16_MAX)); }},
      {"interval", [&](const Field& value) { settings.interval = value.duration(10ms, 10s); }},
      {"timeout", [&](const Field& value) { settings.timeout = value.duration(1ms, 10s); }},
      {"learn", [&](const Field& value) { config.health.probe_learning = value.duration(1s, 7 * 24h); }},
      {"least_rise", [&](const Field& value) { config.health.probe_least_rise = value.duration(0s, 1s); }},
      {"max_connections",
       [&](const Field& value) {
         settings.max_connections = value.count(1, probe::Settings::most_connections);
       }},
  });
}

Json probe_json(const Config& config) {
  const probe::Settings& settings = config.probe;
  Json json{{"respond", settings.respond},
            {"own_ports", settings.own_ports},
            {"allow", Json::array()},
            {"peers", Json::array()},
            {"port", settings.port},
            {"interval", format_duration(settings.interval)},
            {"timeout", format_duration(settings.timeout)},
            {"learn", format_duration(config.health.probe_learning)},
            {"least_rise", format_duration(config.health.probe_least_rise)},
            {"max_connections", settings.max_connections}};
  for (const probe::Network& network : settings.allow) json["allow"].push_back(network.text());
  for (const probe::Peer& peer : settings.peers)
    json["peers"].push_back(peer.from ? Json{{"address", peer.address.text()}, {"from", peer.from->text()}}
                                      : Json(peer.address.text()));
  return json;
}

}  // namespace rdmawatch
