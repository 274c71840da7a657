#include "rdmawatch/base/fold.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmawatch {
namespace {

// A colour code, or the bytes of one character.
std::string_view first_glyph(std::string_view text) {
  if (text.starts_with('\x1b')) return text.substr(0, std::min(text.find('m'), text.size()) + 1);
  const auto* next =
      std::find_if(text.begin() + 1, text.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
  return {text.begin(), next};
}

std::size_t glyph_width(std::string_view glyph) {
  if (glyph.starts_with('\x1b')) return 0;
  // fmt knows which characters are wide, and pads only the others.
  return glyph.size() == 1 ? 1 : 2 - (fmt::formatted_size("{:2}", glyph) - glyph.size());
}

// With the blanks before it.
std::string_view first_word(std::string_view text, std::size_t columns) {
  const std::size_t start = std::min(text.find_first_not_of(' '), text.size());
  if (text.substr(start).starts_with("'rdmawatch ")) {
    const std::string_view command = text.substr(0, text.find(' ', text.find('\'', start + 1)));
    if (width_of(command) <= columns) return command;
  }
  return text.substr(0, text.find(' ', start));
}

}  // namespace

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  for (; !text.empty(); text.remove_prefix(first_glyph(text).size())) width += glyph_width(first_glyph(text));
  return width;
}

std::size_t widest_word(std::string_view text) {
  std::size_t widest = 0;
  for (; !text.empty(); text.remove_prefix(std::min(text.find(' '), text.size() - 1) + 1))
    widest = std::max(widest, width_of(text.substr(0, text.find(' '))));
  return widest;
}

std::vector<std::string> fold(std::string_view line, std::size_t columns) {
  std::vector<std::string> lines(1);
  std::size_t used = 0;
  const auto begin_line = [&] {
    lines.emplace_back();
    used = 0;
  };
  while (!line.empty()) {
    std::string_view word = first_word(line, columns);
    line.remove_prefix(word.size());
    if (used > 0 && used + width_of(word) > columns) {
      word.remove_prefix(std::min(word.find_first_not_of(' '), word.size()));
      if (!word.empty()) begin_line();
    }
    for (; !word.empty(); word.remove_prefix(first_glyph(word).size())) {
      const std::string_view glyph = first_glyph(word);
      if (used > 0 && used + glyph_width(glyph) > columns) begin_line();
      lines.back() += glyph;
      used += glyph_width(glyph);
    }
  }
  return lines;
}

}  // namespace rdmawatch
