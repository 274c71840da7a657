#include "rdmawatch/fabric/topology/topology_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/topology/names.hpp"

namespace rdmawatch::fabric {
namespace {

struct KindWords {
  char letter;
  std::string_view heading;
  std::string_view guid_key;
};

// By NodeKind, from 1.
constexpr std::array<KindWords, 3> kind_words{
    {{'H', "Ca", "caguid"}, {'S', "Switch", "switchguid"}, {'R', "Rt", "rtguid"}}};

const KindWords& words_for(const SubnetNode& node) {
  return kind_words.at(static_cast<std::size_t>(node.kind) - 1);
}

std::string file_id(const SubnetNode& node) {
  return fmt::format("\"{}-{:016x}\"", words_for(node).letter, static_cast<std::uint64_t>(node.guid));
}

// The format has no way to escape a quote.
std::string file_description(const SubnetNode& node) {
  std::string text = node.description;
  std::ranges::replace(text, '"', '\'');
  return '"' + text + '"';
}

std::string port_line(const Subnet& subnet, End end) {
  const auto numbered = [&](End at) {
    const std::string number = fmt::format("[{}]", to_string(at.port));
    return subnet[at.node].is_switch()
               ? number
               : fmt::format("{}({:x}) ", number, static_cast<std::uint64_t>(subnet.address_of(at).guid));
  };
  const End peer = *subnet[end].peer;
  const Address& own = subnet.address_of(end);
  const LinkMode mode = cable_at(subnet, end).mode;
  return fmt::format(
      "{}\t{}{}\t\t# {}{} lid {} {}x{}\n", numbered(end), file_id(subnet[peer.node]), numbered(peer),
      subnet[end.node].is_switch() ? "" : fmt::format("lid {} lmc {} ", to_string(own.lid), own.lmc),
      file_description(subnet[peer.node]), to_string(subnet.address_of(peer).lid),
      static_cast<int>(mode.lanes), mode.speed == Speed::Unknown ? "???" : to_string(mode.speed));
}

// Takes what stands between the next `open` and `close`, and all before it, off `rest`.
std::optional<std::string_view> take_between(std::string_view& rest, char open, char close) {
  const auto start = rest.find(open);
  const auto end = start == std::string_view::npos ? start : rest.find(close, start + 1);
  if (end == std::string_view::npos) return std::nullopt;
  return std::exchange(rest, rest.substr(end + 1)).substr(start + 1, end - start - 1);
}

class TopologyReader {
 public:
  Status take(std::string_view line) {
    if (line.starts_with('[')) return take_port(line);
    const std::string word = lowercase(line.substr(0, line.find_first_of(" \t=")));
    const std::string_view rest = trim(line.substr(word.size()));
    if (word == "switch" || word == "ca" || word == "hca" || word == "rt")
      return take_node(rest, word == "switch");
    if (std::ranges::count(kind_words, word, &KindWords::guid_key) > 0 && rest.starts_with('='))
      next_guid_ = parse_written_guid(trim(rest.substr(1, rest.find_first_of("(#") - 1)));
    // The last three head the groups of `ibnetdiscover -g`.
    if (rest.starts_with('=') || word == "chassis" || word == "non-chassis" || word == "hostname:")
      return Done{};
    return Error{"this is no line of a topology from ibnetdiscover"};
  }

  Result<std::vector<Cable>> cables(const std::string& file_name) const {
    if (nodes_.empty()) return Error{file_name + ": it names no node; is it the output of ibnetdiscover?"};
    std::map<std::pair<PortId, PortId>, Cable> unique;
    for (const auto& [near, far_id, far_port, mode] : ports_) {
      const auto far = nodes_.find(far_id);
      if (far == nodes_.end())
        return Error{
            fmt::format("{}: the node \"{}\" is linked to but never described; is the file cut short?",
                        file_name, far_id)};
      Cable cable{near, far->second, mode, LogicalState::Active};
      cable.b.id.port = far_port;
      if (!cable.a.on_switch) std::swap(cable.a, cable.b);
      unique.try_emplace(cable.key(), cable);
    }
    std::vector<Cable> all;
    all.reserve(unique.size());
    for (auto& [key, cable] : unique) all.push_back(std::move(cable));
    return all;
  }

