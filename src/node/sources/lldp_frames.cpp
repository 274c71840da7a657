#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rdmawatch/node/sources/lldp.hpp"

namespace rdmawatch {
namespace {

enum class TlvType {
  End,
  Chassis,
  Port,
  Lifetime,
  PortDescription,
  SystemName,
  ManagementAddress = 8,
  Organisation = 127
};
constexpr unsigned ieee_802_1 = 0x0080c2, intel = 0x001b21;
constexpr std::size_t most_apps = 256;

struct Tlv {
  unsigned type;
  Wire value;
};

Result<std::vector<Tlv>> split_tlvs(Wire rest) {
  std::vector<Tlv> tlvs;
  while (rest.size() >= 2 && rest.get<TlvType>({0, 7}) != TlvType::End) {
    const std::size_t length = rest.get({7, 9});
    if (2 + length > rest.size()) return Error{"a TLV runs past the end"};
    tlvs.push_back({rest.get({0, 7}), rest.part(2, length)});
    rest = rest.part(2 + length);
  }
  if (rest.size() == 1 && rest.byte(0) != 0) return Error{"a TLV's header is cut"};
  return tlvs;
}

std::string identifier(Wire value, bool binary) {
  return binary ? fmt::format("{:02x}", fmt::join(value.part(1).bytes(), ":")) : value.part(1).text();
}

// Its length, its family by IANA's numbers, and the address. Only IPv4 is taken.
std::string management_address(Wire value) {
  if (value.size() < 6 || value.byte(0) != 5 || value.byte(1) != 1) return "";
  return fmt::format("{}", fmt::join(value.part(2, 4).bytes(), "."));
}

// `algorithms` is empty in CEE, which has none.
Ets read_ets(Wire classes, Wire shares, Wire algorithms) {
  Ets ets;
  for (unsigned index = 0; index < priority_count; ++index) {
    ets.classes.at(index) = classes.get<std::uint8_t>({4 * index, 4});
    ets.shares.at(index) = shares.byte(index);
    ets.algorithms.at(index) = algorithms.size() == 0 ? Scheduling::Ets : Scheduling{algorithms.byte(index)};
  }
  return ets;
}

Status read_ieee(unsigned subtype, Wire body, DcbSide& side) {
  const bool says_willing = body.get({0, 1}) != 0;
  if (subtype == 9 || subtype == 10) {
    if (body.size() < 21) return Error{"an ETS TLV is too short"};
    (subtype == 9 ? side.ets : side.recommended) = read_ets(body.part(1), body.part(5), body.part(13));
    if (subtype == 9 && !side.pfc) side.willing = says_willing;
  } else if (subtype == 11) {
    if (body.size() < 2) return Error{"a PFC TLV is too short"};
    side.pfc = Priorities{body.byte(1)};
    side.willing = says_willing;
  } else if (subtype == 12) {
    if (body.size() % 3 != 1) return Error{"an application TLV has half an entry"};
    for (Wire entry = body.part(1); entry.size() > 0 && side.apps.size() < most_apps; entry = entry.part(3))
      side.apps.push_back(
          {entry.get<AppSelector>({5, 3}), entry.get<std::uint16_t>({8, 16}), entry.get<Priority>({0, 3})});
  }
  return Done{};
}

Status read_cee(Wire body, DcbSide& side) {
  constexpr unsigned groups = 2, pfc = 3, applications = 4;
  const auto features = split_tlvs(body);
  if (!features) return features.error();
  for (const auto& [type, value] : *features) {
    const bool enabled = value.get({16, 1}) != 0;
    const Wire data = value.part(4);
    if ((type == groups && value.size() < 17) || (type == pfc && value.size() < 6) ||
        (type == applications && (value.size() < 4 || data.size() % 6 != 0)))
      return Error{"a CEE feature has the wrong length"};
    if (type == groups && enabled) side.ets = read_ets(data, data.part(4), Wire());
    if (type == pfc) side.pfc = Priorities{enabled ? data.byte(0) : std::uint8_t{0}};
    if (type == pfc || (type == groups && !side.pfc)) side.willing = value.get({17, 1}) != 0;
    for (Wire entry = data;
         type == applications && enabled && entry.size() > 0 && side.apps.size() < most_apps;
         entry = entry.part(6)) {
      for (const Priority priority : Priorities{entry.byte(5)}.list())
        side.apps.push_back({entry.get({22, 2}) == 0 ? AppSelector::EtherType : AppSelector::TcpOrUdp,
                             entry.get<std::uint16_t>({0, 16}), priority});
    }
  }
  return Done{};
}

}  // namespace

Result<LldpFrame> decode_lldp(Bytes frame) {
  const Wire wire(frame);
  if (wire.get({96, 16}) != 0x88cc) return Error{"it is no LLDP frame"};
  const auto tlvs = split_tlvs(wire.part(14));
  if (!tlvs) return tlvs.error();
  for (unsigned place = 0; place < 3; ++place) {
    if (tlvs->size() < 3 || (*tlvs)[place].type != place + 1 || (*tlvs)[place].value.size() < 2)
      return Error{"it does not start with chassis, port and lifetime"};
  }
  // The subtypes for a MAC or network address.
  const Wire chassis = (*tlvs)[0].value;
  const Wire port = (*tlvs)[1].value;
  const bool port_is_address = port.byte(0) == 3 || port.byte(0) == 4;
  LldpFrame decoded{
      {identifier(chassis, chassis.byte(0) == 4 || chassis.byte(0) == 5), identifier(port, port_is_address)},
      std::chrono::seconds((*tlvs)[2].value.get({0, 16}))};
  DcbSide cee;
  for (const auto& [number, value] : *tlvs) {
    const auto type = static_cast<TlvType>(number);
    if (type == TlvType::SystemName && !value.text().empty()) decoded.neighbor.name = value.text();
    if (type == TlvType::PortDescription && port_is_address && !value.text().empty())
      decoded.neighbor.port = value.text();
    if (type == TlvType::PortDescription) decoded.neighbor.port_description = value.text();
    if (type == TlvType::ManagementAddress && decoded.neighbor.address.empty())
      decoded.neighbor.address = management_address(value);
    if (type != TlvType::Organisation) continue;
    if (value.size() < 4) return Error{"an organisation's TLV is too short"};
    const Status read = value.get({0, 24}) == ieee_802_1
                            ? read_ieee(value.byte(3), value.part(4), decoded.dcbx)
                        : value.get({0, 24}) == intel && value.byte(3) == 2 ? read_cee(value.part(4), cee)
                                                                            : Done{};
    if (!read) return read.error();
  }
  if (!decoded.dcbx.known()) decoded.dcbx = std::move(cee);
  return decoded;
}

void LldpMemory::hear(Bytes frame, MonoTime at) {
  auto decoded = decode_lldp(frame);
  ++(decoded ? frames_ : malformed_);
  if (!decoded) return;
  last_ = {std::move(*decoded), at};
  if (last_->frame.dcbx.known()) last_dcbx_ = last_;
}

void LldpMemory::report(NetdevSettings& settings, MonoTime now) const {
  const auto alive = [&](const std::optional<ReceivedFrame>& heard) {
    return heard && now - heard->at <= heard->frame.lifetime;
  };
  LldpState& state = settings.lldp.emplace(LldpState{.frames = frames_, .malformed = malformed_});
  if (alive(last_)) state.neighbor = last_->frame.neighbor;
  if (last_dcbx_ && !alive(last_dcbx_)) state.dcbx_missing_for = now - last_dcbx_->at;
  settings.peer_from_lldp = alive(last_dcbx_) && !settings.peer.known();
  if (settings.peer_from_lldp) settings.peer = last_dcbx_->frame.dcbx;
}

}  // namespace rdmawatch
