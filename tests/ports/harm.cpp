#include "harm.hpp"

#include "registers.hpp"

namespace ports {
namespace {

// The bits of a register's first two words that say what to read.
std::uint64_t index_bits(unsigned id) {
  switch (id) {
    case reg::ppcnt:
      return 0x00fff03f'00000000;
    case reg::pddr:
      return 0x00fff000'600000ff;
    case reg::pphcr:
      return 0x00fff000'00000000;
    case reg::plib:
      return 0x00ff3000'00000000;
    case reg::mtmp:
      return 0x00000fff'00000000;
    case reg::mfsm:
      return 0x0f000000'00000000;
    default:
      return 0;
  }
}

bool is_blank(View bytes) {
  return std::ranges::all_of(bytes, [](std::uint8_t byte) { return byte == 0; });
}

Harm harm_in_register(const Request& request) {
  const View contents = register_in(request);
  const unsigned id = request.modifier();
  if (id == reg::mcia) return Harm::ModuleBus;
  if (id == reg::ppcnt && get(contents, word_bits(4, 31, 31)) != 0) return Harm::ClearsCounters;
  if (id == reg::mtmp && get(contents, word_bits(8, 30, 30)) != 0) return Harm::ResetsPeak;
  if (id == reg::pddr && register_page(request) == 9) return Harm::LatchedPage;
  const bool clean = get(request.mad, bytes_at(34, 2)) == 0 &&
                     (get(contents, bytes_at(0, 8)) & ~index_bits(id)) == 0 && is_blank(contents.subspan(8));
  return clean ? Harm::None : Harm::StrayBytes;
}

}  // namespace

Harm harm_in(const Request& request) {
  if (request.method() == method_set) return Harm::Set;
  if (!request.target) return Harm::None;
  if (request.is(performance, attribute::fec_counters) &&
      request.target.settings().integer("fec_counters") == 0)
    return Harm::FecNotOffered;
  if (request.management_class() != vendor) return Harm::None;
  if (identity_of(request.target).vendor_id != mellanox) return Harm::ForeignVendor;
  if (request.attribute() == attribute::access_register) return harm_in_register(request);
  if (request.attribute() != attribute::general_info && request.attribute() != attribute::class_port_info)
    return Harm::OtherAttribute;
  return is_blank(View(request.mad).subspan(32)) ? Harm::None : Harm::StrayBytes;
}

}  // namespace ports
