#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <utility>
#include <vector>

namespace rdmawatch {

using Json = nlohmann::ordered_json;

// Invalid UTF-8 is replaced, and the text ends in a newline.
std::string to_text(const Json& json);
// A string as it is, a number as JSON writes it, and null as nothing.
std::string text_of(const Json& value);

// Writes a document that is too large to hold, one list item after the other.
class JsonWriter {
 public:
  // As to_text() does, or each item on one line.
  enum class Layout { Indented, Lines };
  explicit JsonWriter(Layout layout = Layout::Indented) : layout_(layout) {}

  // Begins `object`, as the document or as the next item, and stops inside its member `list`.
  void open(Json object, const std::string& list);
  void add(const Json& item);
  // Ends the innermost list, and its object.
  void close();
  bool finished() const { return endings_.empty(); }
  // What has been written since the last call.
  std::string take() { return std::exchange(text_, {}); }

 private:
  std::string new_line(std::size_t outdent = 0) const;

  Layout layout_;
  std::string text_;
  std::vector<std::string> endings_;  // of the objects that are open
  bool has_items_ = false;
};

}  // namespace rdmawatch
