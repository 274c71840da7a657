#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rdmawatch {

// In columns. Colour codes take none.
std::size_t width_of(std::string_view text);
std::size_t widest_word(std::string_view text);
// Breaks a line at blanks, and a word only if it is wider than a line. A quoted command stays whole if it
// can.
std::vector<std::string> fold(std::string_view line, std::size_t columns);

}  // namespace rdmawatch
