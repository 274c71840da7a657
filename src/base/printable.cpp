#include <algorithm>
#include <nlohmann/json.hpp>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

std::string printable(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](char byte) { return byte >= ' ' && byte <= '~'; }))
    return std::string(bytes);

  // The JSON library's encoder is what replaces invalid UTF-8.
  using nlohmann::json;
  const auto valid =
      json::parse(json(bytes).dump(-1, ' ', false, json::error_handler_t::replace)).get<std::string>();
  std::string text;
  for (std::size_t i = 0; i < valid.size(); ++i) {
    const auto byte = static_cast<unsigned char>(valid[i]);
    const bool c1_control = byte == 0xc2 && static_cast<unsigned char>(valid[i + 1]) < 0xa0;
    // U+202A to U+202E and U+2066 to U+2069 turn the rest of a line round.
    const std::string_view next = std::string_view(valid).substr(i, 3);
    const bool turns_text = (next >= "\xe2\x80\xaa" && next <= "\xe2\x80\xae") ||
                            (next >= "\xe2\x81\xa6" && next <= "\xe2\x81\xa9");
    i += c1_control ? 1 : turns_text ? 2 : 0;
    if (c1_control || turns_text || byte < ' ' || byte == 0x7f) {
      text += "\ufffd";
    } else {
      text += valid[i];
    }
  }
  return text;
}

}  // namespace rdmawatch
