#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace rdmawatch {

using Json = nlohmann::ordered_json;

// Invalid UTF-8 is replaced, and the text ends in a newline.
std::string to_text(const Json& json);
// A string as it is, a number as JSON writes it, and null as nothing.
std::string text_of(const Json& value);

}  // namespace rdmawatch
