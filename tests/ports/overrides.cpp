#include "overrides.hpp"

#include "partitions.hpp"

namespace ports {
namespace {

using Named = std::pair<std::string_view, Field>;

void plant(const Settings& settings, Span data, std::initializer_list<Named> fields) {
  for (const auto& [key, field] : fields) put(data, field, settings.integer(key, get(data, field)));
}

void override_node_info(End end, Span info) {
  override_identity(end.settings(), info);
  if (const auto keys = planted_p_keys(end); keys && keys->size() > get(info, node_info::partition_capacity))
    put(info, node_info::partition_capacity, keys->size());
}

void override_p_keys(const Request& request, Bytes& answer) {
  const auto keys = planted_p_keys(request.subject());
  const std::size_t first = std::size_t{32} * (request.modifier() & 0xffff);
  if (!keys) return;
  if (first < keys->size()) put(answer, header::status, 0);
  for (std::size_t index = 0; index < 32; ++index)
    put(data_of(answer), bytes_at(2 * index, 2), first + index < keys->size() ? (*keys)[first + index] : 0);
}

}  // namespace

void override_identity(const Settings& node, Span info) {
  plant(node, info, {{"vendor_id", node_info::vendor_id}, {"device_id", node_info::device}});
}

void override_port_info(End end, Span info) {
  using namespace port_info;
  const Settings settings = end.settings();
  if (end == end.addressed()) {
    constexpr unsigned has_capabilities2 = 0x8000, has_port_info_extended = 0x2;
    const std::uint64_t more = settings.integer("capabilities2") |
                               (settings.integer("fec_counters") != 0 ? has_port_info_extended : 0);
    set_bits(info, capabilities, settings.integer("capabilities") | (more != 0 ? has_capabilities2 : 0));
    set_bits(info, capabilities2, more);
  }
  if (end.port == 0) return;
  plant(settings, info,
        {{"width_supported", width_supported},
         {"width_enabled", width_enabled},
         {"speed_supported", speed_supported},
         {"speed_enabled", speed_enabled},
         {"ext_supported", ext_supported},
         {"ext_enabled", ext_enabled},
         {"ext2_supported", ext2_supported},
         {"ext2_enabled", ext2_enabled},
         {"width_active", width_active},
         {"speed_active", speed_active},
         {"ext_active", ext_active},
         {"ext2_active", ext2_active}});
}

void override_answer(const Request& request, Bytes& answer) {
  if (!request.target || answer.size() < mad_size) return;
  if (request.is_smp_for(attribute::p_key_table)) override_p_keys(request, answer);
  if (get(answer, header::status) != 0) return;
  if (request.is_smp_for(attribute::node_info)) override_node_info(request.target, data_of(answer));
  if (request.is_smp_for(attribute::port_info)) override_port_info(request.subject(), data_of(answer));
  if (request.is(performance, attribute::class_port_info) &&
      request.target.settings().integer("fec_counters") != 0)
    set_bits(data_of(answer), bytes_at(2, 2), 1U << 14);
}

}  // namespace ports
