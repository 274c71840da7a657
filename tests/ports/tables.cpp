#include "tables.hpp"

#include "overrides.hpp"

namespace ports {
namespace {

constexpr unsigned node_record = 0x11, link_record = 0x20, path_record = 0x35;
constexpr std::size_t records_start = 56, segment_size = 200, sound_size = 224, path_size = 64;
constexpr Field record_words = bytes_at(44, 2), component_mask = bytes_at(48, 8);

struct PathEnd {
  Field prefix, guid, lid;
  unsigned gid_component, lid_component;
};
constexpr PathEnd destination{bytes_at(8, 8), bytes_at(16, 8), bytes_at(40, 2), 2, 4},
    source{bytes_at(24, 8), bytes_at(32, 8), bytes_at(42, 2), 3, 5};
constexpr Field path_p_key{400, 16}, path_service_level{428, 4};

// Whether the query leaves the component open, or has this value for it.
bool wants(const Request& request, unsigned component, Field field, std::uint64_t value) {
  return (get(request.mad, component_mask) >> component & 1) == 0 ||
         get(View(request.mad).subspan(records_start), field) == value;
}

Span append(Bytes& table, std::size_t size) {
  put(table, record_words, size / 8);
  table.resize(table.size() + size);
  return Span(table).last(size);
}

void add_nodes(const Request& request, const Survey& found, Bytes& table) {
  for (const auto& [port, address] : found.addresses) {
    if (found.lid_of(port) == 0 || !wants(request, 0, bytes_at(0, 2), address.lid) ||
        !wants(request, 4, bytes_at(6, 1), get(address.node_info, node_info::kind)) ||
        !wants(request, 7, bytes_at(16, 8), port.first))
      continue;
    const Span record = append(table, 112), info = record.subspan(4, 40);
    put(record, bytes_at(0, 2), address.lid);
    std::copy_n(address.node_info.begin(), info.size(), info.begin());
    std::ranges::copy(address.description, record.begin() + 44);
    override_identity(scenario::of(port.first, port.second), info);
  }
}

void add_links(const Request& request, const Survey& found, Bytes& table) {
  constexpr Field from_lid = bytes_at(0, 2), from_port = bytes_at(2, 1), to_port = bytes_at(3, 1),
                  to_lid = bytes_at(4, 2);
  for (const auto& [from, to] : found.cables) {
    const unsigned near = found.lid_of(from), far = found.lid_of(to);
    if (near == 0 || far == 0 || !wants(request, 0, from_lid, near) ||
        !wants(request, 1, from_port, from.second) || !wants(request, 2, to_port, to.second) ||
        !wants(request, 3, to_lid, far))
      continue;
    const Span record = append(table, 8);
    put(record, from_lid, near);
    put(record, from_port, from.second);
    put(record, to_port, to.second);
    put(record, to_lid, far);
  }
}

std::vector<const Survey::Address*> path_ends(const Request& request, const Survey& found,
                                              const PathEnd& end) {
  std::vector<const Survey::Address*> wanted;
  for (const auto& [port, address] : found.addresses) {
    if (found.lid_of(port) != 0 && wants(request, end.lid_component, end.lid, address.lid) &&
        wants(request, end.gid_component, end.guid, get(address.node_info, node_info::port_guid)))
      wanted.push_back(&address);
  }
  return wanted;
}

void put_end(Span record, const PathEnd& end, const Survey::Address& address) {
  put(record, end.prefix, address.prefix);
  put(record, end.guid, get(address.node_info, node_info::port_guid));
  put(record, end.lid, address.lid);
}

// The rate and the MTU of every path are those of the manager's first.
void add_paths(const Request& request, const Survey& found, View first, Bytes& table) {
  const auto destinations = path_ends(request, found, destination);
  for (const Survey::Address* from : path_ends(request, found, source)) {
    for (const Survey::Address* to : destinations) {
      const unsigned key = shared_key(from->p_keys, to->p_keys);
      if (key == 0) continue;
      const Span record = append(table, path_size);
      std::ranges::copy(first, record.begin());
      put(record, path_p_key, key);
      put_end(record, source, *from);
      put_end(record, destination, *to);
    }
  }
}

void plant_service_levels(Bytes& table) {
  const auto levels = scenario::whole().objects("paths");
  for (std::size_t start = records_start; start + path_size <= table.size(); start += path_size) {
    const Span record = Span(table).subspan(start, path_size);
    for (const Settings& path : levels) {
      const std::uint64_t guid = get(record, destination.guid);
      if (guid != 0 && path.integer("port_guid", guid) == guid)
        put(record, path_service_level, path.integer("service_level"));
    }
  }
}

// The kernel leaves the first segment's header, whose length counts the administrator's header in each
// segment.
void mark_transfer(Bytes& table) {
  constexpr unsigned version_and_data_type = 0x0101, active = 1, first = 2, last = 4;
  const std::size_t size = table.size() - records_start,
                    segments = std::max<std::size_t>(1, (size + segment_size - 1) / segment_size);
  put(table, bytes_at(24, 2), version_and_data_type);
  put(table, {213, 3}, active | first | (segments == 1 ? last : 0));
  put(table, bytes_at(28, 4), 1);
  put(table, bytes_at(32, 4), size + 20 * segments);
}

}  // namespace

bool needs_survey(const Request& request, const Bytes& answer) {
  return request.management_class() == administration && request.method() == method_get_table &&
         answer.size() > sound_size && get(answer, header::status) == 0 &&
         (request.attribute() == node_record || request.attribute() == link_record ||
          request.attribute() == path_record);
}

Bytes whole_table(const Request& request, const Bytes& cut, const Survey& found) {
  Bytes table(cut.begin(), cut.begin() + records_start);
  if (request.attribute() == node_record) add_nodes(request, found, table);
  if (request.attribute() == link_record) add_links(request, found, table);
  if (request.attribute() == path_record) {
    add_paths(request, found, View(cut).subspan(records_start, path_size), table);
    plant_service_levels(table);
  }
  mark_transfer(table);
  return table;
}

void finish_short_answer(const Request& request, Bytes& answer) {
  if (answer.size() < records_start || get(answer, header::status) != 0) return;
  if (request.attribute() == path_record) plant_service_levels(answer);
  if (request.attribute() == node_record && answer.size() >= records_start + 44) {
    const Span info = Span(answer).subspan(records_start + 4, 40);
    override_identity(scenario::of(get(info, node_info::guid), 0), info);
  }
  if (request.method() == method_get_table && answer.size() <= sound_size) mark_transfer(answer);
}

}  // namespace ports
