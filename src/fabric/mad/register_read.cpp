#include "rdmawatch/fabric/mad/register_read.hpp"

#include <array>

namespace rdmawatch::fabric {
namespace {

// Where a register has its index, as bits of its first two words.
struct IndexField {
  unsigned shift = 0;
  std::uint64_t mask = 0;
  std::uint64_t kind = 0;  // what says how the index is meant
};
// Under kind 0 a switch would take the number for one of its own, which differ.
constexpr IndexField infiniband_port{48, 0xff, std::uint64_t{1} << 46};
// Higher sensors are in modules.
constexpr IndexField sensor_index{32, 0x3f};
constexpr IndexField fan_index{56, 0x0f};

struct RequestLayout {
  std::string_view name;
  std::uint32_t id;
  IndexField index{};
  std::uint64_t selector = 0;  // a group or a page
  std::uint64_t options = 0;
};

constexpr std::uint32_t ppcnt = 0x5008, pddr = 0x5031;
constexpr std::uint64_t microwatts = std::uint64_t{1} << 29;

constexpr std::uint64_t counter_group(std::uint64_t number) {
  return number << 32;
}

// clang-format off
constexpr std::array<RequestLayout, register_count> request_layouts{{
  {"PPCNT.0x16", ppcnt, infiniband_port, counter_group(0x16)},
  {"PPCNT.0x12", ppcnt, infiniband_port, counter_group(0x12)},
  {"PPCNT.0x22", ppcnt, infiniband_port, counter_group(0x22)},
  {"PPCNT.0x23", ppcnt, infiniband_port, counter_group(0x23)},
  {"PPHCR", 0x503e, infiniband_port},
  {"PDDR.0", pddr, infiniband_port, 0},
  {"PDDR.1", pddr, infiniband_port, 1},
  {"PDDR.3", pddr, infiniband_port, 3},
  {"PDDR.3.uW", pddr, infiniband_port, 3, microwatts},
  {"PDDR.6", pddr, infiniband_port, 6},
  {"MTMP", 0x900a, sensor_index},
  {"MFSM", 0x9003, fan_index},
  {"MTCAP", 0x9009},
  {"MFCR", 0x9001},
  {"FORE", 0x9007},
  {"MGIR", 0x9020},
}};
// clang-format on

const RequestLayout& request_layout(Register which) {
  return request_layouts.at(static_cast<std::size_t>(which));
}

}  // namespace

std::uint32_t id_of(Register which) {
  return request_layout(which).id;
}

std::string_view to_string(Register which) {
  return request_layout(which).name;
}

std::uint64_t request_words(RegisterRead read) {
  const RequestLayout& layout = request_layout(read.which);
  return (read.index & layout.index.mask) << layout.index.shift | layout.index.kind | layout.selector |
         layout.options;
}

bool echoes(Wire reply, RegisterRead read) {
  const RequestLayout& layout = request_layout(read.which);
  const std::uint64_t selector = layout.id == ppcnt ? counter_group(0x3f) : layout.id == pddr ? 0xff : 0;
  const std::uint64_t compared = layout.index.mask << layout.index.shift | selector;
  return (reply.get<std::uint64_t>({0, 64}) & compared) == (request_words(read) & compared);
}

}  // namespace rdmawatch::fabric
