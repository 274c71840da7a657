#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "rdmawatch/base/time.hpp"

namespace rdmawatch {

// Markup. Text becomes markup only by being escaped, so a device's words can never be anything but words.
struct Html {
  std::string markup;

  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}
  static Html trusted(std::string source);
  Html& operator+=(const Html& more);
  friend Html operator+(Html left, const Html& right) { return std::move(left += right); }
  bool empty() const { return markup.empty(); }
};

// One without a value is left out.
using Attributes = std::initializer_list<std::pair<std::string_view, std::string_view>>;
Html element_with(std::string_view tag, Attributes attributes, const Html& content = {});
Html element(std::string_view tag, const Html& content, std::string_view style = "");
// The script shows it in the reader's zone, with its age.
Html time_element(WallTime time);
Html section_element(std::string_view id, std::string_view title, const Html& content);
Html disclosure(std::string_view id, const Html& summary, const Html& content, bool open);

// On a narrow screen each row becomes a few lines, with the heading before each value.
class HtmlTable {
 public:
  // A heading in brackets is not repeated in the rows.
  explicit HtmlTable(std::vector<std::string_view> headings) : headings_(std::move(headings)) {}

  void add(std::initializer_list<Html> cells, std::string_view style = "");
  Html html(std::string_view if_empty = "") const;

 private:
  std::vector<std::string_view> headings_;
  Html rows_;
};

}  // namespace rdmawatch
