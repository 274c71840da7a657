// Topologies as people save them.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/topology/names.hpp"
#include "rdmawatch/fabric/topology/topology_file.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr std::size_t longest_saved_name = 256;

// Colours end in a letter, and window titles in a bell. Line ends stay, so that lines keep their numbers.
std::string without_escape_codes(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t escape = 0; (escape = text.find('\x1b')) != std::string_view::npos;) {
    plain += text.substr(0, escape);
    text.remove_prefix(escape + 1);
    const bool is_title = text.starts_with(']');
    const auto* const end = std::ranges::find_if(text, [&](unsigned char letter) {
      return letter == '\n' || letter == '\r' || letter == '\x1b' ||
             (is_title ? letter == '\a' : std::isalpha(letter) != 0 || letter == '\\');
    });
    const bool ends_code = end != text.end() && *end != '\n' && *end != '\r' && *end != '\x1b';
    text.remove_prefix(static_cast<std::size_t>(end - text.begin()) + (ends_code ? 1 : 0));
  }
  return plain += text;
}

// With `2>&1`, a warning can land inside a line. It is moved to after that line.
std::string with_lines_mended(std::string_view text) {
  std::string mended;
  std::string warnings;
  mended.reserve(text.size());
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    const std::size_t warning = line.find("ibwarn: [");
    if (warning != std::string_view::npos && (warning > 0 || !warnings.empty()) &&
        !line.substr(0, warning).ends_with('\r')) {
      mended += line.substr(0, warning);
      warnings += line.substr(warning);
    } else {
      (mended += line) += line.ends_with('\n') ? std::exchange(warnings, {}) : "";
    }
  }
  return warnings.empty() ? mended : mended + "\n" + warnings;
}

std::vector<std::string_view> words_of(std::string_view line, std::size_t most) {
  std::vector<std::string_view> words;
  for (line = trim(line); !line.empty() && words.size() < most; line = trim(line.substr(words.back().size())))
    words.push_back(line.substr(0, line.find_first_of(" \t")));
  return words;
}

bool starts_with_digit(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) != 0;
}

// Not a prompt such as "[root@ufm ~]#", nor a shell's "[1]+ Done".
bool is_port_line(std::string_view line) {
  if (!line.starts_with('[')) return false;
  if (line.find("\"[") != std::string_view::npos) return true;
  const std::string_view rest =
      trim(line.substr(std::min(line.find_first_not_of("[]0123456789"), line.size())));
  return rest.empty() || rest.starts_with('"') || rest.starts_with('(');
}

