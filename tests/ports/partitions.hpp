// P_Key tables: the test's, or else those that the subnet manager gave ibsim.
#pragma once

#include "p_keys.hpp"
#include "request.hpp"

namespace ports {

std::optional<PKeys> planted_p_keys(End end);

class Partitions {
 public:
  Partitions(Simulator& simulator, End own) : simulator_(simulator), own_(own) {}

  PKeys own_table();
  // Also notes in the request which key it carries.
  bool admits(Request& request);
  void learn(End end, View first_block);

 private:
  std::optional<PKeys> table(End end, unsigned lid);
  bool matches(Request& request);

  Simulator& simulator_;
  End own_;
  std::map<End, PKeys> known_;
};

}  // namespace ports
