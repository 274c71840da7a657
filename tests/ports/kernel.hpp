// What ib_umad does for a program: agents, timeouts, retries, and a queue of answers for each open port.
#pragma once

#include <infiniband/umad.h>

#include <deque>

#include "subnet.hpp"

namespace ports {

// Failures are negative error numbers.
class Kernel {
 public:
  int open(const std::string& device);
  void close(int descriptor);
  int add_agent(int descriptor, unsigned management_class);
  int send(int descriptor, int agent, const ib_user_mad& packet, View mad, int timeout_ms, int retries);
  int receive(int descriptor, ib_user_mad& packet, int& length);
  bool readable(int descriptor) const { return !ports_.at(descriptor).inbox.empty(); }

  // Does whatever is due, and returns the time at which there will be more.
  double advance();
  Subnet& subnet() { return subnet_; }

 private:
  struct Exchange;
  using Timers = std::multimap<double, std::shared_ptr<Exchange>>;

  struct Exchange : Request {
    int descriptor = 0, agent = 0, retries = 0;
    ib_mad_addr_t address{};
    double timeout = 0;
    unsigned ticket = 0;
    bool counted = false, in_vl15 = false;
    std::optional<Bytes> answer;
    std::optional<Timers::iterator> timer;
  };

  struct Port {
    std::string device;
    std::vector<unsigned> agents;
    std::deque<std::shared_ptr<Exchange>> inbox;
  };

  void attempt(const std::shared_ptr<Exchange>& exchange);
  void schedule(const std::shared_ptr<Exchange>& exchange, double time);
  void count(Exchange& exchange, bool open);
  void occupy_vl15(Exchange& exchange, bool occupies);

  Subnet subnet_;
  std::map<int, Port> ports_;
  Timers timers_;
  // A request is open until the program has taken its answer or its timeout.
  unsigned open_smps_ = 0, in_vl15_ = 0;
  std::map<std::pair<const Node*, unsigned>, unsigned> open_by_node_and_class_;
};

}  // namespace ports
