#include "rdmawatch/base/json.hpp"

namespace rdmawatch {

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string text_of(const Json& value) {
  if (value.is_null()) return {};
  return value.is_string() ? value.get<std::string>() : value.dump();
}

void JsonWriter::open(Json object, const std::string& list) {
  object[list] = Json::array();
  add(object);
  text_.resize(text_.size() - std::string_view("]}").size());
  separator_ = "\n";
}

void JsonWriter::add(const Json& item) {
  text_.append(std::exchange(separator_, ",\n"))
      .append(item.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void JsonWriter::close() {
  text_ += "\n]}";
  separator_ = ",\n";
}

}  // namespace rdmawatch
