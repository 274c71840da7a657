#include "picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>

namespace rdmawatch {
namespace {

using fabric::End;
using fabric::NodeIndex;

class Picture {
 public:
  Picture(const fabric::Subnet& subnet, const std::vector<Finding>& findings) : subnet_(subnet) {
    for (const Finding& finding : findings) {
      if (finding.severity > Severity::Info)
        worst_.try_emplace(fabric::port_of(finding.subject.unit), &finding);
    }
    arrange();
  }

  Html draw() const {
    if (boxes_.empty()) return {};
    std::map<std::pair<NodeIndex, NodeIndex>, const Finding*> bundles;
    for (const End end : subnet_.linked_ends) {
      const auto peer = subnet_[end].peer;
      if (!(peer > end) || !boxes_.contains(peer->node)) continue;
      const Finding*& finding = bundles[{end.node, peer->node}];
      if (finding == nullptr) finding = finding_at(end);
    }
    std::string sound;
    std::string marked;
    for (const auto& [pair, finding] : bundles) {
      const Box& from = boxes_.at(pair.first);
      const Box& to = boxes_.at(pair.second);
      // A cable within a tier bows, or it would hide behind the switches between its ends.
      const std::string path = fmt::format(
          "M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}", x_of(from), y_of(from), (x_of(from) + x_of(to)) / 2,
          (y_of(from) + y_of(to)) / 2 - (from.tier == to.tier ? tier_height * 0.8 : 0), x_of(to), y_of(to));
      if (finding == nullptr) sound += path;
      if (finding != nullptr)
        marked += fmt::format(R"(<path class="bad {}" d="{}">{}</path>)", to_string(finding->severity), path,
                              element("title", describe(*finding)).markup);
    }
    std::string switches;
    for (const auto& [index, box] : boxes_) switches += draw_switch(index, box);
    return Html::trusted(fmt::format(
        R"(<svg class="fabric" viewBox="0 0 {} {}" role="img" aria-label="switches by tier"><path style="opacity:{}" d="{}"/>{}{}</svg>)",
        width, tier_height * static_cast<double>(tiers_.size()), bundles.size() > 500 ? 0.25 : 0.8, sound,
        marked, switches));
  }

 private:
  static constexpr double width = 1080, tier_height = 130, widest_box = 120;
  struct Box {
    std::size_t tier = 0;
    std::size_t place = 0;
    unsigned hosts = 0;
  };

  void arrange() {
    std::map<NodeIndex, unsigned> hosts;
    for (const End end : subnet_.linked_ends) {
      if (subnet_[end.node].is_switch())
        hosts[end.node] += subnet_[end].peer && subnet_[subnet_[end].peer->node].is_host() ? 1 : 0;
    }
    std::deque<NodeIndex> frontier;
    const auto put = [&](NodeIndex node, std::size_t tier) {
      if (!hosts.contains(node) || boxes_.contains(node)) return;
      tiers_.resize(std::max(tiers_.size(), tier + 1));
      boxes_[node] = {tier, tiers_[tier]++, hosts[node]};
      frontier.push_back(node);
    };
    for (const auto& [node, count] : hosts) {
      if (count > 0) put(node, 0);
    }
    if (frontier.empty() && !hosts.empty()) put(hosts.begin()->first, 0);
    for (; !frontier.empty(); frontier.pop_front()) {
      for (const fabric::SubnetPort& port : subnet_[frontier.front()].ports) {
        if (port.peer) put(port.peer->node, boxes_.at(frontier.front()).tier + 1);
      }
    }
  }

  const Finding* finding_at(End end) const {
    const auto found = worst_.find(id_of(subnet_, end));
    return found == worst_.end() ? nullptr : found->second;
  }
  double pitch_of(const Box& box) const { return width / static_cast<double>(tiers_[box.tier]); }
  double x_of(const Box& box) const { return (static_cast<double>(box.place) + 0.5) * pitch_of(box); }
  double y_of(const Box& box) const {
    return (static_cast<double>(tiers_.size() - box.tier) - 0.4) * tier_height;
  }

  std::string draw_switch(NodeIndex index, const Box& box) const {
    const fabric::SubnetNode& node = subnet_[index];
    std::string tip = fmt::format("{}; hosts: {}.", node.name, box.hosts);
    std::optional<Severity> severity;
    for (std::uint32_t number = 0; number < node.ports.size(); ++number) {
      const auto peer = node.ports[number].peer;
      if (peer && subnet_[peer->node].is_switch()) continue;
      for (const Finding* finding :
           {finding_at({index, PortNumber{number}}), peer ? finding_at(*peer) : nullptr}) {
        if (finding == nullptr) continue;
        severity = std::max(severity, std::optional(finding->severity));
        tip += " " + describe(*finding);
      }
    }
    const double box_width = std::min(pitch_of(box) * 0.85, widest_box);
    std::string markup =
        fmt::format(R"(<rect class="{}" x="{:.1f}" y="{:.0f}" width="{:.1f}" height="22">{}</rect>)",
                    severity ? fmt::format("bad {}", to_string(*severity)) : "", x_of(box) - box_width / 2,
                    y_of(box) - 11, box_width, element("title", tip).markup);
    const auto label = [&](const std::string& text, double below) {
      constexpr double letter_width = 6.5;
      if (static_cast<double>(text.size()) * letter_width < pitch_of(box))
        markup += fmt::format(R"(<text x="{:.0f}" y="{:.0f}">{}</text>)", x_of(box), y_of(box) + below,
                              Html(text).markup);
    };
    label(node.name, 26);
    if (box.hosts > 0) label(fmt::format("hosts: {}", box.hosts), 40);
    return markup;
  }

  const fabric::Subnet& subnet_;
  std::map<fabric::PortId, const Finding*> worst_;
  std::map<NodeIndex, Box> boxes_;
  std::vector<std::size_t> tiers_;  // how many switches each has
};

}  // namespace

Html draw_subnet(const fabric::Subnet& subnet, const std::vector<Finding>& findings) {
  return Picture(subnet, findings).draw();
}

}  // namespace rdmawatch
