#pragma once

#include <map>
#include <unordered_map>

#include "rdmawatch/fabric/topology/subnet.hpp"

namespace rdmawatch::fabric {

// It has no to_string and no formatter, so it cannot end up in a log.
enum class Secret : std::uint64_t {};

// One kind of key, which may differ from port to port.
struct PortKeys {
  Secret of_the_rest{};
  std::unordered_map<Guid, Secret> by_port_guid{};

  Secret of(Guid port) const;
  bool given() const { return of_the_rest != Secret{} || !by_port_guid.empty(); }
};

struct Keys {
  PortKeys management;
  PortKeys vendor{};
  Secret administrator{};
  // A node may hide even its GUID from those without its key. So this tells, by port GUID, who is behind each
  // port.
  std::map<PortId, Guid> neighbours{};

  Guid behind(PortId port) const;
};

// The M_Keys that got no answer, by the port behind which they were tried. A wrong key makes a node send a
// trap and start its lease timer, so none is sent again without a reason.
class FailedKeys {
 public:
  void note(PortId port, Secret key) { trials_[port].failed = key; }
  void note_success(PortId port, Secret key) { trials_[port] = {.worked = key}; }
  bool forbids(PortId port, Secret key) const;
  // The link changed, and someone else may be there now.
  void forget(PortId port);
  // The node has shown that it lives, so its silence may have had another cause. Once is enough to tell.
  void allow_once_more(PortId port);
  bool is_final(PortId port) const;
  // A key that has worked is seldom to blame.
  void allow_those_that_worked();

 private:
  struct Trial {
    std::optional<Secret> failed{};
    std::optional<Secret> worked{};
    bool tried_again = false;
  };
  std::map<PortId, Trial> trials_;
};

}  // namespace rdmawatch::fabric