 private:
  Status take_node(std::string_view rest, bool is_switch) {
    const auto id = take_between(rest, '"', '"');
    if (!id) return Error{"the node's quoted name is missing"};
    std::optional<Guid> guid = std::exchange(next_guid_, std::nullopt);
    if (!guid && id->size() == 18 && (*id)[1] == '-') guid = parse_written_guid(id->substr(2));
    if (!guid) return Error{"the node has no GUID"};
    current_ = nodes_[std::string(*id)] = {
        {*guid}, is_switch, printable(take_between(rest, '"', '"').value_or(*id).substr(0, 256))};
    return Done{};
  }

  Status take_port(std::string_view rest) {
    const auto port = parse_unsigned(take_between(rest, '[', ']').value_or(""));
    const auto far_id = take_between(rest, '"', '"');
    const auto far_port = parse_unsigned(take_between(rest, '[', ']').value_or(""));
    if (!current_) return Error{"a port comes before any node"};
    if (!port || !far_id || !far_port || *port > 255 || *far_port > 255)
      return Error{"a port's line reads [1] \"NODE\"[1], with ports up to 255"};

    LinkMode mode;
    std::string remarks = lowercase(rest.substr(rest.rfind('"') + 1));
    std::ranges::replace(remarks, '\t', ' ');
    for (const std::string_view word : split(remarks, ' ')) {
      const auto times = word.find('x');
      if (const auto lanes = parse_lanes(word.substr(0, times)); lanes && times != std::string_view::npos)
        mode = {*lanes, parse_speed(word.substr(times + 1)).value_or({})};
    }
    current_->id.port = static_cast<PortNumber>(*port);
    ports_.emplace_back(*current_, *far_id, static_cast<PortNumber>(*far_port), mode);
    return Done{};
  }

  std::map<std::string, CableEnd> nodes_;
  std::vector<std::tuple<CableEnd, std::string, PortNumber, LinkMode>> ports_;
  std::optional<CableEnd> current_;
  std::optional<Guid> next_guid_;
};

}  // namespace

std::string format_topology(const Subnet& subnet) {
  std::string text = "#\n# Topology file, written by rdmawatch\n#\n";
  for (std::uint32_t index = 0; index < subnet.nodes.size(); ++index) {
    const SubnetNode& node = subnet.nodes[index];
    const auto guid = static_cast<std::uint64_t>(node.guid);
    text +=
        fmt::format("\nvendid={:#x}\ndevid={:#x}\nsysimgguid={:#x}\n{}={:#x}{}\n{}\t{} {}\t\t# {}",
                    node.vendor, node.model, static_cast<std::uint64_t>(node.system_guid),
                    words_for(node).guid_key, guid, node.is_switch() ? fmt::format("({:x})", guid) : "",
                    words_for(node).heading, node.ports.size() - 1, file_id(node), file_description(node));
    if (const auto& address = node.ports[0].address)
      text += fmt::format(" enhanced port 0 lid {} lmc {}", to_string(address->lid), address->lmc);
    text += '\n';
    for (std::uint32_t port = 1; port < node.ports.size(); ++port) {
      if (node.ports[port].peer) text += port_line(subnet, {NodeIndex{index}, PortNumber{port}});
    }
  }
  return text;
}

Result<std::vector<Cable>> parse_topology(std::string_view text, const std::string& file_name) {
  TopologyReader reader;
  if (const Status read = read_lines(
          text, file_name, [&](std::string_view line, std::size_t /*number*/) { return reader.take(line); });
      !read)
    return read.error();
  return reader.cables(file_name);
}

}  // namespace rdmawatch::fabric
