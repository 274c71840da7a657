// The test's rules for delay, silence and refusal.
#pragma once

#include "request.hpp"

namespace ports {

struct Treatment {
  bool silent = false;
  unsigned status = 0;
  double not_before = 0;
};

class Faults {
 public:
  Treatment treat(const Request& request);

 private:
  struct Progress {
    std::uint64_t requests = 0;
    double started = 0;
    std::map<const Node*, double> busy_until;
  };
  std::map<std::uint64_t, Progress> progress_;  // by a rule's id, so that it outlasts a reload
};

}  // namespace ports
