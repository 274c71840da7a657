// Puts what the test has planted into ibsim's answers.
#pragma once

#include "request.hpp"

namespace ports {

void override_identity(const Settings& node, Span info);
void override_port_info(End end, Span info);
void override_answer(const Request& request, Bytes& answer);

}  // namespace ports
