#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rdmawatch::cli {

enum class Colour { Plain, Bold, Faint, Green, Yellow, Red };

// Those of $COLUMNS or of the terminal, or else 100.
std::size_t terminal_columns();
// For people: a line that is too wide is folded, and so waits for its newline.
void print(std::string_view text);
// For programs.
void print_verbatim(std::string_view text);
// On stderr, so that a report stays what its reader expects.
void warn_of(const std::vector<std::string>& warnings);
// Printable text, coloured only if stdout is a terminal and NO_COLOR is not set.
std::string paint(std::string_view text, Colour colour = Colour::Plain);

// A bar on stderr, if that is a terminal.
bool shows_progress();
void draw_progress(double share, std::string_view text);
void erase_progress();

// Lines that fit, and have at most 100 columns, each ending in a newline.
std::string wrap(std::string_view text, std::size_t indent, Colour colour = Colour::Plain);
// The same for an item of a list, whose later lines are indented further.
std::string wrap_item(std::string_view text, Colour colour = Colour::Plain);
// One bar a value, scaled to the largest. A zero is a dot, and what was not measured is blank.
std::string sparkline(const std::vector<std::optional<double>>& values);

struct Cell {
  std::string text;
  Colour colour = Colour::Plain;
};

// It fits the terminal: long cells are folded, and if that is not enough, each row becomes a list.
class Table {
 public:
  // A heading that starts with '>' aligns its column to the right. Empty headings print no line.
  explicit Table(const std::vector<std::string_view>& headings);
  void add(std::vector<Cell> row);
  std::string text(std::size_t indent = 0) const;

 private:
  std::optional<std::vector<std::size_t>> widths_within(std::size_t room, std::size_t narrowest_text) const;
  std::string row_text(const std::vector<Cell>& row, const std::vector<std::size_t>& widths,
                       std::size_t indent) const;
  std::string as_records(std::size_t indent, std::size_t room) const;

  bool has_headings_ = false;
  std::vector<bool> right_aligned_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace rdmawatch::cli
