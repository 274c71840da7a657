#pragma once

#include <string>

#include "rdmawatch/model/hardware_health.hpp"

namespace rdmawatch {

// Readings that are past the limits that the hardware itself states.

struct Breach {
  double level = 0;  // 1: past a warning limit; 2: past an alarm limit
  double limit = 0;
  bool high = false;
};

Breach breach_of(double value, const Limits& limits);
// `scale` turns the value into `unit`.
std::string describe(const std::string& what, double value, const Breach& breach, double scale,
                     const char* unit);

struct ModuleBreach {
  double level = 0;
  std::string message;
};

ModuleBreach worst_breach(const Module& module, bool linked);
// "Module: vendor part, serial 123."
std::string identify(const Module& module);

}  // namespace rdmawatch
