#include "responder.hpp"

#include "registers.hpp"
#include "signal.hpp"

namespace ports {
namespace {

bool has_registers(End end) {
  return end.settings().integer("registers", 1) != 0;
}

Bytes class_port_info(const Request& request) {
  Bytes answer = request.empty_answer();
  put(answer, bytes_at(32, 2), 0x0101);
  return answer;
}

Bytes general_info(const Request& request) {
  const Identity identity = identity_of(request.target);
  Bytes answer = request.empty_answer();
  put(answer, bytes_at(34, 2), identity.device);
  put(answer, bytes_at(60, 4), identity.uptime);
  for (std::size_t part = 0; part < identity.firmware.size(); ++part) {
    // The old fields are too small for today's versions.
    put(answer, bytes_at(65 + part, 1), identity.firmware[2] > 0xff ? 0 : identity.firmware[part]);
    put(answer, bytes_at(100 + 4 * part, 4), identity.firmware[part]);
  }
  put_text(answer, 80, 16, identity.psid);
  put(answer, word_bits(160, 20, 20), has_registers(request.target) ? 1 : 0);
  return answer;
}

// Just enough of a Quantum's memory for NVIDIA's tools to start.
Bytes chip_word(const Request& request) {
  const unsigned address = (request.modifier() >> 24 << 16) | (request.modifier() & 0xffff);
  Bytes answer = request.empty_answer();
  if (address == 0xf0014) put(answer, bytes_at(32, 4), 0x24d);
  if (address == 0x100000) put(answer, bytes_at(32, 4), 0x01200000);
  if (address == 0x200000) put(answer, bytes_at(32, 4), 0xffffffff);
  return answer;
}

Bytes access_register(const Request& request, View info) {
  if (request.method() != method_get || !has_registers(request.target))
    return request.empty_answer(status_unsupported);
  if (request.target.settings().lists("missing_registers", request.modifier()))
    return request.empty_answer(status_no_register);
  const std::size_t block = get(request.mad, bytes_at(32, 2));
  if (block > 1) return request.empty_answer(status_bad_value);

  Bytes contents(2 * reg::block_size);
  std::copy_n(register_in(request).begin(), 8, contents.begin());
  const unsigned status = register_port(request) != 0 ? read_port_register(request, info, contents)
                                                      : read_node_register(request, contents);
  Bytes answer = request.empty_answer(status);
  put(answer, bytes_at(32, 2), block);
  if (status == 0)
    std::ranges::copy(View(contents).subspan(block * reg::block_size, reg::block_size),
                      answer.begin() + reg::start);
  return answer;
}

Bytes port_info_extended(const Request& request, View info) {
  constexpr unsigned has_fec_mode = 1, reed_solomon = 2;
  Bytes answer = request.empty_answer();
  put(data_of(answer), bytes_at(0, 4), has_fec_mode);
  put(data_of(answer), bytes_at(4, 2), Signal(request.subject(), info).fec_mode() >= 2 ? reed_solomon : 0);
  return answer;
}

Bytes fec_counters(const Request& request, View info) {
  const Signal signal(request.subject(), info);
  Bytes answer = request.empty_answer();
  const Span data = data_of(answer);
  const auto saturating = [&](std::size_t byte, std::uint64_t count) {
    put(data, bytes_at(byte, 4), std::min<std::uint64_t>(count, UINT32_MAX));
  };
  data[1] = data_of(request.mad)[1];
  if (signal.fec_mode() < 2) return answer;
  for (unsigned lane = 0; lane < signal.lanes(); ++lane) saturating(44 + 4 * lane, signal.lane_errors(lane));
  saturating(140, signal.corrected_blocks());
  saturating(144, signal.uncorrectable_blocks());
  saturating(148, signal.corrected_symbols());
  return answer;
}

}  // namespace

bool responder_takes(const Request& request) {
  if (!request.target) return false;
  if (request.management_class() == vendor) return true;
  return (request.is(performance, attribute::fec_counters) ||
          request.is_smp_for(attribute::port_info_extended)) &&
         request.target.settings().integer("fec_counters") != 0;
}

Bytes respond(const Request& request, View info) {
  if (request.smp()) return port_info_extended(request, info);
  if (request.management_class() == performance) return fec_counters(request, info);
  if (identity_of(request.target).vendor_id != mellanox) return request.empty_answer(status_unsupported);
  switch (request.attribute()) {
    case attribute::class_port_info:
      return class_port_info(request);
    case attribute::general_info:
      return general_info(request);
    case attribute::chip_word:
      return chip_word(request);
    case attribute::access_register:
      return access_register(request, info);
    default:
      return request.empty_answer(status_unsupported);
  }
}

}  // namespace ports
