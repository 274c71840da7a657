#include "rdmawatch/fabric/key_files.hpp"

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/topology/names.hpp"

namespace rdmawatch::fabric {
namespace {

// The first word, and the rest up to a comment.
std::pair<std::string_view, std::string_view> two_words(std::string_view line) {
  line = trim(line.substr(0, line.find('#')));
  const std::string_view first = line.substr(0, line.find_first_of(" \t"));
  return {first, trim(line.substr(first.size()))};
}

std::optional<PortId> parse_port_id(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto guid = parse_written_guid(text.substr(0, colon));
  const auto port = parse_written_number(text.substr(colon + 1));
  if (!guid || !port || *port > 255) return std::nullopt;
  return PortId{*guid, static_cast<PortNumber>(*port)};
}

}  // namespace

Result<PortKeys> parse_keys(std::string_view text, const std::string& file_name) {
  PortKeys keys;
  bool has_bare_key = false;
  const Status read =
      read_lines(text, file_name, [&](std::string_view line, std::size_t /*number*/) -> Status {
        const auto [first, second] = two_words(line);
        const auto key = parse_written_number(second.empty() ? first : second);
        const auto guid = parse_written_guid(first);
        if (!key || (!second.empty() && !guid))
          return Error{
              "a key is one 64-bit number, decimal or hexadecimal after 0x; a port's GUID may come before "
              "it"};
        if (second.empty() && std::exchange(has_bare_key, true))
          return Error{"the file must hold one key only, or a port's GUID before each"};
        if (second.empty()) {
          keys.of_the_rest = Secret{*key};
        } else if (keys.by_port_guid.try_emplace(*guid, Secret{*key}).first->second != Secret{*key}) {
          return Error{"an earlier line has another key for this port"};
        }
        return Done{};
      });
  if (!read) return read.error();
  if (!has_bare_key && keys.by_port_guid.empty()) return Error{file_name + ": it holds no key"};
  // OpenSM lists every port even where they all have one key, which a new port then gets too.
  const Secret first = has_bare_key ? keys.of_the_rest : keys.by_port_guid.begin()->second;
  if (std::ranges::all_of(keys.by_port_guid, [&](const auto& entry) { return entry.second == first; }))
    return PortKeys{first};
  return keys;
}

Result<std::map<PortId, Guid>> parse_neighbours(std::string_view text, const std::string& file_name) {
  std::map<PortId, Guid> neighbours;
  const Status read =
      read_lines(text, file_name, [&](std::string_view line, std::size_t /*number*/) -> Status {
        const auto [first, second] = two_words(line);
        const auto near = parse_port_id(first);
        const auto far = parse_port_id(second);
        if (!near || !far) return Error{"a line reads 0x0002c90300a1b2c0:1 0x0002c90300a1b2d0:17"};
        neighbours[*near] = far->guid;
        neighbours.try_emplace(*far, near->guid);
        return Done{};
      });
  if (!read) return read.error();
  return neighbours;
}

}  // namespace rdmawatch::fabric
