#pragma once

#include <map>
#include <random>
#include <string>

#include "rdmawatch/simulation/faults.hpp"

// Episodes in the life of the simulated machines: things that happen to a healthy node, and one fault among
// them.
namespace rdmawatch::test {

struct Machine {
  std::string name;
  machines::Builder build;
  std::vector<std::string> rails;  // the ports that a fault may hit
  std::string front_end{};         // a device that carries only TCP
};

// An episode while it is being written.
class Episode {
 public:
  Episode(const Machine& played_on, std::uint32_t seed);

  double between(double least, double most) { return std::uniform_real_distribution(least, most)(random_); }
  Duration between(Duration least, Duration most);
  bool chance(double share) { return between(0, 1) < share; }
  template <typename T>
  const T& one_of(const std::vector<T>& items) {
    return items.at(random_() % items.size());
  }
  // Moves the episode's end on by `wait`, and makes the change there.
  void then(Duration wait, script::Change change);

  const Machine& machine;
  SimulatedNode healthy;  // as it is at the start
  Scenario scenario;
  std::map<Duration, std::string> happened{{0s, "start"}};

 private:
  std::mt19937 random_;
};

struct Happening {
  std::string name;
  bool (*fits)(Episode&);
  void (*write)(Episode&);
  bool keeps_faults = false;  // it mends and hides none, so it may follow one
};

struct PlantedFault {
  std::string name;
  bool (*fits)(SimulatedNode&, const std::string& port);
  std::function<void(Episode&, const std::string& port)> write;
  std::string rule;
  std::string severity;
  std::string cause;
  Duration within;
  bool shows_on_sight = false;  // even if it came before the daemon's first start
};

const std::vector<Happening>& happenings();
const std::vector<PlantedFault>& planted_faults();

}  // namespace rdmawatch::test
