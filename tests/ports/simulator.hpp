// The one port that is really open, on ibsim. The program's requests and this library's own share it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <unordered_map>

#include "wire.hpp"

namespace ports {

constexpr const char* simulated_device = "ibsim0";

class Simulator {
 public:
  // Gets nothing if ibsim could not deliver the request.
  using Handler = std::function<void(std::optional<Bytes>)>;

  Simulator();
  // Returns a ticket for `forget`.
  unsigned ask(unsigned lid, View mad, Handler handler);
  void forget(unsigned ticket) { waiting_.erase(ticket); }
  // The attribute of a successful answer. Not for use within a handler.
  std::optional<Bytes> ask_now(unsigned lid, View mad);
  // Runs the handlers of the answers that have come.
  void collect();
  // Until an answer has come, at most. Needs no lock.
  void wait(double seconds) const;
  bool idle() const { return waiting_.empty(); }

 private:
  int agent_for(unsigned management_class);

  int descriptor_;
  unsigned last_ticket_ = 0;
  std::map<unsigned, int> agents_;
  std::unordered_map<unsigned, Handler> waiting_;
};

// The attribute, if the answer is a success.
std::optional<Bytes> attribute_of(const std::optional<Bytes>& answer);

}  // namespace ports