Serials serials_in(std::string_view text) {
  constexpr std::string_view mark = "# serial ";
  Serials serials;
  for (std::size_t at = 0; (at = text.find(mark, at)) != std::string_view::npos;) {
    const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
    const std::string_view line = text.substr(at + mark.size(), end - at - mark.size());
    at = end;
    const std::size_t slash = line.find('/');
    const std::size_t space = line.find_first_of(" \t");
    if (slash >= space || space == std::string_view::npos) continue;
    const auto guid = parse_written_guid(line.substr(0, slash));
    const auto port = parse_unsigned(line.substr(slash + 1, space - slash - 1));
    if (guid && port)
      serials[{*guid, static_cast<PortNumber>(*port)}] =
          printable(trim(line.substr(space, longest_saved_name)));
  }
  return serials;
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
  Status take(std::string_view line, std::size_t number) {
    if (is_port_line(line)) return take_port(line);
    const std::string word = lowercase(line.substr(0, line.find_first_of(" \t=")));
    const std::string_view rest = trim(line.substr(word.size()));
    if ((word == "sw" || word == "ca" || word == "rt") && starts_with_digit(rest) &&
        rest.find('\'') <= rest.find('"'))
      return take_listed_port(line);
    if ((word == "switch" || word == "ca" || word == "hca" || word == "rt") &&
        (rest.empty() || starts_with_digit(rest) || rest.starts_with('"')))
      return take_node(rest, word == "switch");
    if ((word == "caguid" || word == "switchguid" || word == "rtguid") && rest.starts_with('='))
      next_guid_ = parse_written_guid(trim(rest.substr(1, rest.find_first_of("(#") - 1)));
    // The last three head the groups of `ibnetdiscover -g`.
    if (rest.starts_with('=') || word == "chassis" || word == "non-chassis" || word == "hostname:")
      return Done{};
    if (++saved_.skipped_in_all <= most_skipped_lines)
      saved_.skipped.push_back({number, printable(line.substr(0, 60))});
    return Done{};
  }

  Result<SavedTopology> finish(const std::string& file_name) && {
    if (nodes_.empty() && unique_.empty())
      return Error{file_name + ": it names no node; is it the output of ibnetdiscover?"};
    for (const auto& [near, far_id, far_port, mode] : ports_) {
      const auto far = nodes_.find(far_id);
      if (far == nodes_.end())
        return Error{
            fmt::format("{}: the node \"{}\" is linked to but never described; is the file cut short?",
                        file_name, far_id)};
      Cable cable{near, far->second, mode, LogicalState::Active};
      cable.b.id.port = far_port;
      add(std::move(cable));
    }
    for (auto& [key, cable] : unique_) saved_.cables.push_back(std::move(cable));
    return std::move(saved_);
  }

 private:
  static constexpr std::size_t most_skipped_lines = 100;

  void add(Cable cable) {
    if (!cable.a.on_switch) std::swap(cable.a, cable.b);
    unique_.try_emplace(cable.key(), cable);
  }

  // SW 2 17 0x0002c90300a1b2c0 4x HDR - CA 13 1 0x0002c90300a1b2d1 ( 'leaf' - 'host' )
  Status take_listed_port(std::string_view line) {
    const auto words = words_of(line.substr(0, line.find('\'')), 12);
    const auto end_at = [&](std::size_t first) -> std::optional<CableEnd> {
      if (words.size() < first + 4) return std::nullopt;
      const auto port = parse_unsigned(words[first + 2]);
      const auto guid = parse_written_guid(words[first + 3]);
      if (!port || *port > 255 || !guid) return std::nullopt;
      const bool on_switch = lowercase(words[first]) == "sw";
      return CableEnd{
          .id = {*guid, static_cast<PortNumber>(*port)}, .on_switch = on_switch, .by_port_guid = !on_switch};
    };
    auto near = end_at(0);
    auto far = end_at(7);
    const std::size_t first_quote = line.find('\'');
    // A port without a cable has only its own half.
    if (near && words.size() == 6 && first_quote != std::string_view::npos) return Done{};
    const std::size_t middle = line.find("' - '", first_quote);
    const std::size_t last_quote = line.rfind('\'');
    if (!near || !far || middle == std::string_view::npos || middle == first_quote || last_quote < middle + 5)
      return Error{
          "a line of ibnetdiscover -p reads SW LID PORT GUID 4x HDR - CA LID PORT GUID ( 'name' - 'name' )"};
    near->name =
        printable(line.substr(first_quote + 1, std::min(middle - first_quote - 1, longest_saved_name)));
    far->name = printable(line.substr(middle + 5, std::min(last_quote - middle - 5, longest_saved_name)));
    add({*near,
         *far,
         {parse_lanes(words[4]).value_or({}), parse_speed(words[5]).value_or({})},
         LogicalState::Active});
    return Done{};
  }

  Status take_node(std::string_view rest, bool is_switch) {
    const auto id = take_between(rest, '"', '"');
    if (!id) return Error{"the node's quoted name is missing"};
    std::optional<Guid> guid = std::exchange(next_guid_, std::nullopt);
    if (!guid && id->size() == 18 && (*id)[1] == '-') guid = parse_written_guid(id->substr(2));
    if (!guid) return Error{"the node has no GUID"};
    current_ = nodes_[std::string(*id)] = {
        {*guid},
        is_switch,
        printable(take_between(rest, '"', '"').value_or(*id).substr(0, longest_saved_name))};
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

  SavedTopology saved_;
  std::map<std::pair<PortId, PortId>, Cable> unique_;
  std::map<std::string, CableEnd> nodes_;
  std::vector<std::tuple<CableEnd, std::string, PortNumber, LinkMode>> ports_;
  std::optional<CableEnd> current_;
  std::optional<Guid> next_guid_;
};

}  // namespace

Result<SavedTopology> parse_topology(std::string_view text, const std::string& file_name) {
  const std::string plain = with_lines_mended(without_escape_codes(text));
  TopologyReader reader;
  if (const Status read = read_lines(plain, file_name, std::bind_front(&TopologyReader::take, &reader));
      !read)
    return read.error();
  auto saved = std::move(reader).finish(file_name);
  if (!saved) return saved;
  const Serials serials = serials_in(plain);
  for (Cable& cable : saved->cables) {
    for (CableEnd* end : {&cable.a, &cable.b}) {
      if (const auto serial = serials.find(end->id); serial != serials.end()) end->serial = serial->second;
    }
  }
  return saved;
}

void name_adapters_by_node(std::vector<Cable>& cables, const Subnet& subnet) {
  std::map<PortId, Guid> nodes;
  for (const End end : subnet.addressed)
    nodes[{subnet.address_of(end).guid, end.port}] = subnet[end.node].guid;
  for (Cable& cable : cables) {
    for (CableEnd* end : {&cable.a, &cable.b}) {
      const auto node = nodes.find(end->id);
      if (end->by_port_guid && node != nodes.end()) end->id.guid = node->second;
    }
  }
}

}  // namespace rdmawatch::fabric
