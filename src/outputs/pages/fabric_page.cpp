#include <fmt/format.h>

#include <algorithm>

#include "frame.hpp"
#include "rdmawatch/outputs/fabric.hpp"
#include "rdmawatch/outputs/fabric_cables.hpp"
#include "subnet_map.hpp"

namespace rdmawatch {
namespace {

// An alert or a finding.
struct SubnetFault {
  UnitId unit;
  Severity severity;
  Html title;
  std::string what;
  std::string next_step;
};

std::vector<SubnetFault> alerts_on(const FabricPage& page) {
  std::vector<SubnetFault> faults;
  if (!page.verdict) return faults;
  for (const Alert& alert : page.verdict->alerts)
    faults.push_back({alert.key.unit, alert.severity, alert_line(alert), describe(alert), alert.next_step});
  return faults;
}

// Those that are no alert.
std::vector<SubnetFault> findings_on(const FabricPage& page) {
  std::set<AlertKey> alerting;
  if (page.verdict) {
    for (const Alert& alert : page.verdict->alerts) alerting.insert(alert.key);
  }
  std::vector<SubnetFault> faults;
  for (const Finding& finding : page.assessment.findings) {
    if (alerting.contains(key_of(finding))) continue;
    std::string check = finding.subject.part.check;
    std::ranges::replace(check, '_', ' ');
    faults.push_back({finding.subject.unit, finding.severity,
                      element("span", fmt::format("{}: {}", to_string(finding.severity), check), "mark"),
                      describe(finding), finding.next_step});
  }
  return faults;
}

// For a message whose names could mean other nodes too.
Html exact_ends(const SubnetMap& map, const UnitId& unit) {
  const auto end = map.subnet.find(fabric::port_of(unit));
  if (!end) return {};
  const fabric::End far = map.subnet[*end].peer.value_or(*end);
  if (map.label(end->node) == map.subnet[end->node].name && map.label(far.node) == map.subnet[far.node].name)
    return {};
  return element("p", map.label(*end) + (far == *end ? "" : " <-> " + map.label(far)), "faint");
}

Html fault_section(const std::string& id, std::string_view title, const std::vector<SubnetFault>& faults,
                   const SubnetMap* map) {
  constexpr std::size_t unfolded = 4;
  constexpr std::size_t most_drawn = 40;
  constexpr std::size_t most_listed = 500;
  Html first;
  Html rest;
  for (std::size_t index = 0; index < std::min(faults.size(), most_listed); ++index) {
    const SubnetFault& fault = faults[index];
    const Html place = map == nullptr ? Html()
                       : index < most_drawn && fault.severity > Severity::Info
                           ? draw_neighbourhood(*map, fault.unit)
                           : exact_ends(*map, fault.unit);
    (index < unfolded ? first : rest) +=
        fault_card(to_string(fault.severity), fault.title, fault.what, fault.next_step, place);
  }
  if (faults.size() > most_listed)
    rest += element("p", fmt::format("The JSON has {} more.", faults.size() - most_listed));
  if (!rest.empty())
    first += disclosure("more " + id, fmt::format("{} more", faults.size() - unfolded), rest, false);
  return faults.empty() ? Html() : section_element(id, title, first);
}

Html signal_section(const SubnetMap& map, const FabricPage& page) {
  constexpr std::size_t worst = 10;
  const fabric::Subnet& subnet = map.subnet;
  const auto ratios = [&](fabric::End end, fabric::ErrorStage stage) {
    std::string text;
    for (const fabric::End side : {end, *subnet[end].peer}) {
      const fabric::PortPhy* phy = page.phy.find(id_of(subnet, side));
      text += text.empty() ? "" : " / ";
      text += phy == nullptr || !phy->errors ? "–"
              : phy->errors->at(stage) == 0  ? "0"
                                             : fmt::format("{:.0e}", phy->errors->ratio(stage));
    }
    return text;
  };
  HtmlTable table({"[Cable]", "Serial", "Raw", "After FEC", "Symbols", "Of the limit"});
  std::vector<RankedCable> cables =
      rank_cables(subnet, page.phy, page.assessment.findings, subnet.linked_ends);
  // The standard counters may have seen errors since the registers were last read.
  std::set<fabric::PortId> damaging;
  for (const Finding& finding : page.assessment.findings) {
    if (finding.rule == rule_of(RuleId::SymbolErrors).name ||
        finding.rule == rule_of(RuleId::LinkErrors).name)
      damaging.insert(fabric::port_of(finding.subject.unit));
  }
  std::erase_if(cables,
                [](const RankedCable& cable) { return cable.finding == nullptr && cable.raw_ratio == 0; });
  std::ranges::stable_sort(
      cables, {}, [&](const RankedCable& cable) { return !damaging.contains(id_of(subnet, cable.a)); });
  for (const RankedCable& cable : std::span(cables).first(std::min(cables.size(), worst))) {
    using enum fabric::ErrorStage;
    table.add({map.label(cable.a) + " <-> " + map.label(*subnet[cable.a].peer), map.serial_at(cable.a),
               ratios(cable.a, Raw), ratios(cable.a, Effective), ratios(cable.a, Symbol),
               cable.share_of_limit > 0 ? format_percent(cable.share_of_limit) : ""},
              map.style_at(cable.a));
  }
  const bool any_read =
      std::ranges::any_of(page.phy.ports, [](const auto& port) { return port.second->errors.has_value(); });
  const Html legend =
      cables.empty()
          ? Html()
          : element("p", "Bit error ratios at each end, since its counters were cleared.", "faint");
  return section_element(
      "signal", "The worst cables by signal",
      legend + table.html(page.phy.nodes.empty() ? "Not read. That takes --phy."
                          : !any_read            ? "No cable's bit errors could be read."
                                                 : "No cable that was read has counted a bit error."));
}

// The script searches these two tables. Without it, the browser's own search does.
Html directory_section(const SubnetMap& map, const FabricPage& page) {
  constexpr std::size_t most_unfolded = 30;
  const fabric::Subnet& subnet = map.subnet;
  HtmlTable cables({"[From]", "[To]", "[Link]", "[Serial]"});
  std::size_t count = page.lost.size();
  for (const fabric::Cable& cable : page.lost)
    cables.add({unit_name(cable.a.name, cable.a.id.port), unit_name(cable.b.name, cable.b.id.port),
                "no link now", cable.a.serial},
               "faint");
  for (const fabric::End end : subnet.linked_ends) {
    if (!(subnet[end].peer > end) || !has_cable(subnet, end)) continue;
    cables.add({map.label(end), map.label(*subnet[end].peer), map.link_at(end), map.serial_at(end)},
               map.style_at(end));
    ++count;
  }
  HtmlTable nodes({"[Name]", "[Type]", "[GUID]", "[LID]", "[Firmware]"});
  for (auto end = subnet.addressed.begin(); end != subnet.addressed.end();) {
    const fabric::NodeIndex index = end->node;
    std::string lids;
    for (; end != subnet.addressed.end() && end->node == index; ++end)
      lids += " " + to_string(subnet.address_of(*end).lid);
    const fabric::SubnetNode& node = subnet[index];
    const auto severity = map.severity_of(index);
    nodes.add({map.label(index), to_string(node.kind), to_string(node.guid), "LID" + lids, node.firmware},
              severity ? to_string(*severity) : "");
  }
  return section_element(
      "directory", page.outdated ? "Cables and nodes, as they were last seen" : "Cables and nodes",
      disclosure("cables", fmt::format("Cables: {}", count), cables.html("None."), count <= most_unfolded) +
          disclosure("nodes", fmt::format("Nodes: {}", subnet.nodes.size()), nodes.html("None."), false));
}

Html notes_on(const FabricPage& page) {
  if (page.subnet == nullptr || page.outdated)
    return element("p", "The daemon cannot see the subnet at present. Any alert below is from before that.",
                   "mark warning");
  Html notes;
  for (const fabric::Unchecked& gap : page.assessment.unchecked)
    notes += element("p", fmt::format("Could not check {}: {}.", gap.check, gap.reason), "mark warning");
  return notes + element("p", describe(page.subnet->vantage), "faint");
}

}  // namespace

std::string render_fabric_page(const FabricPage& page) {
  const std::vector<SubnetFault> alerts = alerts_on(page);
  const std::vector<SubnetFault> findings = findings_on(page);
  std::optional<SubnetMap> map;
  if (page.subnet != nullptr) {
    map.emplace(*page.subnet, page.phy);
    for (const auto* faults : {&alerts, &findings}) {
      for (const SubnetFault& fault : *faults) map->mark(fault.unit, fault.severity, fault.what);
    }
  }
  const bool alerting = !alerts.empty() && alerts.front().severity > Severity::Info;
  const SubnetMap* present = map && !page.outdated ? &*map : nullptr;
  Html sections = element_with("div", {{"id", "found"}}) +
                  fault_section("alerts", alerting ? "What is wrong" : "Worth a look", alerts, present);
  if (page.verdict) sections += waiting_section(*page.verdict);
  sections += fault_section(
      "findings", page.verdict ? "Found in the last sweep, but not alerting" : "Findings", findings, present);
  if (present != nullptr) sections += signal_section(*present, page) + draw_switches(*present);
  sections += timeline_section(page.timeline);
  if (map) sections += directory_section(*map, page);
  return render_page(
      {.subject = "InfiniBand subnet",
       .health = page.verdict ? page.verdict->health : page.assessment.health(),
       .headline = page.verdict ? page.verdict->headline() : summarise(*page.subnet, page.assessment),
       .notes = notes_on(page),
       .tools = Html::trusted(
           R"(<input id="search" type="search" aria-label="Search" placeholder="Find a host, switch, GUID or serial">)"),
       .made = page.now,
       .live = page.verdict.has_value()},
      sections,
      page.verdict ? element_with("a", {{"href", "metrics"}}, "Metrics") + ", " +
                         element_with("a", {{"href", "api/v1/fabric"}}, "the subnet as JSON") + "."
                   : Html());
}

}  // namespace rdmawatch
