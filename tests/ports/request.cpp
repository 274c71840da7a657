#include "request.hpp"

#include "registers.hpp"

namespace ports {

End Request::subject() const {
  if (!target) return {};
  unsigned port = 0;
  if (is_smp_for(attribute::port_info) || is_smp_for(attribute::port_info_extended)) {
    port = modifier() & 0xff;
  } else if (is_smp_for(attribute::p_key_table) && target.node->is_switch) {
    port = modifier() >> 16;
  } else if (management_class() == performance && attribute() != attribute::class_port_info) {
    port = data_of(mad)[1];
  } else if (is(vendor, attribute::access_register)) {
    port = register_port(*this);
  }
  return port == 0 ? target : End{target.node, port};
}

Bytes Request::empty_answer(unsigned status) const {
  Bytes answer = mad;
  put(answer, header::method, (method() == method_set ? method_get : method()) | response_bit);
  put(answer, header::returning, management_class() == directed ? 1 : 0);
  put(answer, header::status, status);
  std::ranges::fill(smp() ? data_of(answer).first(64) : Span(answer).subspan(32), 0);
  return answer;
}

}  // namespace ports
