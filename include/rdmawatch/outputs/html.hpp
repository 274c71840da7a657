#pragma once

#include <initializer_list>
#include <string>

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
};

Html element(std::string_view tag, const Html& content, std::string_view style = "");
Html table_row(std::initializer_list<Html> cells, std::string_view tag = "td");
Html table_section(std::string_view title, std::initializer_list<Html> headings, const Html& rows,
                   std::string_view if_empty);

enum class Refresh { Never, Periodically };
// A whole page without scripts or outside assets, light and dark.
std::string html_page(const std::string& title, const Html& body, Refresh refresh);

}  // namespace rdmawatch
