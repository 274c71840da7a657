#include "html.hpp"

#include <fmt/format.h>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

Html::Html(std::string_view text) {
  for (const char letter : printable(text)) {
    if (std::string_view("<>&\"'").find(letter) == std::string_view::npos) {
      markup += letter;
    } else {
      markup += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
}

Html Html::trusted(std::string source) {
  Html html;
  html.markup = std::move(source);
  return html;
}

Html& Html::operator+=(const Html& more) {
  markup += more.markup;
  return *this;
}

Html element_with(std::string_view tag, Attributes attributes, const Html& content) {
  std::string start(tag);
  for (const auto& [name, value] : attributes) {
    if (!value.empty()) start += fmt::format(R"( {}="{}")", name, Html(value).markup);
  }
  return Html::trusted(fmt::format("<{}>{}</{}>", start, content.markup, tag));
}

Html element(std::string_view tag, const Html& content, std::string_view style) {
  return element_with(tag, {{"class", style}}, content);
}

Html time_element(WallTime time) {
  return element_with("time", {{"datetime", format_time(time)}}, format_dated(time));
}

Html section_element(std::string_view id, std::string_view title, const Html& content) {
  return element_with("section", {{"id", id}}, element("h2", title) + content);
}

Html disclosure(std::string_view id, const Html& summary, const Html& content, bool open) {
  return element_with("details", {{"id", id}, {"open", open ? "open" : ""}},
                      element("summary", summary) + content);
}

void HtmlTable::add(std::initializer_list<Html> cells, std::string_view style) {
  // Without end tags, which would be a fifth of a large subnet's page.
  rows_.markup += style.empty() ? "<tr>" : fmt::format(R"(<tr class="{}">)", style);
  for (auto heading = headings_.begin(); const Html& cell : cells) {
    const std::string_view label = *heading++;
    rows_.markup +=
        label.starts_with('[') || cell.empty() ? "<td>" : fmt::format(R"(<td data-label="{}">)", label);
    rows_ += cell;
  }
}

Html HtmlTable::html(std::string_view if_empty) const {
  if (rows_.empty()) return if_empty.empty() ? Html() : element("p", if_empty, "faint");
  Html head;
  for (const std::string_view heading : headings_)
    head += element("th", heading.starts_with('[') ? heading.substr(1, heading.size() - 2) : heading);
  return element("table", element("thead", element("tr", head)) + element("tbody", rows_));
}

}  // namespace rdmawatch
