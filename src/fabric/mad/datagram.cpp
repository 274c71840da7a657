#include "rdmawatch/fabric/mad/datagram.hpp"

#include <algorithm>

namespace rdmawatch::fabric {
namespace {

namespace header {
constexpr BitField base_version{0, 8}, management_class{8, 8}, class_version{16, 8}, method{24, 8};
constexpr BitField status{33, 15}, hop_count{56, 8}, attribute{128, 16}, modifier{160, 32};
// The kernel keeps the upper half for itself.
constexpr BitField transaction{96, 32};
constexpr BitField management_key{192, 64}, directed_lids{256, 32};
constexpr BitField vendor_key{192, 64}, register_words{288, 64};
constexpr BitField multi_packet{215, 1}, administrator_key{288, 64}, record_words{352, 16},
    components{384, 64};
constexpr std::size_t first_hop = 129;
}  // namespace header

constexpr unsigned method_get = 0x01, method_get_table = 0x12, method_response = 0x80;
constexpr unsigned status_busy = 0x0001, status_redirect = 0x0002, status_bad_field = 0x001c,
                   status_no_records = 0x0300;

unsigned method_of(Agent agent) {
  return agent == Agent::Administrator ? method_get_table : method_get;
}

Attribute attribute_of(const Query& query) {
  if (query.agent != Agent::Vendor) return query.attribute;
  return query.register_read ? Attribute::NvidiaRegister : Attribute::NvidiaGeneralInfo;
}

std::size_t data_offset(const Query& query) {
  if (query.agent == Agent::Vendor) return query.register_read ? 36 : 24;
  return query.agent == Agent::Administrator ? 56 : 64;
}

// A redirection holds a ClassPortInfo, whatever was asked for.
Delivery redirected(Wire mad, const Query& query) {
  const Wire info = mad.part(query.agent == Agent::Administrator ? data_offset(query) : 64);
  const Lid lid = info.get<Lid>({224, 16});
  return {lid == Lid{} ? query.to.lid : lid,
          {info.get<std::uint16_t>({240, 16})},
          info.get<ServiceLevel>({200, 4}),
          info.get({264, 24}),
          info.get({288, 32})};
}

}  // namespace

Mad encode(const Query& query, TransactionId id, const Keys& keys) {
  Mad mad{};
  put_field(mad, header::base_version, 1);
  put_field(mad, header::management_class, static_cast<unsigned>(query.agent));
  put_field(mad, header::class_version, query.agent == Agent::Administrator ? 2 : 1);
  put_field(mad, header::method, method_of(query.agent));
  put_field(mad, header::transaction, static_cast<std::uint32_t>(id));
  put_field(mad, header::attribute, static_cast<unsigned>(attribute_of(query)));
  if (query.agent == Agent::Vendor) {
    // GeneralInfo goes without a key, as NVIDIA's own tools send it.
    if (!query.register_read) return mad;
    put_field(mad, header::modifier, id_of(query.register_read->which));
    put_field(mad, header::vendor_key, static_cast<std::uint64_t>(keys.vendor.of(query.route.port_guid)));
    put_field(mad, header::register_words, request_words(*query.register_read));
    return mad;
  }
  put_field(mad, header::modifier, query.modifier);
  if (query.agent == Agent::Subnet) {
    const std::string_view hops = std::string_view(query.route.ports).substr(0, Route::most_hops);
    put_field(mad, header::hop_count, hops.size());
    put_field(mad, header::management_key,
              static_cast<std::uint64_t>(keys.management.of(query.route.port_guid)));
    put_field(mad, header::directed_lids, UINT32_MAX);
    std::ranges::copy(hops, &mad[header::first_hop]);
  } else if (query.agent == Agent::Administrator) {
    put_field(mad, header::administrator_key, static_cast<std::uint64_t>(keys.administrator));
    put_field(mad, header::components, query.components);
  }
  for (const Criterion& criterion : query.criteria)
    put_field(std::span(mad).subspan(data_offset(query)), criterion.field, criterion.value);
  return mad;
}

TransactionId transaction_of(Bytes mad) {
  return Wire(mad).get<TransactionId>(header::transaction);
}

std::optional<Reply> decode(Bytes mad, const Query& query) {
  const Wire wire(mad);
  const bool is_table = query.agent == Agent::Administrator;
  const unsigned status = wire.get(header::status);
  if (mad.size() < (is_table ? data_offset(query) : sizeof(Mad)) ||
      wire.get<Agent>(header::management_class) != query.agent ||
      wire.get(header::method) != (method_of(query.agent) | method_response) ||
      (wire.get<Attribute>(header::attribute) != attribute_of(query) && status != status_redirect))
    return std::nullopt;

  if (status == status_redirect && query.agent != Agent::Subnet)
    return Reply{.status = ReplyStatus::Refused, .redirect = redirected(wire, query)};
  if (is_table && status == status_no_records)
    return Reply{.status = ReplyStatus::Answered, .whole_table = true};
  if (status != 0)
    return Reply{ReplyStatus::Refused,
                 (status & status_busy) != 0,
                 status == status_bad_field,
                 {},
                 static_cast<std::uint16_t>(status)};
  Reply reply{.status = ReplyStatus::Answered, .data = wire.part(data_offset(query))};
  if (is_table) {
    reply.record_size = std::size_t{8} * wire.get(header::record_words);
    // A packet that is full, and not marked as reassembled, may be only the start of the table.
    reply.whole_table = mad.size() > sizeof(Mad) || mad.size() + reply.record_size < sizeof(Mad) ||
                        (wire.get(header::multi_packet) != 0 && mad.size() != sizeof(Mad));
  }
  return reply;
}

std::vector<Wire> Reply::records() const {
  std::vector<Wire> found;
  for (std::size_t at = 0; record_size > 0 && at + record_size <= data.size(); at += record_size)
    found.push_back(data.part(at, record_size));
  return found;
}

}  // namespace rdmawatch::fabric
