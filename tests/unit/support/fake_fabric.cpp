// It reads requests from their bytes and lays replies out by the specification's byte offsets, not with the
// product's tables.
#include "fake_fabric.hpp"

#include <algorithm>

namespace rdmawatch::test {
namespace {

using fabric::NodeKind;

constexpr std::uint32_t reconfiguration_requests = 10'000;

void put(std::span<std::uint8_t> data, unsigned byte, unsigned bytes, std::uint64_t value) {
  put_field(data, {8 * byte, 8 * bytes}, value);
}

constexpr std::uint64_t guid_of_node(std::size_t index) {
  return 0x0002c90300000000 + 16 * (index + 1);
}

}  // namespace

FakeFabric::FakeFabric(unsigned leaves, unsigned hosts) {
  add(NodeKind::Adapter, "manager", 1);
  const std::size_t spine = add(NodeKind::Switch, "spine", leaves + 1);
  connect(0, 1, spine, leaves + 1);
  for (unsigned leaf = 1; leaf <= leaves; ++leaf) {
    const std::size_t own = add(NodeKind::Switch, "leaf" + std::to_string(leaf), hosts + 1);
    connect(spine, leaf, own, hosts + 1);
    for (unsigned host = 1; host <= hosts; ++host)
      connect(own, host,
              add(NodeKind::Adapter, "host" + std::to_string(leaf) + "-" + std::to_string(host), 1), 1);
  }
}

std::size_t FakeFabric::add(NodeKind kind, std::string name, unsigned ports) {
  nodes.push_back({kind, std::move(name), std::vector<FakePort>(ports + 1),
                   static_cast<std::uint16_t>(kind == NodeKind::Switch ? 0xc738 : 0x1003)});
  return nodes.size() - 1;
}

void FakeFabric::connect(std::size_t one, unsigned one_port, std::size_t other, unsigned other_port) {
  nodes[one].ports[one_port].peer = {other, other_port};
  nodes[other].ports[other_port].peer = {one, one_port};
}

void FakeFabric::plug(const std::string& one, unsigned one_port, const std::string& other,
                      unsigned other_port) {
  connect(index_of(one), one_port, index_of(other), other_port);
  activity += reconfiguration_requests;
}

void FakeFabric::unplug(const std::string& name, unsigned port) {
  const auto [other, other_port] = *std::exchange((*this)[name].ports[port].peer, std::nullopt);
  nodes[other].ports[other_port].peer.reset();
  activity += reconfiguration_requests;
}

std::size_t FakeFabric::index_of(const std::string& name) const {
  return std::ranges::find(nodes, name, &FakeNode::name) - nodes.begin();
}

FakeNode& FakeFabric::operator[](const std::string& name) {
  return nodes.at(index_of(name));
}

std::uint8_t FakeFabric::egress_for(std::size_t at, std::size_t lid) const {
  if (lid == 0 || lid > nodes.size()) return 255;
  const auto uplink = [&](std::size_t index) {
    return index == 1 ? std::nullopt : nodes[index].ports.back().peer;
  };
  if (lid - 1 == at) return 0;
  for (auto above = uplink(lid - 1); above; above = uplink(above->first)) {
    if (above->first == at) return static_cast<std::uint8_t>(above->second);
  }
  return at == 1 ? 255 : static_cast<std::uint8_t>(nodes[at].ports.size() - 1);
}

void FakeFabric::put_node_info(std::span<std::uint8_t> data, std::size_t index, unsigned entry) const {
  const FakeNode& node = nodes[index];
  put(data, 2, 1, static_cast<unsigned>(node.kind));
  put(data, 3, 1, node.ports.size() - 1);
  put(data, 12, 8, guid_of_node(index));
  put(data, 20, 8, guid_of_node(index) + (node.kind == NodeKind::Switch ? 0 : entry));
  put(data, 28, 2, 8);
  put(data, 30, 2, node.model);
  put(data, 36, 1, entry);
  put(data, 37, 3, 0x2c9);
}

void FakeFabric::answer_subnet(std::span<std::uint8_t> data, std::size_t index, unsigned entry,
                               Wire request) const {
  const FakeNode& node = nodes[index];
  const unsigned attribute = request.get({128, 16});
  const unsigned modifier = request.get({160, 32});
  if (attribute == 0x10) std::ranges::copy(node.name, data.begin());
  if (attribute == 0x11) put_node_info(data, index, entry);
  if (attribute == 0x12) put(data, 6, 2, nodes.size());
  if (attribute == 0x12) put(data, 14, 2, 8);
  for (unsigned at = 0; attribute == 0x16 && at < node.keys.size(); ++at) put(data, 2 * at, 2, node.keys[at]);
  for (unsigned at = 0; attribute == 0x19 && at < 64; ++at) data[at] = egress_for(index, 64 * modifier + at);
  if (attribute == 0x20) {
    put(data, 0, 8, guid_of_node(index) + 1);
    put(data, 16, 4, activity);
    data[20] = 0x03;
  }
  if (attribute != 0x15) return;
  const unsigned number = node.kind == NodeKind::Switch ? modifier : entry;
  if (number >= node.ports.size()) return;
  const FakePort& port = node.ports[number];
  if (node.kind == NodeKind::Switch && node.filters_partitions) data[43] = 0x0c;
  if (node.kind != NodeKind::Switch || number == 0) {
    put(data, 8, 8, 0xfe80ULL << 48);
    put(data, 16, 2, index + 1);
    put(data, 18, 2, 1);
    put(data, 20, 4, index == 0 ? 0xc002 : 0xc000);
    put(data, 60, 2, 0x0800);
  }
  const bool up = port.peer || number == 0;
  data[29] = port.enabled_widths;
  data[31] = port.width;
  data[32] = up ? 4 : 1;
  data[33] = up ? 0x50 : 0x20;
  data[35] = 0x47;
  data[56] = static_cast<std::uint8_t>(port.extended2 << 5);
  data[62] = static_cast<std::uint8_t>(port.extended << 4 | 0x0f);
  data[63] = port.enabled_extended;
}

void FakeFabric::answer_performance(std::span<std::uint8_t> data, std::size_t index, Wire request) const {
  const FakeNode& node = nodes[index];
  const unsigned attribute = request.get({128, 16});
  if (attribute == 0x01) {
    put(data, 2, 2, 0x1200);
    return put(data, 4, 4, node.wide_errors ? 2 << 5 : 0);
  }
  data[1] = request.byte(65);
  if (data[1] >= node.ports.size()) return;
  for (const auto& [counter, value] : node.ports.at(data[1]).counters) {
    const auto order = static_cast<unsigned>(counter);
    constexpr std::array<std::pair<unsigned, unsigned>, 13> narrow{{{4, 2},
                                                                    {6, 1},
                                                                    {7, 1},
                                                                    {8, 2},
                                                                    {10, 2},
                                                                    {12, 2},
                                                                    {14, 2},
                                                                    {16, 1},
                                                                    {17, 1},
                                                                    {},
                                                                    {},
                                                                    {22, 2},
                                                                    {40, 4}}};
    if (attribute == 0x1d && (order >= narrow.size() || node.wide_errors))
      put(data, order < narrow.size() ? 72 + 8 * order : 8 * (order - 12), 8, value);
    if (attribute == 0x12 &&
        (counter == fabric::Pma::IntegrityErrors || counter == fabric::Pma::OverrunErrors)) {
      data[19] |= static_cast<std::uint8_t>(std::min<std::uint64_t>(value, 15)
                                            << (counter == fabric::Pma::IntegrityErrors ? 4 : 0));
    } else if (attribute == 0x12 && order < narrow.size()) {
      const auto [byte, bytes] = narrow.at(order);
      put(data, byte, bytes, std::min<std::uint64_t>(value, (1ULL << 8 * bytes) - 1));
    }
  }
}

void FakeFabric::add_registers() {
  has_registers_ = true;
  for (FakeNode& node : nodes) node.model = node.kind == NodeKind::Switch ? 0xd2f0 : 0x101b;
}

// Every link is 4X HDR, and has been since the clock began.
void FakeFabric::answer_register(std::span<std::uint8_t> data, std::size_t index, Wire request) const {
  std::ranges::copy(request.part(36, 8).bytes(), data.begin());
  const unsigned id = request.get({160, 32});
  if (id == 0x9001) put(data, 4, 2, 0b11);
  if (id == 0x900a) put(data, 6, 2, std::uint64_t{8} * 50);
  if (id >= 0x9000 || data[1] >= nodes[index].ports.size()) return;
  const FakePort& port = nodes[index].ports[data[1]];
  const auto content = data.subspan(8);
  if (id == 0x5008 && data[3] == 0x16) {
    const auto milliseconds = static_cast<std::uint64_t>(clock.time_since_epoch() / 1ms);
    put(content, 0x00, 8, milliseconds);
    put(content, 0x08, 8, milliseconds * 200'000'000);
    put(content, 0x20, 8, port.raw_errors);
    put(content, 0x7c, 8, port.effective_errors);
  }
  if (id == 0x503e) data[5] = 2;
  if (id == 0x503e) put(data, 0x14, 4, 0x00010001);
  if (id == 0x5031 && data[7] == 0) {
    content[0x04] = port.peer ? 3 : 2;
    put(content, 0x1c, 2, 7);
  }
  if (id == 0x5031 && data[7] == 3) {
    content[0x04] = 0x20;
    std::ranges::copy(port.serial, &content[0x3c]);
    put(content, 0x88, 4, 0x0005fff0);
  }
  if (id == 0x5031 && data[7] == 6) content[7] = 23;
}

// As the kernel hands it over: reassembled, with one header.
void FakeFabric::answer_administrator(std::vector<std::uint8_t>& reply, Wire request) const {
  const unsigned attribute = request.get({128, 16});
  const unsigned lid = request.get({56 * 8, 16});
  const unsigned size = attribute == 0x11 ? 112 : 8;
  reply.resize(56);
  reply[26] = 1;
  put(reply, 44, 2, size / 8);
  const auto new_record = [&](std::size_t index) {
    reply.resize(reply.size() + size);
    put(std::span(reply).last(size), 0, 2, index + 1);
    return std::span(reply).last(size);
  };
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (lid != 0 && lid != index + 1) continue;
    if (attribute == 0x11) {
      const auto record = new_record(index);
      put_node_info(record.subspan(4), index, nodes[index].kind == NodeKind::Switch ? 0 : 1);
      std::ranges::copy(nodes[index].name, &record[44]);
    }
    for (unsigned number = 1; attribute == 0x20 && number < nodes[index].ports.size(); ++number) {
      const auto peer = nodes[index].ports[number].peer;
      if (peer && (lid == 0 || number == request.byte(58)))
        put(new_record(index), 2, 4, number << 24 | peer->second << 16 | (peer->first + 1));
    }
  }
}

