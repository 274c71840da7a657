// Answers what ibsim knows nothing of: NVIDIA's class 0x0A, and the standard's FEC counters.
#pragma once

#include "request.hpp"

namespace ports {

bool responder_takes(const Request& request);
// `info` is the PortInfo of the request's subject.
Bytes respond(const Request& request, View info);

}  // namespace ports
