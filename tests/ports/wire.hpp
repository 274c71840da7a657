// Management datagrams as bytes. A field is counted in bits from the top of the first byte, as in the
// standard.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace ports {

using Bytes = std::vector<std::uint8_t>;
using View = std::span<const std::uint8_t>;
using Span = std::span<std::uint8_t>;

struct Field {
  std::size_t offset, width;
};

constexpr Field bytes_at(std::size_t byte, std::size_t count) {
  return {8 * byte, 8 * count};
}
// NVIDIA's notation: bits `high` to `low` of the word at `byte`.
constexpr Field word_bits(std::size_t byte, std::size_t high, std::size_t low) {
  return {8 * byte + 31 - high, high - low + 1};
}

inline std::uint64_t get(View bytes, Field field) {
  const std::size_t end = field.offset + field.width;
  std::uint64_t value = 0;
  for (std::size_t byte = field.offset / 8; 8 * byte < end; ++byte) value = value << 8 | bytes[byte];
  value >>= -end % 8;
  return field.width == 64 ? value : value & ((1ULL << field.width) - 1);
}

inline unsigned number(View bytes, Field field) {
  return static_cast<unsigned>(get(bytes, field));
}

inline void put(Span bytes, Field field, std::uint64_t value) {
  for (std::size_t end = field.offset + field.width; end > field.offset;) {
    const std::size_t shift = -end % 8, count = std::min(8 - shift, end - field.offset);
    const unsigned mask = ((1U << count) - 1) << shift;
    std::uint8_t& byte = bytes[(end - 1) / 8];
    byte = static_cast<std::uint8_t>((byte & ~mask) | (value << shift & mask));
    value >>= count;
    end -= count;
  }
}

inline void set_bits(Span bytes, Field field, std::uint64_t bits) {
  put(bytes, field, get(bytes, field) | bits);
}

inline void put_text(Span bytes, std::size_t byte, std::size_t size, std::string_view text,
                     char padding = 0) {
  std::ranges::fill(bytes.subspan(byte, size), padding);
  std::ranges::copy(text.substr(0, size), bytes.subspan(byte).begin());
}

// Seconds on the clock of Python's time.monotonic.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

constexpr std::size_t mad_size = 256, data_start = 64;
constexpr unsigned permissive_lid = 0xffff, mellanox = 0x2c9;
constexpr unsigned lid_routed = 0x01, administration = 0x03, performance = 0x04, vendor = 0x0a,
                   directed = 0x81;
constexpr unsigned method_get = 0x01, method_set = 0x02, method_get_table = 0x12, response_bit = 0x80;
constexpr unsigned status_redirect = 0x02, status_unsupported = 0x0c, status_no_register = 0x14,
                   status_bad_value = 0x1c;

constexpr bool is_smp(unsigned management_class) {
  return management_class == lid_routed || management_class == directed;
}

namespace header {
constexpr Field base_version{0, 8}, management_class{8, 8}, class_version{16, 8}, method{24, 8},
    returning{32, 1}, status{33, 15}, hops{56, 8}, agent{64, 32}, transaction{96, 32}, attribute{128, 16},
    modifier{160, 32}, key{192, 64}, route_lids{256, 32};
constexpr std::size_t route_start = 129;
}  // namespace header

namespace attribute {
constexpr unsigned class_port_info = 0x01, description = 0x10, node_info = 0x11, port_info = 0x15,
                   p_key_table = 0x16, port_info_extended = 0x33, fec_counters = 0x1f, general_info = 0x17,
                   chip_word = 0x50, access_register = 0x51;
}

namespace node_info {
constexpr Field kind{16, 8}, ports{24, 8}, guid{96, 64}, port_guid{160, 64}, partition_capacity{224, 16},
    device{240, 16}, entry_port{288, 8}, vendor_id{296, 24};
constexpr unsigned switch_kind = 2;
}  // namespace node_info

namespace port_info {
constexpr Field prefix{64, 64}, lid{128, 16}, manager_lid{144, 16}, capabilities{160, 32},
    width_enabled{232, 8}, width_supported{240, 8}, width_active{248, 8}, speed_supported{256, 4},
    physical_state{264, 4}, lmc{277, 3}, speed_active{280, 4}, speed_enabled{284, 4}, ext2_active{449, 2},
    ext2_supported{451, 2}, ext2_enabled{453, 3}, capabilities2{480, 16}, ext_active{496, 4},
    ext_supported{500, 4}, ext_enabled{507, 5};
inline bool is_up(View info) {
  return get(info, physical_state) == 5;
}
}  // namespace port_info

inline Span data_of(Bytes& mad) {
  return Span(mad).subspan(data_start);
}
inline View data_of(const Bytes& mad) {
  return View(mad).subspan(data_start);
}

inline Bytes smp_by_lid(unsigned attribute_id, unsigned modifier) {
  Bytes mad(mad_size);
  put(mad, header::base_version, 1);
  put(mad, header::management_class, lid_routed);
  put(mad, header::class_version, 1);
  put(mad, header::method, method_get);
  put(mad, header::attribute, attribute_id);
  put(mad, header::modifier, modifier);
  return mad;
}

inline Bytes smp_by_route(View route, unsigned attribute_id, unsigned modifier) {
  Bytes mad = smp_by_lid(attribute_id, modifier);
  put(mad, header::management_class, directed);
  put(mad, header::hops, route.size());
  put(mad, header::route_lids, 0xffffffff);
  std::ranges::copy(route, mad.begin() + header::route_start);
  return mad;
}

inline View route_of(View mad) {
  return mad.subspan(header::route_start, std::min(number(mad, header::hops), 63U));
}

}  // namespace ports