Status FakeFabric::send(const fabric::Query& query, const fabric::Mad& mad, Duration /*timeout*/) {
  if (broken) return *broken;
  methods.insert(mad[3]);
  if (mad[1] == 0x81 && Wire(mad).get<std::uint64_t>({192, 64}) != management_key) return Done{};
  ++sent[query.agent];
  std::size_t index = mad[1] == 0x81 ? 0 : static_cast<std::size_t>(query.to.lid) - 1;
  unsigned entry = 1;
  for (unsigned hop = 1; mad[1] == 0x81 && hop <= mad[7] && !nodes[index].silent; ++hop) {
    const auto peer = mad.at(128 + hop) < nodes[index].ports.size()
                          ? nodes[index].ports[mad.at(128 + hop)].peer
                          : std::nullopt;
    if (!peer) return Done{};
    std::tie(index, entry) = *peer;
  }
  if (index >= nodes.size() || nodes[index].silent) {
    ++unanswered[index];
    return Done{};
  }

  std::vector<std::uint8_t> reply(mad.size());
  std::copy_n(mad.begin(), 24, reply.begin());
  reply[3] |= 0x80;
  // The upper half of the transaction id is the kernel's.
  put(reply, 8, 4, 0xdeadbeef);
  if (mad[1] == 0x81) reply[4] = 0x80;
  if (mad[1] == 0x81) answer_subnet(std::span(reply).subspan(64), index, entry, Wire(mad));
  if (mad[1] == 0x04) answer_performance(std::span(reply).subspan(64), index, Wire(mad));
  if (mad[1] == 0x03) answer_administrator(reply, Wire(mad));
  if (mad[1] == 0x0a && mad[17] == 0x17) {
    put(reply, 24 + 76, 8, std::uint64_t{nodes[index].firmware} << 32 | 39);
    put(reply, 160, 4, has_registers_ ? 1U << 20 : 0);
  }
  if (mad[1] == 0x0a && mad[17] == 0x51) answer_register(std::span(reply).subspan(36), index, Wire(mad));
  if (tamper) tamper(query, reply);
  for (unsigned copy = 0; copy < copies && !reply.empty(); ++copy)
    on_the_way_.emplace(clock + delay(), reply);
  most_in_flight = std::max(most_in_flight, on_the_way_.size());
  return Done{};
}

Result<std::optional<fabric::Arrival>> FakeFabric::receive(Duration patience) {
  if (broken) return *broken;
  if (on_the_way_.empty() || on_the_way_.begin()->first > clock + patience) {
    if (on_rest && on_the_way_.empty()) on_rest();
    clock += std::max<Duration>(patience, 1us);
    return std::optional<fabric::Arrival>();
  }
  auto next = on_the_way_.extract(on_the_way_.begin());
  clock = std::max(clock, next.key());
  delivered_ = std::move(next.mapped());
  return std::optional(fabric::Arrival{delivered_});
}

Result<fabric::Scan> FakeFabric::scan(const HealthSettings& health, const fabric::Settings& settings) {
  fabric::MadClient client(*this, {});
  return scan_subnet(client, {}, settings, health, 2s);
}

}  // namespace rdmawatch::test
