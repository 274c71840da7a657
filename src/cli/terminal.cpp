#include "terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "rdmawatch/base/fold.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::cli {
namespace {

constexpr std::size_t usual_columns = 100;

std::size_t columns_of(int descriptor) {
  constexpr std::size_t fewest = 40;
  winsize size{};
  ioctl(descriptor, TIOCGWINSZ, &size);
  const char* wanted = std::getenv("COLUMNS");
  const std::size_t columns = parse_unsigned(wanted != nullptr ? wanted : "").value_or(size.ws_col);
  return columns == 0 ? usual_columns : std::max(columns, fewest);
}

// Later lines are indented further than the first.
std::string fitted(std::string_view line, std::size_t columns) {
  if (width_of(line) <= columns) return std::string(line) + "\n";
  const std::size_t indent = std::min(line.find_first_not_of(' '), columns / 4);
  return std::string(indent, ' ') +
         join(fold(trim(line), columns - indent - 2), "\n" + std::string(indent + 2, ' ')) + "\n";
}

}  // namespace

std::size_t terminal_columns() {
  static const std::size_t columns = columns_of(STDOUT_FILENO);
  return columns;
}

void print_verbatim(std::string_view text) {
  // run() reports a failed write.
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));
}

void print(std::string_view text) {
  static std::string begun;
  for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    print_verbatim(fitted(std::exchange(begun, {}).append(text.substr(0, end)), terminal_columns()));
    text.remove_prefix(end + 1);
  }
  begun += text;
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
  std::string lines;
  for (const std::string& line : fold(printable(text), std::min(terminal_columns(), usual_columns) - indent))
    lines += std::string(indent, ' ') + paint(line, colour) + "\n";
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

}  // namespace rdmawatch::cli
