#include "rdmawatch/health/next_step.hpp"

#include <algorithm>
#include <cctype>

namespace rdmawatch {

std::string with_port_named(std::string_view next_step, const std::string& port, std::string_view flags) {
  // A name that a shell would take for more than a word stays out of a command.
  if (!std::ranges::all_of(port, [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("_.:/-").find(static_cast<char>(letter)) != std::string_view::npos;
      }))
    return std::string(next_step);
  constexpr std::string_view placeholder = "PORT";
  std::string text(next_step);
  for (const std::string_view command : {"'rdmawatch verify PORT", "'rdmawatch diagnose PORT"}) {
    if (const auto at = text.find(command); at != std::string::npos)
      text.replace(at + command.size() - placeholder.size(), placeholder.size(), port + std::string(flags));
  }
  return text;
}

}  // namespace rdmawatch
