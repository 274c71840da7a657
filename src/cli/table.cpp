#include <algorithm>
#include <numeric>

#include "rdmawatch/base/fold.hpp"
#include "rdmawatch/base/text.hpp"
#include "terminal.hpp"

namespace rdmawatch::cli {
namespace {

constexpr std::size_t column_gap = 2;

std::size_t total_of(const std::vector<std::size_t>& widths) {
  return std::accumulate(widths.begin(), widths.end(), column_gap * (widths.size() - 1));
}

}  // namespace

Table::Table(const std::vector<std::string_view>& headings) {
  std::vector<Cell> row;
  for (const std::string_view heading : headings) {
    right_aligned_.push_back(heading.starts_with('>'));
    row.push_back({std::string(heading.substr(right_aligned_.back() ? 1 : 0)), Colour::Bold});
  }
  has_headings_ = std::ranges::any_of(row, [](const Cell& cell) { return !cell.text.empty(); });
  if (has_headings_) add(std::move(row));
}

void Table::add(std::vector<Cell> row) {
  for (Cell& cell : row) cell.text = printable(cell.text);
  rows_.push_back(std::move(row));
}

std::optional<std::vector<std::size_t>> Table::widths_within(std::size_t room,
                                                             std::size_t narrowest_text) const {
  std::vector<std::size_t> widths(right_aligned_.size());
  std::vector<std::size_t> least(widths.size());
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string& text = row[column].text;
      const std::size_t whole = has_headings_ && &row == rows_.data() ? 0 : narrowest_text;
      widths.at(column) = std::max(widths.at(column), width_of(text));
      least[column] = std::max({least[column], widest_word(text), std::min(width_of(text), whole)});
    }
  }
  if (total_of(least) > room) return std::nullopt;
  const auto slack = [&](std::size_t column) { return widths[column] - least[column]; };
  while (total_of(widths) > room) {
    std::size_t loosest = 0;
    for (std::size_t column = 1; column < widths.size(); ++column)
      loosest = slack(column) > slack(loosest) ? column : loosest;
    --widths[loosest];
  }
  return widths;
}

std::string Table::row_text(const std::vector<Cell>& row, const std::vector<std::size_t>& widths,
                            std::size_t indent) const {
  std::vector<std::string> lines;
  for (std::size_t column = 0, start = indent; column < row.size(); start += widths[column++] + column_gap) {
    const std::vector<std::string> parts = fold(row[column].text, widths[column]);
    lines.resize(std::max(lines.size(), parts.size()));
    for (std::size_t index = 0; index < parts.size() && !parts[index].empty(); ++index) {
      const std::size_t padding = right_aligned_[column] ? widths[column] - width_of(parts[index]) : 0;
      lines[index].append(start + padding - width_of(lines[index]), ' ');
      lines[index] += paint(parts[index], row[column].colour);
    }
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  return join(lines, "\n") + "\n";
}

// Each row as a few lines, with the heading before each value.
std::string Table::as_records(std::size_t indent, std::size_t room) const {
  std::string text;
  for (auto row = rows_.begin() + (has_headings_ ? 1 : 0); row != rows_.end(); ++row) {
    std::vector<std::string> lines;
    for (std::size_t column = 0; column < row->size(); ++column) {
      const Cell& cell = (*row)[column];
      if (cell.text.empty()) continue;
      const std::string heading = has_headings_ ? rows_[0][column].text : "";
      const std::string field =
          (heading.empty() ? "" : paint(heading + ": ", Colour::Faint)) + paint(cell.text, cell.colour);
      if (!lines.empty() && width_of(lines.back()) + column_gap + width_of(field) <= room - column_gap) {
        lines.back() += std::string(column_gap, ' ') + field;
      } else {
        std::ranges::move(fold(field, room - column_gap), std::back_inserter(lines));
      }
    }
    text += std::string(indent, ' ') + join(lines, "\n" + std::string(indent + column_gap, ' ')) + "\n";
  }
  return text;
}

std::string Table::text(std::size_t indent) const {
  const std::size_t room = terminal_columns() - indent;
  // A short cell is one thing, such as "400 Gb/s", and a sentence needs some room to be read.
  auto widths = widths_within(room, 24);
  if (!widths) widths = widths_within(room, 12);
  if (!widths) return as_records(indent, room);
  std::string text;
  for (const auto& row : rows_) text += row_text(row, *widths, indent);
  return text;
}

}  // namespace rdmawatch::cli
