// What a port checks before it looks at a request: its address, partition, service level and key.
#pragma once

#include "partitions.hpp"

namespace ports {

class Gate {
 public:
  Gate(Cabling& cabling, Partitions& partitions) : cabling_(cabling), partitions_(partitions) {}

  // Also notes in the request whom it reaches.
  Outcome admit(Request& request);

 private:
  Outcome admit_general(Request& request);

  struct Home {
    End end;
    unsigned lid;
  };
  Cabling& cabling_;
  Partitions& partitions_;
  std::map<std::pair<unsigned, unsigned>, Home> redirects_;  // by the LID and queue pair that were given out
};

Bytes redirection(const Request& request);

}  // namespace ports
