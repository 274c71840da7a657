#include "frame.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <ranges>

#include "rdmawatch/base/version.hpp"

namespace rdmawatch {
namespace {

std::string hash_source(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_sha256(), nullptr);
  std::array<unsigned char, 2 * digest.size()> encoded{};
  const int length = EVP_EncodeBlock(encoded.data(), digest.data(), digest.size());
  return "'sha256-" + std::string(encoded.begin(), encoded.begin() + length) + "'";
}

std::string security_policy(bool live) {
  static const std::string always = fmt::format(
      "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src {}; script-src {}",
      hash_source(page_style()), hash_source(page_script()));
  return always + (live ? "; connect-src 'self'" : "");
}

// So that the verdict shows on the browser's tab.
std::string icon_of(Health health) {
  constexpr std::array colours{"green", "orange", "red", "gray"};
  return fmt::format(
      "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 2 2'%3E"
      "%3Ccircle cx='1' cy='1' r='.9' fill='{}'/%3E%3C/svg%3E",
      colours.at(static_cast<std::size_t>(health)));
}

}  // namespace

std::string render_page(const PageFrame& frame, const Html& sections, const Html& links) {
  const std::string_view health = to_string(frame.health);
  Html body;
  if (frame.live)
    body += element_with("div", {{"id", "stale"}, {"role", "alert"}},
                         element("p", element("strong", "Out of date. ") +
                                          "rdmawatch does not answer. This is how things were at " +
                                          time_element(frame.made) + "."));
  const Html verdict =
      element("h1", Html(frame.subject + ": ") + element_with("span", {{"id", "state"}}, health)) +
      element("p", frame.headline) + frame.notes +
      element("p", Html(frame.live ? "As of " : "Scanned at ") + time_element(frame.made), "faint");
  body +=
      element_with("header", {{"id", "verdict"}, {"class", health}}, element("div", verdict) + frame.tools);
  body += element_with("main", {{"id", "sections"}}, sections);
  body += element("footer", Html(fmt::format("rdmawatch {}. ", version())) + links, "faint");
  return fmt::format(R"(<!doctype html>
<html lang="en" class="{}"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{}">
<meta name="viewport" content="width=device-width, initial-scale=1">
{}{}<link rel="icon" href="{}">
<style>{}</style></head>
<body>{}<script>{}</script></body></html>
)",
                     frame.live ? "live" : "report", security_policy(frame.live),
                     frame.live ? R"(<noscript><meta http-equiv="refresh" content="15"></noscript>)" : "",
                     element("title", fmt::format("{}: {} - rdmawatch", frame.subject, health)).markup,
                     icon_of(frame.health), page_style(), body.markup, page_script());
}

Html fault_card(std::string_view style, const Html& title, const std::string& what,
                const std::string& next_step, const Html& more) {
  Html card = element("h3", title) + element("p", what);
  if (!next_step.empty()) card += element("p", element("strong", "Next: ") + next_step);
  return element("article", card + more, style);
}

Html alert_line(const Alert& alert) {
  const std::string_view severity = to_string(alert.severity);
  const std::string subject = alert.device.empty() ? "" : " on " + describe_subject(alert);
  return element("span", fmt::format("{}: {}{}", severity, alert.key.rule, subject),
                 fmt::format("mark {}", severity)) +
         element("span", Html(" since ") + time_element(alert.since), "faint");
}

Html waiting_section(const Verdict& verdict) {
  constexpr std::size_t most_shown = 20;
  Html items;
  for (const Work& work : verdict.maintenance | std::views::take(most_shown))
    items += element("li", element("strong", "Maintenance on " + work.subject()) + " until " +
                               time_element(work.end) + describe(Signature{work.by, work.reason}));
  for (const Alert& alert : verdict.pending | std::views::take(most_shown))
    items += element("li", element("strong", fmt::format("{} is pending on {}. ", alert.key.rule,
                                                         describe_subject(alert))) +
                               describe(alert));
  return items.empty() ? Html() : section_element("waiting", "Pending or announced", element("ul", items));
}

Html timeline_section(std::span<const Event> events) {
  constexpr std::size_t most_shown = 30;
  HtmlTable table({"[Time]", "[Where]", "[Event]"});
  for (const Event& event : std::views::reverse(events.last(std::min(events.size(), most_shown))))
    table.add({time_element(event.at), unit_name(event.device, event.unit.port),
               element("span", event.message, event.worrying ? "" : "faint")});
  return section_element("timeline", "Timeline", table.html("No events."));
}

}  // namespace rdmawatch
