#pragma once

#include <span>

#include "html.hpp"
#include "rdmawatch/health/verdict.hpp"
#include "rdmawatch/model/event.hpp"

// What the pages have in common.
namespace rdmawatch {

std::string_view page_style();
std::string_view page_script();

struct PageFrame {
  std::string subject;
  Health health = Health::Unknown;
  std::string headline;
  Html notes;  // under the headline
  Html tools;  // beside it
  WallTime made;
  bool live = true;
};
std::string render_page(const PageFrame& frame, const Html& sections, const Html& links = {});

Html fault_card(std::string_view style, const Html& title, const std::string& what,
                const std::string& next_step, const Html& more = {});
// "critical: RdmaPortDown on mlx5_0/1, since 02:13"
Html alert_line(const Alert& alert);
// Pending alerts, and announced work.
Html waiting_section(const Verdict& verdict);
// `events` is oldest first.
Html timeline_section(std::span<const Event> events);

}  // namespace rdmawatch
