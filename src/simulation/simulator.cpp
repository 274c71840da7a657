#include "rdmawatch/simulation/simulator.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <random>

#include "readings.hpp"

namespace rdmawatch {
namespace {

void repeat_cable(const SimulatedPort& owner, SimulatedPort& port) {
  port.set_state(*owner.status.state, *owner.status.physical_state);
  port.status.link_rate = owner.status.link_rate;
  for (const char* name : {"symbol_error", "link_downed", "link_error_recovery", "port_rcv_errors"}) {
    if (port.pma.contains(name)) port.pma[name] = owner.pma.at(name);
  }
}

class SimulatedMachine {
 public:
  SimulatedMachine(const Scenario& scenario, MonoTime start, Seed seed)
      : steps_(scenario.steps), start_(start), random_(static_cast<std::uint32_t>(seed)) {
    std::ranges::stable_sort(steps_, {}, &ScenarioStep::after);
    node_.began = start;
    node_.host = {"simulated-node", "simulated-machine", "first-boot", start - 24h};
    scenario.machine(node_);
    play_until(start);
  }

  HostInfo host() {
    const std::scoped_lock lock(mutex_);
    return node_.host;
  }

  DeviceList list(const DeviceFilter& filter, MonoTime now) {
    const std::scoped_lock lock(mutex_);
    play_until(now);
    DeviceList listing{.machine = node_.facts};
    for (const SimulatedDevice& device : node_.devices) {
      if (device.present)
        (filter.may_admit(device.entry) ? listing.admitted : listing.excluded).push_back(device.entry);
    }
    return listing;
  }

  Payload read(Source source, const ReadRequest& request, MonoTime now) {
    const std::scoped_lock lock(mutex_);
    play_until(now);
    for (SimulatedDevice& device : node_.devices) {
      if (!device.present || device.entry != request.entry) continue;
      const bool has_counters = source == Source::Counters || source == Source::DriverCounters ||
                                source == Source::Ethtool || source == Source::Pcie;
      if (has_counters) count_until(device, now);
      return read_simulated(device, source, request);
    }
    return Error{"the device was removed or renamed", device_moved};
  }

 private:
  void play_until(MonoTime now) {
    for (; next_step_ < steps_.size() && start_ + steps_[next_step_].after <= now; ++next_step_) {
      for (SimulatedDevice& device : node_.devices) count_until(device, start_ + steps_[next_step_].after);
      steps_[next_step_].change(node_);
      for (SimulatedDevice& device : node_.devices) {
        for (SimulatedPort& port : device.ports) {
          if (!port.cable_of.empty()) repeat_cable(node_.port(port.cable_of), port);
        }
      }
    }
  }

  void count_until(SimulatedDevice& device, MonoTime now) {
    MonoTime& counted = counted_until_.try_emplace(&device - node_.devices.data(), now).first->second;
    if (now <= counted) return;
    const double load = std::uniform_real_distribution(0.98, 1.02)(random_);
    const double seconds = to_seconds(now - std::exchange(counted, now)) * load;
    const auto count = [&](SimulatedCounters& counters) {
      for (auto& [name, counter] : counters) counter.value += counter.per_second * seconds;
    };
    count(device.aer);
    count(device.counters);
    for (SimulatedPort& port : device.ports) {
      if (port.status.up() != true) continue;
      count(port.pma);
      count(port.driver);
      for (auto& [netdev, counters] : port.ethtool) count(counters);
    }
  }

  std::mutex mutex_;
  SimulatedNode node_;
  std::vector<ScenarioStep> steps_;
  std::size_t next_step_ = 0;
  MonoTime start_;
  std::map<std::ptrdiff_t, MonoTime> counted_until_;  // by the device's place in the node
  std::minstd_rand random_;
};

class SimulatedReader final : public SourceReader {
 public:
  SimulatedReader(std::shared_ptr<SimulatedMachine> machine, Source source)
      : machine_(std::move(machine)), source_(source) {}
  Sample read(const ReadRequest& request, Instant at) override {
    return {machine_->read(source_, request, at.mono)};
  }

 private:
  std::shared_ptr<SimulatedMachine> machine_;
  Source source_;
};

class SimulatedHardware final : public Hardware {
 public:
  explicit SimulatedHardware(std::shared_ptr<SimulatedMachine> machine) : machine_(std::move(machine)) {}
  HostInfo host() override { return machine_->host(); }
  Result<DeviceList> list(const DeviceFilter& filter, Instant at) override {
    return machine_->list(filter, at.mono);
  }
  std::shared_ptr<SourceReader> open(Source source) override {
    return std::make_shared<SimulatedReader>(machine_, source);
  }

 private:
  std::shared_ptr<SimulatedMachine> machine_;
};

}  // namespace

std::unique_ptr<Hardware> simulate(const Scenario& scenario, MonoTime start, Seed seed) {
  return std::make_unique<SimulatedHardware>(std::make_shared<SimulatedMachine>(scenario, start, seed));
}

}  // namespace rdmawatch
