#include "rdmawatch/fabric/mad/administrator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "attributes.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr BitField record_lid{0, 16}, link_from_port{16, 8}, node_guid{128, 64}, node_port_guid{192, 64},
    group_lid{288, 16};
constexpr BitField path_destination{320, 16}, path_source{336, 16}, path_count{392, 8};

Gid gid_at(Wire record, unsigned offset) {
  return {record.get<std::uint64_t>({offset, 64}), record.get<Guid>({offset + 64, 64})};
}

std::optional<NodeRecord> decode_node_record(Wire record) {
  const auto info = decode_node_info(record.part(4));
  if (!info) return std::nullopt;
  return NodeRecord{record.get<Lid>(record_lid), info->guid, info->port_guid, info->entry_port, info->kind,
                    record.part(44, 64).text()};
}

std::optional<LinkRecord> decode_link_record(Wire record) {
  if (record.get(record_lid) == 0) return std::nullopt;
  return LinkRecord{record.get<Lid>(record_lid), record.get<PortNumber>(link_from_port),
                    record.get<Lid>({32, 16}), record.get<PortNumber>({24, 8})};
}

std::optional<Manager> decode_manager_record(Wire record) {
  if (record.get(record_lid) == 0) return std::nullopt;
  return decode_manager(record.part(4), record.get<Lid>(record_lid));
}

std::optional<MemberRecord> decode_member_record(Wire record) {
  if (record.get<Lid>(group_lid) < first_multicast_lid) return std::nullopt;
  return MemberRecord{gid_at(record, 0),          gid_at(record, 128),
                      record.get<Lid>(group_lid), {record.get<std::uint16_t>({320, 16})},
                      record.get<Mtu>({306, 6}),  record.get<RateCode>({338, 6}),
                      record.get({388, 4})};
}

std::optional<PathRecord> decode_path_record(Wire record) {
  if (record.get(path_source) == 0) return std::nullopt;
  return PathRecord{record.get<Lid>(path_source), record.get<Lid>(path_destination),
                    record.get({428, 4}),         {record.get<std::uint16_t>({400, 16})},
                    record.get<Mtu>({434, 6}),    record.get<RateCode>({442, 6})};
}

}  // namespace

std::optional<unsigned> bytes_of(Mtu mtu) {
  return mtu >= Mtu{1} && mtu <= Mtu{5} ? std::optional(128U << static_cast<unsigned>(mtu)) : std::nullopt;
}

std::optional<BitRate> rate_of(RateCode code) {
  constexpr auto gigabits =
      std::to_array<double>({0,   0,   2.5, 10,  30,  5,   20, 40, 60,  80,  120, 14,  56,
                             112, 168, 25,  100, 200, 300, 28, 50, 400, 600, 800, 1200});
  const auto index = static_cast<std::size_t>(code);
  return index >= 2 && index < gigabits.size() ? std::optional(BitRate::gigabits(gigabits.at(index)))
                                               : std::nullopt;
}

bool Administrator::fetch(Attribute attribute, const std::vector<Search>& searches,
                          const std::function<void(Wire)>& take) {
  if (to_.lid == Lid{}) failure_ = Error{"this port knows no subnet manager"};
  if (failure_) return true;
  bool whole = true;
  for (const Search& search : searches) {
    client_.ask(addressee_, {Agent::Administrator, attribute, 0, {}, to_, search.criteria, search.components},
                [&](const Reply& reply) {
                  if (!reply) {
                    const bool silent = reply.status == ReplyStatus::Silent;
                    may_answer_later_ |= silent || reply.busy;
                    const bool keyed = client_.keys.administrator != Secret{} && !reply.busy;
                    failure_ = client_.failure().value_or(
                        Error{fmt::format("the subnet administrator at LID {} {}{}", to_string(to_.lid),
                                          silent       ? "does not answer"
                                          : reply.busy ? "is too busy to answer"
                                                       : "refuses the query",
                                          keyed ? "; a wrong SA key looks like this" : "")});
                    return;
                  }
                  whole &= reply.whole_table;
                  std::ranges::for_each(reply.records(), take);
                });
  }
  client_.run("Asking the subnet administrator");
  return whole;
}

