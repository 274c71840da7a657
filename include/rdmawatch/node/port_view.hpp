#pragma once

#include "rdmawatch/model/node.hpp"
#include "rdmawatch/model/port_evidence.hpp"

namespace rdmawatch {

// The counters of one of this node's devices, or of one of its ports.
class CounterView : public PortEvidence {
 public:
  CounterView(const Device& owner, const CounterSet& counters, MonoTime at)
      : PortEvidence(at), device(owner), counters_(counters) {}

  std::vector<Observed> observe(const Counter& counter) const override;
  Growth growth_since(const Series& series, MonoTime start) const override {
    return counters_.growth(series, start);
  }
  bool awaits_first_reading() const override;

  const Device& device;

 private:
  const CounterSet& counters_;
};

class PortView : public CounterView {
 public:
  PortView(const Device& owner, const Port& viewed, MonoTime at);

  // Where the port lacks a counter of the driver's, the device's stands in for it if it has just one cable,
  // or is in switchdev mode.
  std::vector<Observed> observe(const Counter& counter) const override;
  bool has_flow_control(const std::string& priority) const override;
  UnitId unit() const { return {device.id, port.info.number}; }
  std::optional<bool> up() const { return link.up; }
  // The port's last reading of them, if it is fresh.
  const PortSettings* settings() const;

  const Port& port;
  const PortStatus* const status;  // null when stale
  bool has_sums_only = false;      // as stored history has: growth is the same for any window
  bool knows_state = true;         // not of a time that is over
  bool borrows_from_device = false;
};

}  // namespace rdmawatch
