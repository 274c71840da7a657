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
  const auto trial = trials_.find(port);
  return trial != trials_.end() && trial->second.failed == key;
}

void FailedKeys::forget(PortId port) {
  if (const auto trial = trials_.find(port); trial != trials_.end())
    trial->second = {.worked = trial->second.worked};
}

void FailedKeys::allow_once_more(PortId port) {
  const auto trial = trials_.find(port);
  if (trial != trials_.end() && trial->second.failed && !std::exchange(trial->second.tried_again, true))
    trial->second.failed.reset();
}

bool FailedKeys::is_final(PortId port) const {
  const auto trial = trials_.find(port);
  return trial != trials_.end() && trial->second.failed && trial->second.tried_again;
}

void FailedKeys::allow_those_that_worked() {
  for (auto& [port, trial] : trials_) {
    if (trial.failed == trial.worked) trial.failed.reset();
  }
}

}  // namespace rdmawatch::fabric
