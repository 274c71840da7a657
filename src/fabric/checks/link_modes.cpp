// Links that are narrower or slower than they should be.
#include <algorithm>
#include <bit>

#include "findings.hpp"

namespace rdmawatch::fabric {
namespace {

// What a link should reach, and who says so.
struct RequiredMode {
  LinkMode mode;
  std::string reason;
};

template <typename T>
T best_of(std::bitset<16> common) {
  return static_cast<T>(std::bit_width(common.to_ulong() >> 1));
}

std::optional<RequiredMode> expected_of(const FindingCollector& found, End end) {
  std::optional<RequiredMode> standard;
  for (const LinkExpectation& expected : found.context.settings.expectations) {
    if (!glob_matches(expected.match, found.subnet[end.node].name) &&
        !glob_matches(expected.match, found.subnet[found.subnet[end].peer->node].name))
      continue;
    const LinkMode earlier = standard ? standard->mode : LinkMode{};
    standard = {{expected.lanes.value_or(earlier.lanes), expected.speed.value_or(earlier.speed)},
                "is expected"};
  }
  return standard;
}

bool has(std::bitset<16> mask, auto value) {
  return mask[static_cast<std::size_t>(value)];
}

// HDR100 and NDR200 cards are the chips of the full-rate ones. They run four lanes a generation slower, or
// two at full speed, and their masks cannot say so.
bool is_half_rate_card(LinkMode mode, LinkMode full) {
  return full.lanes == Lanes{4} && full.speed >= Speed::Hdr &&
         2 * mode.rate().bits_per_second == full.rate().bits_per_second && mode.lanes >= Lanes{2};
}

// One of two ports that share a cage.
bool is_split(const SubnetPort& port) {
  return port.mode.lanes == Lanes{2} &&
         std::max(port.mode.speed, best_of<Speed>(port.enabled_speeds)) >= Speed::Hdr &&
         has(port.enabled_lanes, Lanes{1}) && has(port.enabled_lanes, Lanes{2}) &&
         !has(port.enabled_lanes, Lanes{4});
}

bool supports(const SubnetPort& port, LinkMode mode) {
  // FDR10 is in no standard mask.
  const Speed speed = mode.speed == Speed::Fdr10 ? Speed::Qdr : mode.speed;
  return (port.supported_lanes.none() || has(port.supported_lanes, mode.lanes)) &&
         (port.supported_speeds.none() || has(port.supported_speeds, speed));
}

// Whether the node behind `end` can be expected to do what `other`, of the same model, does at `mode`.
bool can_keep_up(const Subnet& subnet, End end, const SubnetNode& other, LinkMode mode) {
  constexpr std::uint16_t first_model_with_half_rate_cards = 0x101b;  // ConnectX-6
  const SubnetPort& own = subnet[end];
  const SubnetNode& far = subnet[own.peer->node];
  if (is_split(own) || is_split(subnet[*own.peer]) || !supports(subnet[*own.peer], mode)) return false;
  if (far.is_switch()) return true;
  if (!far.board.empty() && !other.board.empty()) return far.board == other.board;
  return far.model < first_model_with_half_rate_cards || !is_half_rate_card(own.mode, mode);
}

// Only a faster sibling counts: 2X HDR is no worse than 4X EDR.
std::optional<RequiredMode> siblings_of(const Subnet& subnet, End end) {
  const SubnetPort& own = subnet[end];
  const SubnetNode& far = subnet[own.peer->node];
  unsigned alike = 0;
  std::vector<LinkMode> faster;
  for (const SubnetPort& port : subnet[end.node].ports) {
    if (!port.peer || !port.mode.known()) continue;
    const SubnetNode& other = subnet[port.peer->node];
    const bool is_faster = port.mode.rate() > own.mode.rate() && can_keep_up(subnet, end, other, port.mode);
    if (is_faster && port.peer->node == own.peer->node && port.peer->node != end.node)
      return RequiredMode{port.mode, "is what a parallel cable runs at"};
    if (other.kind != far.kind || other.model != far.model || other.is_host() != far.is_host()) continue;
    ++alike;
    if (is_faster) faster.push_back(port.mode);
  }
  if (faster.empty() || 2 * faster.size() < alike) return std::nullopt;
  return RequiredMode{std::ranges::min(faster, {}, &LinkMode::rate),
                      fmt::format("is reached by {} of the {} cables from {} to that model", faster.size(),
                                  alike, subnet[end.node].name)};
}

std::vector<RequiredMode> customary_for(const FindingCollector& found, End end, const Cable& cable) {
  std::vector<RequiredMode> standards;
  if (const auto known = found.context.accepted.find(cable.key()); known != found.context.accepted.end()) {
    if (known->second.mode.rate() > cable.mode.rate())
      standards.push_back({known->second.mode, "is what it ran at before"});
    if (known->second.acknowledged) return standards;
  }
  const Subnet& subnet = found.subnet;
  const SubnetPort& near = subnet[end];
  const SubnetPort& far = subnet[*near.peer];
  const std::bitset<16> lanes = near.enabled_lanes & far.enabled_lanes;
  const LinkMode enabled{best_of<Lanes>(lanes), best_of<Speed>(near.enabled_speeds & far.enabled_speeds)};
  if (cable.b.on_switch || !has(lanes, Lanes{2}) || !is_half_rate_card(cable.mode, enabled))
    standards.push_back({enabled, "is enabled at both ends"});
  for (const End side : {end, *near.peer}) {
    if (auto siblings = subnet[side].mode.known() ? siblings_of(subnet, side) : std::nullopt)
      standards.push_back(std::move(*siblings));
  }
  return standards;
}

// An expectation replaces the other standards in what it names: the width, the speed or both.
std::vector<RequiredMode> standards_for(const FindingCollector& found, End end, const Cable& cable) {
  std::vector<RequiredMode> standards = customary_for(found, end, cable);
  const SubnetNode& far = found.subnet[found.subnet[end].peer->node];
  auto expected = far.kind == NodeKind::Adapter && !far.is_host() ? std::nullopt : expected_of(found, end);
  if (!expected) return standards;
  for (RequiredMode& standard : standards) {
    if (expected->mode.lanes != Lanes::Unknown) standard.mode.lanes = Lanes::Unknown;
    if (expected->mode.speed != Speed::Unknown) standard.mode.speed = Speed::Unknown;
  }
  standards.push_back(std::move(*expected));
  return standards;
}

}  // namespace

void check_link_modes(FindingCollector& found) {
  for (const End end : found.subnet.linked_ends) {
    if (!(found.subnet[end].peer > end)) continue;
    const Cable cable = cable_at(found.subnet, end);
    if (!cable.mode.known()) continue;
    const std::vector<RequiredMode> standards = standards_for(found, end, cable);
    const auto wider = std::ranges::find_if(
        standards, [&](const RequiredMode& standard) { return standard.mode.lanes > cable.mode.lanes; });
    const auto faster = std::ranges::find_if(
        standards, [&](const RequiredMode& standard) { return standard.mode.speed > cable.mode.speed; });
    const auto report = [&](CheckName check, auto wanted, LinkMode mended, const std::string& reason) {
      if (Finding* finding = found.on_cable(
              check, end,
              fmt::format("it runs at {}, but {} {}.", to_string(cable.mode), to_string(wanted), reason)))
        finding->evidence = {Measure::Value, cable.mode.rate().bits_per_second,
                             mended.rate().bits_per_second};
    };
    if (wider != standards.end())
      report("narrow_link", wider->mode.lanes, {wider->mode.lanes, cable.mode.speed}, wider->reason);
    if (faster != standards.end())
      report("slow_link", faster->mode.speed, {cable.mode.lanes, faster->mode.speed}, faster->reason);
  }
}

}  // namespace rdmawatch::fabric
