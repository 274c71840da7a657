#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rdmawatch/base/result.hpp"

namespace rdmawatch {

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
// "a, b, c, d and 3 more"
std::string join_some(std::vector<std::string> parts, std::size_t most = 4);

// Hands over each trimmed line that is neither blank nor a # comment, whatever the editor did about line ends
// and byte-order marks. Errors read "FILE:LINE: cause".
Status read_lines(std::string_view text, const std::string& file_name,
                  const std::function<Status(std::string_view line, std::size_t number)>& take);

// The whole text must be the number.
std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base = 10);
// Removes a finite number from the front of `text`.
std::optional<double> take_number(std::string_view& text);

// Valid UTF-8 without control characters: safe in a label, a log line or a terminal.
std::string printable(std::string_view bytes);

bool glob_matches(const std::string& pattern, const std::string& text);
// A pattern that matches just this text.
std::string escape_glob(std::string_view text);
// Orders "mlx5_2" before "mlx5_10".
bool natural_less(const std::string& left, const std::string& right);
// The candidate that the fewest edits turn `word` into.
std::string_view nearest(std::string_view word, const std::vector<std::string_view>& candidates);

}  // namespace rdmawatch
