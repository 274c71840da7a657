#pragma once

#include <string>
#include <string_view>

namespace rdmawatch {

// The rule table's steps write PORT in the commands that they suggest. With this they can be pasted.
std::string with_port_named(std::string_view next_step, const std::string& port, std::string_view flags = "");

}  // namespace rdmawatch
