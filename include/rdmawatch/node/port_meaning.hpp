#pragma once

#include <string_view>

#include "rdmawatch/model/device.hpp"

namespace rdmawatch {

// What a port's two states mean, in a sentence.
std::string_view explain_port(const PortInfo& info, const PortStatus& status);

}  // namespace rdmawatch
