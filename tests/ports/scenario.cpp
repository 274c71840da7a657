#include "scenario.hpp"

#include <sys/stat.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace ports {
namespace {

using nlohmann::json;

struct Loaded {
  json document;
  timespec modified{};
  unsigned generation = 0;
};

Loaded& loaded() {
  static auto& state = *new Loaded;
  return state;
}

const json* member(const json* object, std::string_view key) {
  if (object == nullptr) return nullptr;
  const auto found = object->find(key);
  return found == object->end() || found->is_null() ? nullptr : &*found;
}

}  // namespace

void fail(const std::string& why) {
  std::fprintf(stderr, "real_ports: %s\n", why.c_str());
  std::abort();
}

const json* Settings::find(std::string_view key) const {
  for (const json* layer : layers_) {
    if (const json* value = member(layer, key)) return value;
  }
  return nullptr;
}

std::uint64_t Settings::integer(std::string_view key, std::uint64_t otherwise) const {
  const json* value = find(key);
  if (value == nullptr) return otherwise;
  return value->is_boolean() ? std::uint64_t{value->get<bool>()} : value->get<std::uint64_t>();
}

double Settings::real(std::string_view key, double otherwise) const {
  const json* value = find(key);
  return value != nullptr ? value->get<double>() : otherwise;
}

std::string Settings::text(std::string_view key, std::string_view otherwise) const {
  const json* value = find(key);
  return value != nullptr ? value->get<std::string>() : std::string(otherwise);
}

std::vector<double> Settings::reals(std::string_view key, std::vector<double> otherwise) const {
  const json* value = find(key);
  return value != nullptr ? value->get<std::vector<double>>() : std::move(otherwise);
}

bool Settings::lists(std::string_view key, unsigned value) const {
  const json* list = find(key);
  return list != nullptr && std::find(list->begin(), list->end(), value) != list->end();
}

std::vector<Settings> Settings::objects(std::string_view key) const {
  std::vector<Settings> all;
  if (const json* list = find(key)) {
    for (const json& object : *list) all.emplace_back(Layers{&object});
  }
  return all;
}

void scenario::refresh() {
  static const char* const path = std::getenv("REAL_PORTS");
  struct stat status{};
  if (path == nullptr || stat(path, &status) != 0) fail("REAL_PORTS must name a JSON file");
  Loaded& state = loaded();
  if (status.st_mtim.tv_sec == state.modified.tv_sec && status.st_mtim.tv_nsec == state.modified.tv_nsec)
    return;
  state.document = json::parse(std::ifstream(path));
  state.modified = status.st_mtim;
  ++state.generation;
}

unsigned scenario::generation() {
  return loaded().generation;
}

Settings scenario::whole() {
  return Settings({&loaded().document});
}

Settings scenario::of(std::uint64_t node, unsigned port) {
  const json* document = &loaded().document;
  const json* own = member(member(document, "nodes"), std::to_string(node));
  return Settings({member(member(own, "ports"), std::to_string(port)), own, member(document, "all_nodes")});
}

}  // namespace ports
