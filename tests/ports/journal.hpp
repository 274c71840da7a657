// The record of every request, which all of a test's processes append to.
#pragma once

#include "harm.hpp"
#include "request.hpp"

namespace ports {

// The requests that the program has open, this one included.
struct Load {
  unsigned smps = 0, of_class_at_node = 0;
};

void record(const Request& request, Outcome outcome, Load load);

}  // namespace ports
