#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "rdmawatch/base/result.hpp"

namespace rdmawatch {

// Spaces out reads that keep failing: on restricted functions each one is a firmware command and a
// line in the kernel log. After three failures in a row, 1, 3, 7 and at most 63 turns are skipped.
class Backoff {
 public:
  // Calls `read`, or repeats its last error while `what` is being skipped.
  template <typename Read>
  auto attempt(const std::string& what, Read read) -> decltype(read()) {
    const auto known = failing_.find(what);
    if (known != failing_.end() && known->second.turns_to_skip > 0) {
      --known->second.turns_to_skip;
      return known->second.error;
    }
    auto result = read();
    if (result) {
      if (known != failing_.end()) failing_.erase(known);
      return result;
    }
    Failing& failing = failing_[what];
    failing.error = result.error();
    failing.in_a_row = std::min(failing.in_a_row + 1, 8U);
    failing.turns_to_skip = failing.in_a_row < 3 ? 0 : (1U << (failing.in_a_row - 2)) - 1;
    return result;
  }

 private:
  struct Failing {
    Error error;
    unsigned in_a_row = 0;
    unsigned turns_to_skip = 0;
  };

  std::map<std::string, Failing> failing_;
};

}  // namespace rdmawatch
