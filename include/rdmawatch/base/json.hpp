#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <utility>

namespace rdmawatch {

using Json = nlohmann::ordered_json;

// Invalid UTF-8 is replaced, and the text ends in a newline.
std::string to_text(const Json& json);
// A string as it is, a number as JSON writes it, and null as nothing.
std::string text_of(const Json& value);

// Writes a document that is too large to hold, one list item after the other.
class JsonWriter {
 public:
  // Begins `object`, as the document or as the next item, with a last member `list` that is left open.
  void open(Json object, const std::string& list);
  void add(const Json& item);
  // Ends the innermost list, and its object.
  void close();
  // What has been written since the last call.
  std::string take() { return std::exchange(text_, {}); }

 private:
  std::string text_;
  std::string_view separator_;
};

}  // namespace rdmawatch
