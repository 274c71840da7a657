#include <fmt/format.h>

#include <algorithm>

#include "picture.hpp"
#include "rdmawatch/base/version.hpp"
#include "rdmawatch/outputs/fabric.hpp"
#include "rdmawatch/outputs/html.hpp"

namespace rdmawatch {

std::string render_fabric_page(const fabric::Subnet& subnet, const fabric::Assessment& assessment,
                               WallTime now, bool live) {
  const std::string title = fmt::format("InfiniBand subnet: {}", to_string(assessment.health()));
  Html page = element("h1", title, to_string(assessment.health()));
  page += element("p", summarise(subnet, assessment));
  page += element("p", describe(subnet.vantage), "faint");
  for (const fabric::Unchecked& gap : assessment.unchecked)
    page += element("p", fmt::format("Could not check {}: {}.", gap.check, gap.reason), "warning");
  page += draw_subnet(subnet, assessment.findings);

  constexpr std::size_t most_shown = 1000;
  page += element("h2", assessment.findings.empty() ? "No findings" : "Findings");
  for (const Finding& finding :
       std::span(assessment.findings).first(std::min(assessment.findings.size(), most_shown))) {
    Html article =
        element("strong", fmt::format("{}: {}", to_string(finding.severity), finding.subject.part.check));
    article += element("p", describe(finding));
    article += element("p", fmt::format("Next: {}", finding.next_step), "faint");
    page += element("article", article, to_string(finding.severity));
  }
  if (assessment.findings.size() > most_shown)
    page += element("p", fmt::format("The JSON has {} more.", assessment.findings.size() - most_shown));

  Html switches;
  for (const fabric::SubnetNode& node : subnet.nodes) {
    if (!node.is_switch()) continue;
    const auto linked =
        std::count_if(node.ports.begin() + 1, node.ports.end(), std::mem_fn(&fabric::SubnetPort::linked));
    switches += table_row({node.name, to_string(node.guid), to_string(node.ports[0].address->lid),
                           fmt::format("{} of {}", linked, node.ports.size() - 1), node.firmware});
  }
  page += table_section("Switches", {"Name", "GUID", "LID", "Linked ports", "Firmware"}, switches, "None.");
  page += element(
      "footer",
      fmt::format("rdmawatch {}, from {}, at {}.", version(), subnet.name_of(subnet.local), format_time(now)),
      "faint");
  return html_page(title, page, live ? Refresh::Periodically : Refresh::Never);
}

}  // namespace rdmawatch
