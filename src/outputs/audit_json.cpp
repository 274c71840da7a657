#include "rdmawatch/outputs/audit_json.hpp"

#include "rdmawatch/node/audit.hpp"

namespace rdmawatch {
namespace {

Json priorities_json(const std::optional<Priorities>& priorities) {
  return priorities ? Json(priorities->list()) : Json();
}

Json ets_json(const std::optional<Ets>& ets) {
  if (!ets) return nullptr;
  Json algorithms = Json::array();
  for (const Scheduling algorithm : ets->algorithms) algorithms.push_back(to_string(algorithm));
  return {{"classes", ets->classes}, {"shares", ets->shares}, {"algorithms", algorithms}};
}

Json side_json(const DcbSide& side) {
  if (!side.known()) return nullptr;
  Json apps = Json::array();
  for (const AppEntry& app : side.apps)
    apps.push_back(
        {{"selector", to_string(app.selector)}, {"protocol", app.protocol}, {"priority", app.priority}});
  return {{"pfc", priorities_json(side.pfc)},
          {"willing", or_null(side.willing)},
          {"ets", ets_json(side.ets)},
          {"recommended_ets", ets_json(side.recommended)},
          {"apps", apps}};
}

Json netdev_json(const NetdevSettings& settings) {
  Json modes = settings.dcbx ? Json::array() : Json();
  for (unsigned bit = 0; const char* mode : {"host", "firmware", "cee", "ieee", "static"}) {
    if ((settings.dcbx.value_or(0) >> bit++ & 1) != 0) modes.push_back(mode);
  }
  const auto neighbor = settings.lldp ? settings.lldp->neighbor : std::nullopt;
  return {
      {"netdev", settings.netdev},
      {"mtu", or_null(settings.mtu)},
      {"rdma_mtu", or_null(settings.mtu ? rdma_mtu_within(*settings.mtu) : std::nullopt)},
      {"dcbx", modes},
      {"trust", or_null(settings.trust)},
      {"link_pause", or_null(settings.link_pause)},
      {"buffers", or_null(settings.buffer_bytes)},
      {"ecn", priorities_json(settings.ecn)},
      {"neighbor", neighbor ? Json{{"name", neighbor->name}, {"port", neighbor->port}} : Json()},
      {"switch_source", !settings.peer.known() ? Json() : Json(settings.peer_from_lldp ? "lldp" : "dcbnl")},
      {"host", side_json(settings.host)},
      {"switch", side_json(settings.peer)}};
}

Json port_settings_json(const PortView& view, const PortSettings& settings) {
  Json json{{"device", view.device.entry.name},
            {"port", view.port.info.number},
            {"link_layer", to_string(view.port.info.link_layer)},
            {"up", or_null(view.up())},
            {"lids", nullptr},
            {"gids", settings.gids ? Json::array() : Json()},
            {"pkeys", settings.pkeys ? Json::array() : Json()},
            {"netdevs", Json::array()}};
  if (view.port.info.link_layer == LinkLayer::InfiniBand && view.up() == true && view.status->lid &&
      view.status->lmc <= 7U && view.status->lmc) {
    const auto first = static_cast<std::uint32_t>(*view.status->lid);
    json["lids"] = {
        {"first", first}, {"last", first + (1U << *view.status->lmc) - 1}, {"lmc", *view.status->lmc}};
  }
  for (const GidEntry& entry : settings.gids.value_or(std::vector<GidEntry>())) {
    json["gids"].push_back({{"index", entry.index},
                            {"gid", to_string(entry.gid)},
                            {"type", or_null(entry.type)},
                            {"netdev", or_null(entry.netdev)},
                            {"scope", entry.is_routable() ? "routable" : "link-local"}});
  }
  for (const PartitionKey key : settings.pkeys.value_or(std::vector<PartitionKey>()))
    json["pkeys"].push_back({{"pkey", to_string(key)}, {"membership", key.is_full() ? "full" : "limited"}});
  for (const NetdevSettings& netdev : settings.netdevs) json["netdevs"].push_back(netdev_json(netdev));
  return json;
}

}  // namespace

Json audit_json(const NodeHealth& health, const Selector& which, MonoTime now) {
  Json findings = Json::array();
  Json unknown = Json::array();
  Json ports = Json::array();
  bool unread = false;
  for (const Device* device : health.node().devices()) {
    if (!which.matches_device(device->entry)) continue;
    const SourceState& source = device->sources[Source::Dcb];
    if (!device->info || (source.offered && (!source.fresh(now) || !source.problems.empty()))) {
      unread = true;
      unknown.push_back({{"device", device->entry.name},
                         {"port", nullptr},
                         {"netdev", nullptr},
                         {"what", "its settings: " + (source.failure            ? source.failure->message
                                                      : source.problems.empty() ? "no fresh reading"
                                                                                : source.problems[0])}});
    }
    for (const auto& [number, port] : device->ports) {
      if (port.info.is_stand_in() || !which.matches(device->entry, port.info)) continue;
      const PortView view(*device, port, now);
      const PortAudit audit = audit_port(health.context({.mono = now}), view);
      unread |= !view.up().has_value();
      ports.push_back(port_settings_json(view, audit.settings != nullptr ? *audit.settings : PortSettings{}));
      for (const Finding& finding : audit.findings) {
        findings.push_back({{"check", finding.subject.part.check},
                            {"severity", to_string(finding.severity)},
                            {"device", device->entry.name},
                            {"port", number},
                            {"netdev", or_null(finding.subject.netdev)},
                            {"message", describe(finding)},
                            {"next_step", finding.next_step}});
      }
      for (const AuditGap& gap : audit.unknown)
        unknown.push_back({{"device", device->entry.name},
                           {"port", number},
                           {"netdev", or_null(gap.netdev)},
                           {"what", gap.what}});
    }
  }
  const auto infos = std::ranges::stable_partition(
      findings.get_ref<Json::array_t&>(), [](const Json& finding) { return finding["severity"] != "info"; });
  const char* status = infos.size() < findings.size() ? "warning"
                       : unread || ports.empty()      ? "unknown"
                                                      : "ok";
  return {{"status", status},
          {"findings", findings},
          {"unknown", unknown},
          {"ports", ports},
          {"advice", health.node().advice()}};
}

}  // namespace rdmawatch
