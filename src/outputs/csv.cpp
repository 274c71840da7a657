#include "rdmawatch/outputs/csv.hpp"

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

std::string csv_field(std::string_view raw) {
  std::string text = printable(raw);
  if (text.find_first_of("=+-@") == 0) text.insert(0, "'");
  if (text.find_first_of(",\";") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + "\"";
}

}  // namespace rdmawatch
