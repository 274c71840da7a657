#include "keys.hpp"

#include <algorithm>

#include "rdmawatch/base/listen_address.hpp"

namespace rdmawatch {

Json print_keys(const Keys& keys) {
  Json json = Json::object();
  for (const Field::Key& key : keys) {
    if (Json value = key.print(); !value.is_null()) json[std::string(key.name)] = std::move(value);
  }
  return json;
}

Field::Key section(std::string_view name, const Keys& keys, const std::function<void(const Field&)>& check) {
  const auto read = [keys, check](const Field& field) {
    field.read_keys(keys);
    if (check) check(field);
  };
  return {name, read, [keys] { return print_keys(keys); }};
}

Field::Key LaterReads::defer(Field::Key key) {
  key.read = [this, read = key.read](const Field& field) {
    reads_.emplace_back([read, field] { read(field); });
  };
  return key;
}

void LaterReads::run() {
  for (const auto& read : std::exchange(reads_, {})) read();
}

Codec<std::string> codec::text() {
  return {&Field::text};
}

Codec<bool> codec::boolean() {
  return {&Field::boolean};
}

Codec<double> codec::number() {
  return {&Field::number, [](double value) {
            const auto whole = static_cast<std::uint64_t>(std::min(value, 1e15));
            return static_cast<double>(whole) == value ? Json(whole) : Json(value);
          }};
}

Codec<Duration> codec::duration(Duration shortest, Duration longest) {
  return {[=](const Field& field) { return field.duration(shortest, longest); }, format_duration};
}

Codec<std::string> codec::listen_address() {
  return {[](const Field& field) {
    field.require(parse_listen_address(field.text()));
    return field.text();
  }};
}

Codec<Selector> codec::selector() {
  const auto as_map = record<Selector>([](Selector& it) -> Keys {
    return {key("name", it.name, text()),
            key("pci", it.pci, text()),
            key("port", it.port, count<PortNumber>()),
            key("link_layer", it.link_layer, choice<LinkLayer>({"Unknown", "InfiniBand", "Ethernet"})),
            key("netdev", it.netdev, text()),
            key("board_id", it.board_id, text()),
            key("hca_type", it.hca_type, text()),
            key("role", it.role, choice<Role>({role_names.begin(), role_names.end()}))};
  });
  return {[as_map](const Field& field) {
            return field.is_map() ? as_map.read(field) : field.require(parse_selector(field.text()));
          },
          as_map.print};
}

}  // namespace rdmawatch