template <typename Record>
Records<Record> Administrator::gather(Attribute attribute, const std::vector<Search>& searches,
                                      std::optional<Record> (*decode_record)(Wire)) {
  Records<Record> found;
  found.whole = fetch(attribute, searches, [&](Wire record) {
    if (auto row = decode_record(record)) found.rows.push_back(std::move(*row));
  });
  return found;
}

std::vector<Administrator::Search> Administrator::by_lid(const std::vector<Lid>& lids, unsigned component,
                                                         BitField field) {
  std::vector<Search> searches;
  searches.reserve(lids.size());
  for (const Lid lid : lids)
    searches.push_back({1U << component, {{{field, static_cast<std::uint64_t>(lid)}}}});
  return searches;
}

Records<NodeRecord> Administrator::nodes() {
  return gather(Attribute::NodeRecord, {Search{}}, decode_node_record);
}

Records<LinkRecord> Administrator::links() {
  return gather(Attribute::LinkRecord, {Search{}}, decode_link_record);
}

Records<Manager> Administrator::managers() {
  return gather(Attribute::ManagerRecord, {Search{}}, decode_manager_record);
}

Records<MemberRecord> Administrator::members() {
  return gather(Attribute::MemberRecord, {Search{}}, decode_member_record);
}

Records<PathRecord> Administrator::paths_from(Lid source) {
  const Search search{1U << 5 | 1U << 12,
                      {{{path_source, static_cast<std::uint64_t>(source)}, {path_count, 1}}}};
  return gather(Attribute::PathRecord, {search}, decode_path_record);
}

std::vector<NodeRecord> Administrator::nodes_at(const std::vector<Lid>& lids) {
  return gather(Attribute::NodeRecord, by_lid(lids, 0, record_lid), decode_node_record).rows;
}

std::vector<NodeRecord> Administrator::nodes_with(Guid node_or_port) {
  const auto guid = static_cast<std::uint64_t>(node_or_port);
  const auto found =
      gather(Attribute::NodeRecord, {Search{1U << 7, {{{node_guid, guid}}}}}, decode_node_record).rows;
  return found.empty() ? gather(Attribute::NodeRecord, {Search{1U << 8, {{{node_port_guid, guid}}}}},
                                decode_node_record)
                             .rows
                       : found;
}

std::vector<LinkRecord> Administrator::links_from(const std::vector<std::pair<Lid, PortNumber>>& ports) {
  std::vector<Search> searches;
  searches.reserve(ports.size());
  for (const auto& [lid, port] : ports)
    searches.push_back({0b11,
                        {{{record_lid, static_cast<std::uint64_t>(lid)},
                          {link_from_port, static_cast<std::uint64_t>(port)}}}});
  return gather(Attribute::LinkRecord, searches, decode_link_record).rows;
}

std::vector<Manager> Administrator::managers_at(const std::vector<Lid>& lids) {
  return gather(Attribute::ManagerRecord, by_lid(lids, 0, record_lid), decode_manager_record).rows;
}

Records<MemberRecord> Administrator::members_of(const std::vector<Lid>& groups) {
  return gather(Attribute::MemberRecord, by_lid(groups, 3, group_lid), decode_member_record);
}

std::vector<MemberRecord> Administrator::members_among(Lid group, const std::vector<Gid>& ports) {
  std::vector<Search> searches;
  searches.reserve(ports.size());
  for (const Gid& port : ports)
    searches.push_back({1U << 1 | 1U << 3,
                        {{{{128, 64}, port.prefix},
                          {{192, 64}, static_cast<std::uint64_t>(port.guid)},
                          {group_lid, static_cast<std::uint64_t>(group)}}}});
  return gather(Attribute::MemberRecord, searches, decode_member_record).rows;
}

std::vector<PathRecord> Administrator::paths(
    const std::vector<std::pair<Lid, Lid>>& sources_and_destinations) {
  constexpr std::uint64_t lids_and_count = 1U << 4 | 1U << 5 | 1U << 12;
  std::vector<Search> searches;
  searches.reserve(sources_and_destinations.size());
  for (const auto& [source, destination] : sources_and_destinations) {
    searches.push_back({lids_and_count,
                        {{{path_source, static_cast<std::uint64_t>(source)},
                          {path_destination, static_cast<std::uint64_t>(destination)},
                          {path_count, 1}}}});
  }
  return gather(Attribute::PathRecord, searches, decode_path_record).rows;
}

}  // namespace rdmawatch::fabric
