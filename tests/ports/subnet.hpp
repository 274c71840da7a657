// Everything beyond the host's kernel: decides what becomes of a request, and gets its answer.
#pragma once

#include <memory>

#include "devices.hpp"
#include "faults.hpp"
#include "gate.hpp"

namespace ports {

struct Fate {
  Outcome outcome = Outcome::Passed;
  unsigned status = 0;
  double not_before = 0;
};

class Subnet {
 public:
  struct Listener {
    Simulator::Handler answered;
    std::function<void()> transfer_began;
  };

  Fate judge(Request& request, bool vl15_full);
  // For a request that was not dropped. Returns the simulator's ticket.
  unsigned deliver(const std::shared_ptr<const Request>& request, const Fate& fate, Listener listener);
  void publish_devices() { devices_.publish(partitions_.own_table()); }
  Simulator& simulator() { return simulator_; }

 private:
  unsigned answer_here(const std::shared_ptr<const Request>& request, const Fate& fate,
                       Simulator::Handler done);
  void learn(const Request& request, const std::optional<Bytes>& answer);

  Simulator simulator_;
  Cabling cabling_{simulator_};
  Partitions partitions_{simulator_, cabling_.own()};
  Gate gate_{cabling_, partitions_};
  Faults faults_;
  Devices devices_;
};

}  // namespace ports
