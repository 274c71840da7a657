#pragma once

#include "field.hpp"
#include "rdmawatch/config/config.hpp"

namespace rdmawatch {

// A key is declared once, with the setting that it stands for, and is both read and printed from that.
using Keys = std::vector<Field::Key>;

// How values of one type are written.
template <typename T>
struct Codec {
  std::function<T(const Field&)> read;
  std::function<Json(const T&)> print = [](const T& value) { return Json(value); };
};

template <typename T>
Field::Key key(std::string_view name, T& setting, const Codec<T>& codec) {
  return {name, [&setting, codec](const Field& field) { setting = codec.read(field); },
          [&setting, codec] { return codec.print(setting); }};
}

// Printed only if it is set.
template <typename T>
Field::Key key(std::string_view name, std::optional<T>& setting, const Codec<T>& codec) {
  return {name, [&setting, codec](const Field& field) { setting.emplace(codec.read(field)); },
          [&setting, codec] { return setting ? codec.print(*setting) : Json(); }};
}

Json print_keys(const Keys& keys);
// `check` looks at the keys together, once they are read.
Field::Key section(std::string_view name, const Keys& keys,
                   const std::function<void(const Field&)>& check = {});

// For keys whose meaning depends on others, wherever those stand in the file.
class LaterReads {
 public:
  Field::Key defer(Field::Key key);
  void run();

 private:
  std::vector<std::function<void()>> reads_;
};

namespace codec {

Codec<std::string> text();
Codec<bool> boolean();
Codec<double> number();
Codec<Duration> duration(Duration shortest, Duration longest);
Codec<std::string> listen_address();
Codec<Selector> selector();

template <typename T = unsigned>
Codec<T> count(unsigned least = 0, unsigned most = INT32_MAX) {
  return {[=](const Field& field) { return static_cast<T>(field.count(least, most)); }};
}

// An enum whose values are numbered as `names` are.
template <typename T>
Codec<T> choice(const std::vector<std::string_view>& names) {
  return {[names](const Field& field) { return static_cast<T>(field.choice(names)); },
          [names](const T& value) { return Json(names.at(static_cast<std::size_t>(value))); }};
}

// A type with a parser and a to_string of its own.
template <typename T>
Codec<T> parsed(Result<T> (*parse)(std::string_view)) {
  return {[parse](const Field& field) { return field.require(parse(field.text())); },
          [](const T& value) { return Json(to_string(value)); }};
}

template <typename T>
Codec<std::vector<T>> list(const Codec<T>& item, std::size_t longest = Field::longest_list) {
  const auto read = [=](const Field& field) {
    std::vector<T> values;
    for (const Field& entry : field.items()) values.push_back(item.read(entry));
    if (values.size() > longest) field.fail("there may be at most " + std::to_string(longest));
    return values;
  };
  const auto print = [item](const std::vector<T>& values) {
    Json json = Json::array();
    for (const T& value : values) json.push_back(item.print(value));
    return json;
  };
  return {read, print};
}

// A struct with keys of its own. `check` sees it once they have all been read.
template <typename T>
Codec<T> record(const std::function<Keys(T&)>& keys_of,
                const std::function<void(const Field&, const T&)>& check = {}) {
  const auto read = [=](const Field& field) {
    T value{};
    field.read_keys(keys_of(value));
    if (check) check(field, value);
    return value;
  };
  return {read, [keys_of](T value) { return print_keys(keys_of(value)); }};
}

}  // namespace codec

// Every key of the file. Those that name rules are left to `later`.
Keys config_keys(Config& config, LaterReads& later);
Codec<Expectation> expectation_codec();
Keys rule_keys(HealthSettings& health, LaterReads& later);

}  // namespace rdmawatch
