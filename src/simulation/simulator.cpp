#include "rdmawatch/simulation/simulator.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <random>

#include "rdmawatch/model/catalog.hpp"

namespace rdmawatch {
namespace {

CounterBlock read_block(const SimulatedCounters& counters, Origin origin, std::optional<PortNumber> port,
                        const std::string& netdev = "") {
  CounterBlock block{origin, port, netdev};
  block.counters.reserve(counters.size());
  for (const auto& [name, counter] : counters) {
    auto value = static_cast<std::uint64_t>(counter.value);
    const CatalogMatch* match = value > 15 ? match_spelling(origin, name, "mlx5") : nullptr;
    if (match != nullptr && !match->spelling->width.may_be_64) {
      const Width width = match->spelling->width;
      value = width.overflow == Overflow::Sticks ? std::min(value, width.maximum()) : value & width.maximum();
    }
    block.counters.push_back({name, value});
  }
  return block;
}

Payload read_device(const SimulatedDevice& device, Source source, const ReadRequest& request) {
  const SimulatedPort& port = device.port;
  if (device.failing[source]) return system_error("simulated read", EIO);
  switch (source) {
    case Source::Inventory: {
      DeviceInfo info = device.info;
      (request.options->filter.admits(device.entry, port.info) ? info.ports
                                                               : info.excluded_ports) = {port.info};
      return info;
    }
    case Source::State:
      return PortStatuses{port.status};
    case Source::Counters:
      return CounterBlocks{read_block(port.pma, Origin::Pma, port.info.number)};
    case Source::DriverCounters:
      return CounterBlocks{read_block(port.driver, Origin::Driver, port.info.number)};
    case Source::Ethtool: {
      CounterBlocks blocks;
      for (const auto& [netdev, counters] : port.ethtool) {
        if (request.netdevs.contains(netdev))
          blocks.push_back(read_block(counters, Origin::Ethtool, port.info.number, netdev));
      }
      return blocks.empty() ? Payload(NotOffered{}) : Payload(std::move(blocks));
    }
    case Source::Pcie:
      return PcieReading{device.pcie, {read_block(device.aer, Origin::Aer, std::nullopt)}};
    case Source::Temperature:
      return device.temperatures;
    case Source::Link: {
      LinkReading reading;
      for (const std::string& netdev : request.netdevs) {
        reading.links.push_back(
            {port.info.number, netdev, "rs", port.status.linked() == false ? "no cable" : ""});
      }
      return reading.links.empty() ? Payload(NotOffered{}) : Payload(std::move(reading));
    }
    case Source::Optics:
      return device.modules.empty() || !request.options->optics ? Payload(NotOffered{})
                                                                : Payload(device.modules);
    case Source::Resources:
      return device.resources;
    case Source::Dcb: {
      PortSettings settings{port.info.number, port.gids, {{PartitionKey{0xffff}}}};
      for (const std::string& netdev : request.netdevs)
        settings.netdevs.emplace_back(port.flow_control).netdev = netdev;
      return NetworkSettings{settings};
    }
    case Source::Speed: {
      if (!port.status.netdev_speed) return NotOffered{};
      NetdevSpeeds speeds{{port.info.netdev, *port.status.netdev_speed}};
      for (const std::string& member : port.info.members) speeds[member] = port.status.link_rate->rate;
      return speeds;
    }
    default:
      return NotOffered{};
  }
}

class SimulatedMachine {
 public:
  SimulatedMachine(const Scenario& scenario, MonoTime start, Seed seed)
      : steps_(scenario.steps), start_(start), random_(static_cast<std::uint32_t>(seed)) {
    std::ranges::stable_sort(steps_, {}, &ScenarioStep::after);
    node_.began = start;
    node_.host = {"simulated-node", "simulated-machine", "first-boot", start - 24h};
    for (unsigned index = 0; index < 8; ++index) {
      node_.devices.push_back(index < 4 ? simulated_infiniband_adapter(index)
                                        : simulated_roce_adapter(index));
    }
    play_until(start);
  }

  HostInfo host() {
    const std::scoped_lock lock(mutex_);
    return node_.host;
  }

  DeviceList list(const DeviceFilter& filter, MonoTime now) {
    const std::scoped_lock lock(mutex_);
    play_until(now);
    DeviceList listing;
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
      return read_device(device, source, request);
    }
    return Error{"the device was removed or renamed", device_moved};
  }

 private:
  void play_until(MonoTime now) {
    for (; next_step_ < steps_.size() && start_ + steps_[next_step_].after <= now; ++next_step_) {
      for (SimulatedDevice& device : node_.devices) count_until(device, start_ + steps_[next_step_].after);
      steps_[next_step_].change(node_);
    }
  }

  void count_until(SimulatedDevice& device, MonoTime now) {
    MonoTime& counted = counted_until_.try_emplace(&device - node_.devices.data(), now).first->second;
    if (now <= counted) return;
    const double load = std::uniform_real_distribution(0.98, 1.02)(random_);
    const double seconds = to_seconds(now - std::exchange(counted, now)) * load;
    SimulatedPort& port = device.port;
    if (port.status.up() != true) return;
    const auto count = [&](SimulatedCounters& counters) {
      for (auto& [name, counter] : counters) counter.value += counter.per_second * seconds;
    };
    count(device.aer);
    count(port.pma);
    count(port.driver);
    for (auto& [netdev, counters] : port.ethtool) count(counters);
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
