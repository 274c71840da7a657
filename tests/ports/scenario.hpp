// What the test has asked for: the JSON file named by REAL_PORTS, which tests/lab/real_ports.py writes.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ports {

// Up to three JSON objects, of which the first that has a key wins. Not to be kept across a reload.
class Settings {
 public:
  using Layers = std::array<const nlohmann::json*, 3>;
  explicit Settings(Layers layers = {}) : layers_(layers) {}

  bool has(std::string_view key) const { return find(key) != nullptr; }
  std::uint64_t integer(std::string_view key, std::uint64_t otherwise = 0) const;
  double real(std::string_view key, double otherwise = 0) const;
  std::string text(std::string_view key, std::string_view otherwise = "") const;
  std::vector<double> reals(std::string_view key, std::vector<double> otherwise = {}) const;
  bool lists(std::string_view key, unsigned value) const;
  std::vector<Settings> objects(std::string_view key) const;

 private:
  const nlohmann::json* find(std::string_view key) const;
  Layers layers_;
};

namespace scenario {

// Reads the file again if it has changed.
void refresh();
// Goes up with each reading.
unsigned generation();
Settings whole();
// The port's own settings, then its node's, then those of all nodes. A switch's own port is 0.
Settings of(std::uint64_t node, unsigned port);

}  // namespace scenario

[[noreturn]] void fail(const std::string& why);

}  // namespace ports
