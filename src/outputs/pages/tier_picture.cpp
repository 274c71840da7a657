#include <fmt/format.h>

#include <algorithm>

#include "subnet_map.hpp"

namespace rdmawatch {
namespace {

class TierPicture {
 public:
  explicit TierPicture(const SubnetMap& map) : map_(map) {
    for (double y = height() - 0.4 * tier_height; const auto& tier : map.tiers()) {
      const double pitch = width / static_cast<double>(tier.size());
      for (double x = pitch / 2; const fabric::NodeIndex node : tier) {
        boxes_[node] = {x, y, pitch};
        x += pitch;
      }
      y -= tier_height;
    }
  }

  bool is_legible() const {
    constexpr double letter_width = 7;
    constexpr std::size_t shortest_label = 9;
    constexpr std::size_t most_tiers = 5;
    return boxes_.size() > 1 && map_.tiers().size() <= most_tiers &&
           std::ranges::all_of(boxes_, [&](const auto& entry) {
             return static_cast<double>(std::max(map_.label(entry.first).size(), shortest_label)) *
                        letter_width <
                    entry.second.pitch;
           });
  }

  Html draw() const {
    Html content = cables();
    for (const auto& [node, box] : boxes_) content += draw_switch(node, box);
    return element_with("svg",
                        {{"class", "tiers"},
                         {"viewBox", fmt::format("0 0 {} {}", width, height())},
                         {"role", "img"},
                         {"aria-label", "switches by tier"}},
                        content);
  }

 private:
  static constexpr double width = 1080, tier_height = 110, widest_box = 120;
  struct Box {
    double x = 0;
    double y = 0;
    double pitch = 0;
  };

  double height() const { return tier_height * static_cast<double>(map_.tiers().size()); }

  Html cables() const {
    std::map<std::pair<fabric::NodeIndex, fabric::NodeIndex>, const SubnetMap::Fault*> bundles;
    for (const fabric::End end : map_.subnet.linked_ends) {
      const auto peer = map_.subnet[end].peer;
      if (!(peer > end) || !boxes_.contains(peer->node)) continue;
      const SubnetMap::Fault*& fault = bundles[{end.node, peer->node}];
      if (fault == nullptr) fault = map_.fault_at(end);
    }
    std::string sound;
    Html marked;
    for (const auto& [pair, fault] : bundles) {
      const Box& from = boxes_.at(pair.first);
      const Box& to = boxes_.at(pair.second);
      // A cable within a tier bows, or it would hide behind the switches between its ends.
      const std::string path =
          fmt::format("M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}", from.x, from.y, (from.x + to.x) / 2,
                      (from.y + to.y) / 2 - (from.y == to.y ? tier_height * 0.8 : 0), to.x, to.y);
      if (fault == nullptr) {
        sound += path;
      } else {
        marked +=
            element_with("path", {{"class", fmt::format("bad {}", to_string(fault->severity))}, {"d", path}},
                         element("title", fault->text));
      }
    }
    return element_with("path", {{"d", sound}}) + marked;
  }

  Html draw_switch(fabric::NodeIndex node, const Box& box) const {
    const auto number = [](double value) { return fmt::format("{:.0f}", value); };
    const auto text = [&](const std::string& words, double below) {
      return element_with("text", {{"x", number(box.x)}, {"y", number(box.y + below)}}, words);
    };
    const auto severity = map_.severity_of(node);
    const double box_width = std::min(box.pitch * 0.85, widest_box);
    const unsigned hosts = map_.hosts_on(node);
    return element_with("rect", {{"class", severity ? fmt::format("bad {}", to_string(*severity)) : ""},
                                 {"x", number(box.x - box_width / 2)},
                                 {"y", number(box.y - 8)},
                                 {"width", number(box_width)},
                                 {"height", "16"},
                                 {"rx", "4"}}) +
           text(map_.label(node), 23) + (hosts > 0 ? text(fmt::format("hosts: {}", hosts), 37) : Html());
  }

  const SubnetMap& map_;
  std::map<fabric::NodeIndex, Box> boxes_;
};

}  // namespace

Html draw_tiers(const SubnetMap& map) {
  const TierPicture picture(map);
  return picture.is_legible() ? picture.draw() : Html();
}

}  // namespace rdmawatch
