#include "terminal.hpp"

#include <unistd.h>

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch::cli {
namespace {

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(printable(text), [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

void print(std::string_view text) {
  // run() reports a failed write.
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));
}

void warn_of(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings)
    std::fputs(("rdmawatch: warning: " + printable(warning) + "\n").c_str(), stderr);
}

std::string paint(std::string_view text, Colour colour) {
  static const bool coloured = isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  constexpr std::array codes{"", "\x1b[1m", "\x1b[2m", "\x1b[32m", "\x1b[33m", "\x1b[1;31m"};
  if (!coloured || colour == Colour::Plain) return printable(text);
  return codes.at(static_cast<std::size_t>(colour)) + printable(text) + "\x1b[0m";
}

bool shows_progress() {
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  return on_terminal;
}

void draw_progress(double share, std::string_view text) {
  constexpr std::size_t cells = 24;
  const std::string done(static_cast<std::size_t>(cells * std::clamp(share, 0.0, 1.0)), '#');
  if (shows_progress())
    std::fputs(fmt::format("\r[{:<{}}] {}\x1b[K", done, cells, printable(text)).c_str(), stderr);
}

void erase_progress() {
  if (shows_progress()) std::fputs("\r\x1b[K", stderr);
}

std::string wrap(std::string_view text, std::size_t indent, Colour colour) {
  constexpr std::size_t columns = 100;
  std::string lines;
  std::string line;
  const auto finish = [&] {
    lines += std::string(indent, ' ') + paint(std::exchange(line, {}), colour) + "\n";
  };
  for (const std::string_view word : split(text, ' ')) {
    if (!line.empty() && indent + width_of(line) + 1 + width_of(word) > columns) finish();
    line.append(line.empty() ? "" : " ").append(word);
  }
  finish();
  return lines;
}

std::string wrap_item(std::string_view text, Colour colour) {
  return wrap(text, 4, colour).substr(2);
}

std::string sparkline(const std::vector<std::optional<double>>& values) {
  constexpr std::array bars{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const double largest = values.empty() ? 0 : std::ranges::max(values).value_or(0);
  std::string line;
  for (const auto& value : values)
    line +=
        !value ? " " : bars.at(*value > 0 ? static_cast<std::size_t>(std::ceil(*value / largest * 8)) : 0);
  return line;
}

Table::Table(const std::vector<std::string_view>& headings) {
  std::vector<Cell> row;
  for (const std::string_view heading : headings) {
    right_aligned_.push_back(heading.starts_with('>'));
    row.push_back({std::string(heading.substr(right_aligned_.back() ? 1 : 0)), Colour::Bold});
  }
  if (std::ranges::any_of(row, [](const Cell& cell) { return !cell.text.empty(); })) add(std::move(row));
}

std::string Table::text(std::size_t indent) const {
  std::vector<std::size_t> widths(right_aligned_.size());
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths.at(column) = std::max(widths.at(column), width_of(row[column].text));
  }
  std::string text;
  for (const auto& row : rows_) {
    text.append(indent, ' ');
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::size_t padding = widths[column] - width_of(row[column].text);
      text.append(right_aligned_[column] ? padding : 0, ' ');
      if (!row[column].text.empty()) text += paint(row[column].text, row[column].colour);
      text.append(right_aligned_[column] ? 2 : padding + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace rdmawatch::cli
