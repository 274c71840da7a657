#include "support/golden.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/base/version.hpp"
#include "rdmawatch/outputs/json.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace rdmawatch::test {
namespace {

bool holds_object(const Json& json) {
  return json.is_structured() &&
         std::ranges::any_of(json, [](const Json& part) { return part.is_object() || holds_object(part); });
}

void flatten(const std::string& path, const Json& json, Lines& lines) {
  if (!holds_object(json)) return lines.push_back(path + " " + json.dump());
  for (const auto& [key, part] : json.items()) flatten(fmt::format("{}/{}", path, key), part, lines);
}

std::string_view start_of(std::string_view line) {
  return line.substr(0, line.starts_with('/') ? line.find(' ') : line.rfind(' '));
}

std::string without_version(std::string line) {
  for (const std::string& mention :
       {fmt::format("version=\"{}", version()), fmt::format("rdmawatch {}", version())}) {
    if (const auto place = line.find(mention); place != std::string::npos)
      line.replace(place + mention.size() - version().size(), version().size(), "VERSION");
  }
  return line;
}

}  // namespace

Lines metric_lines(const std::string& exposition) {
  Lines lines;
  for (const std::string_view line : split(trim(exposition), '\n')) {
    std::string_view value = line.substr(line.rfind(' ') + 1);
    lines.push_back(line.starts_with('#') ? std::string(line)
                                          : fmt::format("{} {}", start_of(line), take_number(value).value()));
  }
  std::ranges::sort(lines);
  return lines;
}

Lines json_lines(const std::string& title, const std::string& json) {
  Lines lines;
  flatten("/" + title, Json::parse(json), lines);
  return lines;
}

Lines changes_from(const Lines& usual, const Lines& lines) {
  const std::set<std::string_view> known(usual.begin(), usual.end());
  std::set<std::string_view> starts;
  Lines changes;
  for (const std::string& line : lines) {
    starts.insert(start_of(line));
    if (!known.contains(line)) changes.push_back("+ " + line);
  }
  for (const std::string& line : usual) {
    if (!starts.contains(start_of(line))) changes.push_back(fmt::format("- {}", start_of(line)));
  }
  return changes;
}

void check_file(const std::string& path, const std::string& expected) {
  if (std::getenv("RDMAWATCH_UPDATE") != nullptr) REQUIRE(write_file(source_path(path), expected));
  const std::string content = content_of(source_path(path));
  const auto in_file = split(content, '\n');
  const auto made = split(expected, '\n');
  const auto [old_line, new_line] = std::ranges::mismatch(in_file, made);
  INFO(path << ":" << old_line - in_file.begin() + 1
            << "; if the change is meant, run again with RDMAWATCH_UPDATE=1");
  CHECK(std::string(old_line == in_file.end() ? "(the end)" : *old_line) ==
        std::string(new_line == made.end() ? "(the end)" : *new_line));
}

void check_golden(const std::string& name, const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += without_version(line) + "\n";
  check_file("tests/golden/" + name + ".txt", text);
}

}  // namespace rdmawatch::test
