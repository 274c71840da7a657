#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "rdmawatch/base/json.hpp"
#include "rdmawatch/base/time.hpp"

namespace YAML {
class Node;
}

namespace rdmawatch {

// One value in a YAML file. What is wrong with it is thrown as Field::Invalid, and caught by parse().
class Field {
 public:
  struct Invalid : std::runtime_error {
    using std::runtime_error::runtime_error;
  };
  struct Key {
    std::string_view name;
    std::function<void(const Field&)> read;
    std::function<Json()> print{};  // null leaves the key out
  };

  static constexpr std::size_t longest_list = 1000;
  static constexpr std::size_t longest_text = 4096;
  static constexpr std::size_t most_values = 100'000;

  // Hands the document's root to `read`, and returns its warnings. Those and errors read "FILE:LINE: path:
  // cause".
  static Result<std::vector<std::string>> parse(const std::string& text, const std::string& file_name,
                                                const std::function<void(const Field&)>& read);

  [[noreturn]] void fail(const std::string& cause) const;
  // For a value that is accepted, but does not do what it seems to.
  void warn(const std::string& cause) const;
  template <typename T>
  T require(Result<T> result) const {
    if (!result) fail(result.error().message);
    return std::move(*result);
  }

  bool is_map() const;
  bool is_null() const;
  // Reads a map, refusing unknown and repeated keys. An empty value counts as an empty map.
  void read_keys(const std::vector<Key>& keys) const;
  // Reads a map whose keys are the user's own.
  void read_entries(const std::function<void(const Field& key, const Field& value)>& read) const;
  // A single value counts as a list of one.
  std::vector<Field> items() const;

  std::string text() const;
  bool boolean() const;
  // "0.05", "5%" or "1e-14"; never negative.
  double number() const;

  unsigned count(unsigned least, unsigned most) const;
  Duration duration(Duration shortest, Duration longest) const;
  // The index of the value among `choices`, whatever its case.
  std::size_t choice(const std::vector<std::string_view>& choices) const;

 private:
  struct Document {
    std::string file_name;
    std::size_t budget = most_values;  // values left to read; aliases let a small file hold very many
    std::vector<std::string> warnings{};
  };

  Field(const YAML::Node& node, std::string path, int line, Document& document);
  std::string locate(const std::string& cause) const;

  std::shared_ptr<const YAML::Node> node_;
  std::string path_;
  int line_;
  Document* document_;
};

}  // namespace rdmawatch
