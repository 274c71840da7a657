#include "rdmawatch/base/json.hpp"

namespace rdmawatch {

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string text_of(const Json& value) {
  if (value.is_null()) return {};
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string JsonWriter::new_line(std::size_t outdent) const {
  return "\n" + std::string(layout_ == Layout::Indented ? 4 * endings_.size() - outdent : 0, ' ');
}

void JsonWriter::open(Json object, const std::string& list) {
  object[list] = Json::array();
  const std::size_t start = text_.size();
  add(object);
  const std::size_t inside = text_.find('[', text_.find(Json(list).dump() + ":", start)) + 1;
  endings_.push_back(text_.substr(inside));
  text_.resize(inside);
  has_items_ = false;
}

void JsonWriter::add(const Json& item) {
  const std::string line_start = new_line();
  if (!finished()) text_.append(std::exchange(has_items_, true) ? "," : "").append(line_start);
  for (const char letter :
       item.dump(layout_ == Layout::Indented ? 2 : -1, ' ', false, Json::error_handler_t::replace))
    letter == '\n' ? text_ += line_start : text_ += letter;
}

void JsonWriter::close() {
  if (std::exchange(has_items_, true)) text_ += new_line(2);
  text_ += endings_.back();
  endings_.pop_back();
  if (finished()) text_ += '\n';
}

}  // namespace rdmawatch
