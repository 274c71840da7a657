#include "field.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

namespace {

// YAML::Load ignores what follows the first document, and YAML::LoadAll loops on some malformed texts.
std::optional<int> second_document(const std::string& text, const YAML::Node& root) {
  const auto lines = split(text, '\n');
  std::optional<int> separator;
  for (int line = std::max(root.Mark().line, 0) + 1; line < std::ssize(lines); ++line) {
    const std::string_view content = trim(lines[line]);
    if (lines[line].starts_with("---") || lines[line].starts_with("...")) {
      separator = line;
    } else if (separator && !content.empty() && !content.starts_with('#')) {
      return separator;
    }
  }
  return std::nullopt;
}

}  // namespace

Field::Field(const YAML::Node& node, std::string path, int line, Document& document)
    : node_(std::make_shared<YAML::Node>(node)), path_(std::move(path)), line_(line), document_(&document) {
  if (document.budget == 0)
    fail(fmt::format("the file holds more than {} values once its aliases are expanded", most_values));
  --document.budget;
}

Result<std::vector<std::string>> Field::parse(const std::string& text, const std::string& file_name,
                                              const std::function<void(const Field&)>& read) {
  // It looks like a space, and comes with text copied from a web page.
  constexpr const char* odd_space_hint =
      " (the file holds a non-breaking space, which YAML does not take for a space)";
  const auto at = [&](int line, std::string_view cause) {
    return Error{printable(fmt::format("{}:{}: {}", file_name, line + 1, cause))};
  };
  // The parser takes no bare CR for the end of a line, so one comment would swallow the whole file.
  if (text.find('\r') != std::string::npos && text.find('\n') >= text.size() - 1 &&
      text.find('\r') + 2 < text.size()) {
    std::string mended = text;
    std::ranges::replace(mended, '\r', '\n');
    return parse(mended, file_name, read);
  }
  try {
    const YAML::Node root = YAML::Load(text);
    if (const auto line = second_document(text, root))
      return at(*line, "a second YAML document begins here; write only one");
    Document document{file_name};
    read(Field(root, "", std::max(root.Mark().line, 0), document));
    return std::move(document.warnings);
  } catch (const YAML::DeepRecursion& failure) {
    return at(failure.mark.line, "nested too deeply");
  } catch (const YAML::Exception& failure) {
    const auto lines = split(text, '\n');
    const int line = std::clamp(failure.mark.line, 0, std::max(static_cast<int>(lines.size()) - 1, 0));
    std::string cause = "not valid YAML: " + failure.msg;
    if (!lines.empty() &&
        lines[line].substr(0, lines[line].find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
      cause += " (indent with spaces, not tabs)";
    } else if (text.find("\u00a0") != std::string::npos) {
      cause += odd_space_hint;
    } else if (!lines.empty() && lines[line].starts_with("```")) {
      cause += " (remove the Markdown fence)";
    } else if (!lines.empty() && lines[line].find('*') != std::string_view::npos) {
      cause += " (put a pattern that starts with * in quotes)";
    }
    return at(line, cause);
  } catch (const Invalid& failure) {
    return Error{std::string(failure.what()) +
                 (text.find("\u00a0") != std::string::npos ? odd_space_hint : "")};
  }
}

std::string Field::locate(const std::string& cause) const {
  return printable(
      fmt::format("{}:{}: {}{}{}", document_->file_name, line_ + 1, path_, path_.empty() ? "" : ": ", cause));
}

void Field::fail(const std::string& cause) const {
  throw Invalid(locate(cause));
}

void Field::warn(const std::string& cause) const {
  constexpr std::size_t most_warnings = 50;
  auto& warnings = document_->warnings;
  if (warnings.size() < most_warnings) warnings.push_back(locate(cause));
  if (warnings.size() == most_warnings) warnings.push_back(locate("further warnings are left out"));
}

bool Field::is_map() const {
  return node_->IsMap();
}

bool Field::is_null() const {
  return node_->IsNull();
}

void Field::read_entries(const std::function<void(const Field&, const Field&)>& read) const {
  if (is_null()) return;
  if (!is_map()) fail("expected keys and values, as in 'key: value' with a space after the colon");
  std::set<std::string> seen;
  for (const auto& entry : *node_) {
    const int line = entry.first.Mark().line;
    const Field key(entry.first, path_, line, *document_);
    const std::string name = key.text();
    if (!seen.insert(name).second) key.fail(fmt::format("'{}' is set twice", name));
    read(key, Field(entry.second, path_.empty() ? name : path_ + "." + name, line, *document_));
  }
}

void Field::read_keys(const std::vector<Key>& keys) const {
  read_entries([&](const Field& key, const Field& value) {
    const std::string name = key.text();
    const auto known = std::ranges::find(keys, name, &Key::name);
    if (known != keys.end()) return known->read(value);
    std::vector<std::string_view> names;
    std::ranges::transform(keys, std::back_inserter(names), &Key::name);
    key.fail(fmt::format("unknown key '{}'; the nearest valid key is '{}'", name.substr(0, 80),
                         nearest(name, names)));
  });
}

std::vector<Field> Field::items() const {
  if (is_null()) return {};
  if (!node_->IsSequence()) return {*this};
  if (node_->size() > longest_list) fail(fmt::format("more than {} entries", longest_list));
  std::vector<Field> fields;
  for (const auto& item : *node_) {
    fields.push_back({item, fmt::format("{}[{}]", path_, fields.size()),
                      item.IsNull() ? line_ : item.Mark().line, *document_});
  }
  return fields;
}

std::string Field::text() const {
  if (!node_->IsNull() && !node_->IsScalar()) fail("expected a single value, not a list or a map");
  if (node_->IsNull() || trim(node_->Scalar()).empty()) fail("the value is missing");
  if (node_->Scalar().size() > longest_text) fail(fmt::format("longer than {} bytes", longest_text));
  return std::string(trim(node_->Scalar()));
}

bool Field::boolean() const {
  bool value = false;
  if (!YAML::convert<bool>::decode(YAML::Node(text()), value))
    fail(fmt::format("'{}' is neither true nor false", text()));
  return value;
}

double Field::number() const {
  const std::string written = text();
  std::string_view rest = written;
  const auto value = take_number(rest);
  rest = trim(rest);
  if (!value || *value < 0 || (!rest.empty() && rest != "%")) {
    fail(fmt::format("'{}' is not a number from 0 up; write it as 1000, 0.05, 5% or 1e-14", written));
  }
  return rest.empty() ? *value : *value / 100;
}

unsigned Field::count(unsigned least, unsigned most) const {
  const auto value = parse_unsigned(text());
  if (!value || *value < least || *value > most)
    fail("it must be a whole number between " + std::to_string(least) + " and " + std::to_string(most));
  return static_cast<unsigned>(*value);
}

Duration Field::duration(Duration shortest, Duration longest) const {
  const Duration value = require(parse_duration(text()));
  if (value < shortest || value > longest) {
    fail(fmt::format("'{}' is not between {} and {}", text(), format_duration(shortest),
                     format_duration(longest)));
  }
  return value;
}

std::size_t Field::choice(const std::vector<std::string_view>& choices) const {
  const auto found = std::ranges::find(choices, lowercase(text()), lowercase);
  if (found == choices.end()) fail(fmt::format("'{}' is not one of: {}", text(), fmt::join(choices, ", ")));
  return found - choices.begin();
}

}  // namespace rdmawatch
