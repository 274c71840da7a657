#pragma once

#include <functional>
#include <map>
#include <set>

#include "rdmawatch/fabric/scan.hpp"

namespace rdmawatch::test {

struct FakePort {
  std::optional<std::pair<std::size_t, unsigned>> peer;
  std::uint8_t width = 2;     // as PortInfo writes it: 4X
  std::uint8_t extended = 4;  // HDR
  std::uint8_t extended2 = 0;
  std::uint8_t enabled_widths = 3;
  std::uint8_t enabled_extended = 7;
  std::map<fabric::Pma, std::uint64_t> counters;
  std::uint64_t raw_errors = 0;
  std::uint64_t effective_errors = 0;
  std::string serial{};
};

struct FakeNode {
  fabric::NodeKind kind;
  std::string name;
  std::vector<FakePort> ports;
  std::uint16_t model = 0x1003;
  std::uint32_t firmware = 28;
  bool wide_errors = false;
  bool silent = false;
  bool filters_partitions = false;
  std::vector<std::uint16_t> keys{0xffff};
};

// A subnet on virtual time, with what ibsim lacks. Node N has LID N + 1; node 0 asks, and runs the subnet
// manager.
class FakeFabric final : public fabric::Transport {
 public:
  // One spine above `leaves` switches, each with `hosts` hosts.
  FakeFabric(unsigned leaves, unsigned hosts);

  Status send(const fabric::Query& query, const fabric::Mad& mad, Duration timeout) override;
  Result<std::optional<fabric::Arrival>> receive(Duration patience) override;
  MonoTime now() override { return clock; }
  const fabric::OwnPorts& own_ports() const override { return this_machine; }

  FakeNode& operator[](const std::string& name);
  void plug(const std::string& one, unsigned one_port, const std::string& other, unsigned other_port);
  void unplug(const std::string& name, unsigned port);
  // Makes every node a Quantum or a ConnectX-6 that answers for its registers.
  void add_registers();
  Result<fabric::Scan> scan(const HealthSettings& health = {}, const fabric::Settings& settings = {});

  std::vector<FakeNode> nodes;
  fabric::OwnPorts this_machine{{"mlx5_0/1", Guid{0x0002c90300000011}}};
  MonoTime clock{1000h};
  std::function<Duration()> delay = [] { return 100us; };
  // May change a reply, or with an empty one drop it.
  std::function<void(const fabric::Query&, std::vector<std::uint8_t>&)> tamper;
  std::function<void()> on_rest;  // whenever the caller waits with nothing on its way
  std::optional<Error> broken;
  std::uint64_t management_key = 0;
  unsigned copies = 1;
  std::uint32_t activity = 0;

  std::set<std::uint8_t> methods;
  std::map<fabric::Agent, std::uint64_t> sent;
  std::map<std::size_t, unsigned> unanswered;  // by node
  std::size_t most_in_flight = 0;

 private:
  std::size_t add(fabric::NodeKind kind, std::string name, unsigned ports);
  std::size_t index_of(const std::string& name) const;
  void connect(std::size_t one, unsigned one_port, std::size_t other, unsigned other_port);
  void put_node_info(std::span<std::uint8_t> data, std::size_t index, unsigned entry) const;
  void answer_subnet(std::span<std::uint8_t> data, std::size_t index, unsigned entry, Wire request) const;
  void answer_performance(std::span<std::uint8_t> data, std::size_t index, Wire request) const;
  void answer_administrator(std::vector<std::uint8_t>& reply, Wire request) const;
  void answer_register(std::span<std::uint8_t> data, std::size_t index, Wire request) const;
  std::uint8_t egress_for(std::size_t at, std::size_t lid) const;

  std::multimap<MonoTime, std::vector<std::uint8_t>> on_the_way_;
  std::vector<std::uint8_t> delivered_;
  bool has_registers_ = false;
};

}  // namespace rdmawatch::test
