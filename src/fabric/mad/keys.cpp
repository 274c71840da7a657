#include "rdmawatch/fabric/mad/keys.hpp"

#include <utility>

namespace rdmawatch::fabric {

Secret PortKeys::of(Guid port) const {
  const auto own = by_port_guid.find(port);
  return own == by_port_guid.end() ? of_the_rest : own->second;
}

Guid Keys::behind(PortId port) const {
  const auto found = neighbours.find(port);
  return found == neighbours.end() ? Guid{} : found->second;
}

bool FailedKeys::forbids(PortId port, Secret key) const {
  const auto failure = failures_.find(port);
  return failure != failures_.end() && failure->second.key == key;
}

void FailedKeys::allow_once_more(PortId port) {
  const auto failure = failures_.find(port);
  if (failure != failures_.end() && !std::exchange(failure->second.tried_again, true))
    failure->second.key.reset();
}

bool FailedKeys::is_final(PortId port) const {
  const auto failure = failures_.find(port);
  return failure != failures_.end() && failure->second.key && failure->second.tried_again;
}

}  // namespace rdmawatch::fabric
