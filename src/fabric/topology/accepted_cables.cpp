#include "rdmawatch/fabric/topology/accepted_cables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch::fabric {

bool improve(AcceptedCables& accepted, const Subnet& subnet, const std::function<bool(PortId)>& frozen) {
  bool changed = false;
  std::map<PortId, std::pair<PortId, PortId>> in_use;
  for (const Cable& cable : cables_of(subnet)) {
    if (cable.state < LogicalState::Active || (frozen && (frozen(cable.a.id) || frozen(cable.b.id))))
      continue;
    in_use[cable.a.id] = in_use[cable.b.id] = cable.key();
    const auto [known, is_new] = accepted.try_emplace(cable.key(), cable);
    const bool faster = cable.mode.rate() > known->second.mode.rate();
    if (faster) {
      known->second.mode = cable.mode;
      known->second.acknowledged = false;
    }
    changed |= is_new || faster;
  }
  // Whoever plugged another cable into the port knew that the old one was gone.
  const auto replaced = [&](const auto& entry) {
    return std::ranges::any_of(std::array{entry.first.first, entry.first.second}, [&](PortId end) {
      const auto now = in_use.find(end);
      return now != in_use.end() && now->second != entry.first;
    });
  };
  return std::erase_if(accepted, replaced) > 0 || changed;
}

LearnedSerials learn_serials(AcceptedCables& accepted, const Serials& serials) {
  LearnedSerials learned;
  for (auto& [key, cable] : accepted) {
    std::optional<Cable> before;
    for (CableEnd* end : {&cable.a, &cable.b}) {
      const auto serial = serials.find(end->id);
      if (serial == serials.end() || serial->second == end->serial) continue;
      if (!before) before = cable;
      end->serial = serial->second;
    }
    learned.changed |= before.has_value();
    if (!before || !is_replaced(*before, cable)) continue;
    learned.replaced.push_back({ChangeKind::Replaced, before, cable});
    if (cable.a.earlier_serial.empty()) cable.a.earlier_serial = before->a.serial;
    if (cable.b.earlier_serial.empty()) cable.b.earlier_serial = before->b.serial;
    // Both ends of one cable have one serial, so the end that is yet to be read has no news.
    for (CableEnd* end : {&cable.a, &cable.b}) {
      if (before->a.serial == before->b.serial && !serials.contains(end->id)) end->serial.clear();
    }
  }
  return learned;
}

std::string format_accepted(const AcceptedCables& accepted) {
  std::string text;
  for (const auto& [key, cable] : accepted) {
    for (const CableEnd* end : {&cable.a, &cable.b})
      text += fmt::format("{}\t{}\t{:d}\t{}\t", static_cast<std::uint64_t>(end->id.guid),
                          to_string(end->id.port), end->on_switch, end->name);
    text += fmt::format("{}\t{}\t{:d}", to_string(cable.mode.lanes), to_string(cable.mode.speed),
                        cable.acknowledged);
    // The quotes keep an empty field at the end of a line.
    if (!cable.a.serial.empty() || !cable.b.serial.empty())
      text += fmt::format("\t\"{}\"\t\"{}\"", cable.a.serial, cable.b.serial);
    if (!cable.a.earlier_serial.empty() || !cable.b.earlier_serial.empty())
      text += fmt::format("\t\"{}\"\t\"{}\"", cable.a.earlier_serial, cable.b.earlier_serial);
    text += '\n';
  }
  return text;
}

Result<AcceptedCables> parse_accepted(std::string_view text) {
  AcceptedCables accepted;
  const Status read =
      read_lines(text, "the accepted cables", [&](std::string_view line, std::size_t /*number*/) -> Status {
        const auto fields = split(line, '\t');
        if (fields.size() != 11 && fields.size() != 13 && fields.size() != 15)
          return Error{"it does not have 11, 13 or 15 fields"};
        const auto serial_at = [&](std::size_t place) {
          return place < fields.size() && fields[place].size() > 2
                     ? std::string(fields[place].substr(1, fields[place].size() - 2))
                     : "";
        };
        const auto end_at = [&](std::size_t first, std::size_t serial) {
          return CableEnd{{Guid{parse_unsigned(fields[first]).value_or(0)},
                           static_cast<PortNumber>(parse_unsigned(fields[first + 1]).value_or(0))},
                          fields[first + 2] == "1",
                          std::string(fields[first + 3]),
                          {},
                          serial_at(serial),
                          false,
                          serial_at(serial + 2)};
        };
        const Cable cable{end_at(0, 11),
                          end_at(4, 12),
                          {parse_lanes(fields[8]).value_or({}), parse_speed(fields[9]).value_or({})},
                          LogicalState::Active,
                          fields[10] == "1"};
        accepted[cable.key()] = cable;
        return Done{};
      });
  if (!read) return read.error();
  return accepted;
}

}  // namespace rdmawatch::fabric
