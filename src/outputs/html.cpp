#include "rdmawatch/outputs/html.hpp"

#include <fmt/format.h>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

constexpr std::string_view page_head = R"(<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --back: #fff; --text: #1c2128; --faint: #59636e; --line: #d8dee4;
        --ok: #1a7f37; --warning: #9a6700; --critical: #cf222e; --info: #0969da; }
@media (prefers-color-scheme: dark) { :root { --back: #0d1117; --text: #e6edf3; --faint: #9198a1; --line: #30363d;
        --ok: #3fb950; --warning: #d29922; --critical: #ff7b72; --info: #58a6ff; } }
body { font: 15px/1.45 system-ui, sans-serif; background: var(--back); color: var(--text); max-width: 68rem; margin: 1.5rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; margin: 0; } h2 { font-size: 1.05rem; margin: 1.6rem 0 .4rem; } p { margin: .15rem 0; overflow-wrap: anywhere; }
article { border-left: 4px solid; padding: .1rem .8rem; margin: .7rem 0; } article p { color: var(--text); }
section { overflow-x: auto; } table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: .25rem .9rem .25rem 0; border-bottom: 1px solid var(--line); vertical-align: top; }
th { color: var(--faint); font-weight: 500; } td:first-child { white-space: nowrap; }
svg { display: block; fill: var(--info); } a { color: var(--info); } footer { margin-top: 1.6rem; }
.ok { color: var(--ok); } .warning { color: var(--warning); } .critical { color: var(--critical); } .info { color: var(--info); }
.unknown, .faint, article p.faint { color: var(--faint); }
svg.fabric { margin-top: 1rem; } .fabric path { fill: none; stroke: var(--faint); stroke-width: .7; } .fabric rect { fill: var(--faint); }
.fabric path.bad { stroke: currentColor; stroke-width: 3; } .fabric rect.bad { fill: currentColor; }
.fabric text { fill: var(--text); font-size: 12px; text-anchor: middle; paint-order: stroke; stroke: var(--back); stroke-width: 3; }
</style>
)";

}  // namespace

Html::Html(std::string_view text) {
  for (const char letter : printable(text)) {
    markup += std::string_view("<>&\"'").find(letter) == std::string_view::npos
                  ? std::string(1, letter)
                  : fmt::format("&#{};", static_cast<int>(letter));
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

Html element(std::string_view tag, const Html& content, std::string_view style) {
  return Html::trusted(fmt::format(
      "<{0}{1}>{2}</{0}>", tag, style.empty() ? "" : fmt::format(R"( class="{}")", style), content.markup));
}

Html table_row(std::initializer_list<Html> cells, std::string_view tag) {
  Html content;
  for (const Html& cell : cells) content += element(tag, cell);
  return element("tr", content);
}

Html table_section(std::string_view title, std::initializer_list<Html> headings, const Html& rows,
                   std::string_view if_empty) {
  Html table = table_row(headings, "th");
  table += rows;
  Html content = element("h2", title);
  content += rows.markup.empty() ? element("p", if_empty, "faint") : element("table", table);
  return element("section", content);
}

std::string html_page(const std::string& title, const Html& body, Refresh refresh) {
  return fmt::format("{}{}{}{}</html>\n", page_head,
                     refresh == Refresh::Periodically ? R"(<meta http-equiv="refresh" content="15">)" : "",
                     element("title", title + " - rdmawatch").markup, body.markup);
}

}  // namespace rdmawatch
