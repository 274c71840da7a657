#include "rdmawatch/fabric/mad/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/fabric/mad/delivery.hpp"
#include "rdmawatch/model/counter_step.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr BitField port_select{8, 8};

}  // namespace

void Sweeper::ask_port(MadClient& client, Addressee addressee, Delivery to, PortNumber port, Abilities able,
                       PortCounters& into) {
  const auto ask = [&](bool wide) {
    const Query query{.agent = Agent::Performance,
                      .attribute = wide ? Attribute::PortCountersExtended : Attribute::PortCounters,
                      .to = to,
                      .criteria = {{{port_select, static_cast<std::uint64_t>(port)}}}};
    client.ask(addressee, query, [&client, &into, port, able, wide](const Reply& reply) {
      into.busy |= reply.busy;
      if (!reply || reply.data.get<PortNumber>(port_select) != port) return;
      into.at = client.now();
      for (const Pma counter : all_pma) {
        const bool is_wide = counter <= Pma::TransmitWait ? able.wide_errors : able.wide_data;
        const bool lacking = (counter == Pma::TransmitWait && !able.wait) ||
                             (counter >= Pma::TransmitUnicast && !able.unicast);
        if (is_wide != wide || lacking) continue;
        const PmaLayout& layout = layout_of(counter);
        into.set(counter, reply.data.get<std::uint64_t>(wide ? BitField{8 * layout.wide, 64} : layout.narrow),
                 wide);
      }
    });
  };
  if (!able.wide_errors) ask(false);
  if (able.wide_data) ask(true);
}

std::vector<PortCounters> Sweeper::sweep(MadClient& client, const Subnet& subnet, std::span<const End> ends) {
  std::vector<PortCounters> counters(ends.size());
  const std::set<Lid> shared = subnet.shared_lids();
  for (std::size_t first = 0, last = 0; first < ends.size(); first = last) {
    const End agent = subnet.addressed_as(ends[first]);
    while (last < ends.size() && subnet.addressed_as(ends[last]) == agent) ++last;
    const Lid lid = subnet.address_of(agent).lid;
    // Whoever answers for a LID that two ports claim, the counters could be the other's.
    if (!subnet.in_service(agent) || !subnet.in_service(subnet.local) || shared.contains(lid)) continue;
    const auto to = delivery_to(subnet, agent);
    for (std::size_t place = first; place < last; ++place) {
      counters[place].asked = to.has_value();
      counters[place].out_of_reach = !to;
      counters[place].level_guessed = subnet.levels_unread && !subnet.address_of(agent).level;
    }
    if (!to) continue;

    const Addressee addressee = client.new_addressee();
    const auto ask_ports = [&client, &counters, ends, first, last, addressee, to](Abilities able) {
      for (std::size_t place = first; place < last; ++place)
        ask_port(client, addressee, *to, ends[place].port, able, counters[place]);
    };
    const Guid guid = subnet[agent.node].guid;
    if (const auto known = abilities_.find(guid); known != abilities_.end()) {
      ask_ports(known->second);
      continue;
    }
    client.ask(
        addressee, {.agent = Agent::Performance, .attribute = Attribute::ClassPortInfo, .to = *to},
        [this, guid, ask_ports, own = std::span(counters).subspan(first, last - first)](const Reply& reply) {
          for (PortCounters& port : own) port.busy = reply.busy;
          if (reply.status == ReplyStatus::Silent || reply.busy) return;
          const std::bitset<16> mask = reply.data.get({16, 16});
          const std::bitset<27> more = reply.data.get({32, 27});
          const Abilities able{mask[9] || mask[10], mask[9], mask[12], (mask[9] || mask[10]) && more[1]};
          if (reply) abilities_[guid] = able;
          ask_ports(able);
        });
  }
  client.run("Reading counters");
  return counters;
}

std::vector<PortCounters> realigned(const Subnet& earlier, const std::vector<PortCounters>& counters,
                                    const Subnet& subnet) {
  std::vector<PortCounters> carried(subnet.linked_ends.size());
  for (std::size_t place = 0; place < carried.size(); ++place) {
    const auto then = earlier.find(id_of(subnet, subnet.linked_ends[place]));
    if (const auto old_place = then ? earlier.place_of(*then) : std::nullopt)
      carried[place] = counters[*old_place];
  }
  return carried;
}

std::vector<PortCounters> Sweeper::carry_over(MadClient& client, const Subnet& earlier,
                                              const std::vector<PortCounters>& counters,
                                              const Subnet& subnet) {
  std::vector<PortCounters> carried = realigned(earlier, counters, subnet);
  std::vector<End> to_ask;
  for (std::size_t place = 0; place < carried.size(); ++place) {
    const End end = subnet.linked_ends[place];
    if (!carried[place].read() && (subnet[end].fresh || !carried[place].asked)) to_ask.push_back(end);
  }
  const std::vector<PortCounters> asked = sweep(client, subnet, to_ask);
  for (std::size_t index = 0; index < asked.size(); ++index)
    carried[*subnet.place_of(to_ask[index])] = asked[index];
  return carried;
}

}  // namespace rdmawatch::fabric
