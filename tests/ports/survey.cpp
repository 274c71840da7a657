#include "survey.hpp"

#include <deque>
#include <memory>

namespace ports {
namespace {

// ibsim deadlocks when thousands of requests are in flight.
constexpr unsigned window = 64;

class Walk : public std::enable_shared_from_this<Walk> {
 public:
  Walk(Simulator& simulator, std::function<void(const Survey&)> done)
      : simulator_(simulator), done_(std::move(done)) {}

  void start() {
    enter({}, {});
    advance();
  }

 private:
  struct Step {
    Bytes route;
    unsigned attribute, modifier;
    std::function<void(const Bytes&)> take;
  };

  void enter(const Bytes& route, Survey::Port from) {
    steps_.push_back({route, attribute::node_info, 0, [this, route, from](const Bytes& info) {
                        const Survey::Port entry{get(info, node_info::guid),
                                                 number(info, node_info::entry_port)};
                        if (!route.empty()) {
                          found_.cables[from] = entry;
                          found_.cables[entry] = from;
                        }
                        visit(route, entry, info);
                      }});
  }

  void visit(const Bytes& route, Survey::Port entry, const Bytes& info) {
    const bool is_switch = get(info, node_info::kind) == node_info::switch_kind;
    const auto [place, added] = found_.addresses.try_emplace({entry.first, is_switch ? 0 : entry.second});
    if (!added) return;
    Survey::Address* address = &place->second;
    address->node_info = info;
    if (route.empty()) found_.own = place->first;
    steps_.push_back({route, attribute::p_key_table, 0,
                      [address](const Bytes& block) { address->p_keys = keys_in(block); }});
    steps_.push_back(
        {route, attribute::description, 0, [address](const Bytes& text) { address->description = text; }});
    steps_.push_back({route, attribute::port_info, place->first.second, [address](const Bytes& port) {
                        address->lid = number(port, port_info::lid);
                        address->prefix = get(port, port_info::prefix);
                      }});
    for (unsigned port = 1; port <= get(info, node_info::ports); ++port) {
      if (is_switch || (route.empty() && port == entry.second)) leave(route, {entry.first, port});
    }
  }

  // The state comes first, because ibsim counts a request through a dead port as an error there.
  void leave(const Bytes& route, Survey::Port exit) {
    if (found_.cables.contains(exit)) return;
    steps_.push_back({route, attribute::port_info, exit.second, [this, route, exit](const Bytes& info) {
                        if (!port_info::is_up(info) || found_.cables.contains(exit)) return;
                        Bytes onward = route;
                        onward.push_back(static_cast<std::uint8_t>(exit.second));
                        enter(onward, exit);
                      }});
  }

  void advance() {
    for (; open_ < window && !steps_.empty(); steps_.pop_front(), ++open_) {
      Step& step = steps_.front();
      simulator_.ask(
          permissive_lid, smp_by_route(step.route, step.attribute, step.modifier),
          [self = shared_from_this(), take = std::move(step.take)](const std::optional<Bytes>& answer) {
            if (const auto data = attribute_of(answer)) take(*data);
            --self->open_;
            self->advance();
          });
    }
    if (open_ == 0) done_(found_);
  }

  Simulator& simulator_;
  std::function<void(const Survey&)> done_;
  Survey found_;
  std::deque<Step> steps_;
  unsigned open_ = 0;
};

}  // namespace

unsigned Survey::lid_of(Port port) const {
  auto found = addresses.find(port);
  if (found == addresses.end()) found = addresses.find({port.first, 0});
  if (found == addresses.end()) return 0;
  return shared_key(addresses.at(own).p_keys, found->second.p_keys) == 0 ? 0 : found->second.lid;
}

void survey(Simulator& simulator, std::function<void(const Survey&)> done) {
  std::make_shared<Walk>(simulator, std::move(done))->start();
}

}  // namespace ports
