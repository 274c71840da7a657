#include "rdmawatch/health/next_step.hpp"

namespace rdmawatch {

std::string with_port_named(std::string_view next_step, const std::string& arguments) {
  constexpr std::string_view placeholder = "PORT";
  std::string text(next_step);
  for (const std::string_view command : {"'rdmawatch verify PORT", "'rdmawatch diagnose PORT"}) {
    if (const auto at = text.find(command); at != std::string::npos)
      text.replace(at + command.size() - placeholder.size(), placeholder.size(), arguments);
  }
  return text;
}

}  // namespace rdmawatch
