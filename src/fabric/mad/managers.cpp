#include "rdmawatch/fabric/mad/managers.hpp"

#include <algorithm>

#include "attributes.hpp"
#include "rdmawatch/fabric/mad/delivery.hpp"
#include "rdmawatch/fabric/mad/node_tables.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr Duration pause_between_questions = 500ms;

bool is_master(const Manager& manager) {
  return manager.state == ManagerState::Master;
}

// The kernel takes the claim back when the manager's process ends.
bool still_claims_a_manager(MadClient& client, const Subnet& subnet, End end) {
  Address now;
  client.ask(client.new_addressee(),
             smp(subnet.address_of(end).route, Attribute::PortInfo, static_cast<std::uint32_t>(end.port)),
             [&](const Reply& reply) {
               decode_address(reply.data, now);
               if (reply.busy) now = subnet.address_of(end);
             });
  client.run("Asking subnet managers");
  return now.runs_manager();
}

}  // namespace

Result<Delivery> find_administrator(MadClient& client) {
  std::optional<Address> own;
  std::optional<NodeInfo> info;
  bool busy = false;
  const Addressee port = client.new_addressee();
  client.ask(port, smp({}, Attribute::PortInfo), [&](const Reply& reply) {
    busy = reply.busy;
    if (reply) decode_address(reply.data, own.emplace());
  });
  client.ask(port, smp({}, Attribute::NodeInfo),
             [&](const Reply& reply) { info = decode_node_info(reply.data); });
  client.run("Asking this port");
  if (!own || !info) return own_port_is_silent(client, busy);
  read_own_partitions(client, info->partition_capacity);
  return delivery_to_administrator(*own, own->manager);
}

bool ManagerWatch::ask(MadClient& client, const Subnet& subnet, std::vector<Manager>& managers) {
  const MonoTime start = client.now();
  std::vector<End> mute;
  for (const End end : subnet.addressed) {
    const Address& address = subnet.address_of(end);
    if (!subnet.may_run_manager(end)) continue;
    // One that has been asked before will be asked again soon.
    const auto [known, is_new] = known_.try_emplace(id_of(subnet, end));
    client.ask(
        client.new_addressee(), smp(address.route, Attribute::ManagerInfo),
        [&, end, &entry = known->second](const Reply& reply) {
          if (!reply) return mute.push_back(end);
          managers.emplace_back(decode_manager(reply.data, address.lid)).at = end;
          entry = {managers.back()};
        },
        address.runs_manager() && (is_new || patience_ == Duration::zero()) ? Need::Required
                                                                            : Need::Optional);
  }
  client.run("Asking subnet managers");

  const bool master_answered = std::ranges::any_of(managers, is_master);
  bool worth_waiting = false;
  for (const End end : mute) {
    Known& known = known_[id_of(subnet, end)];
    if (!known.mute_since) known.mute_since = start;
    if (!subnet.address_of(end).runs_manager()) {
      known = {};
    } else if (!still_claims_a_manager(client, subnet, end)) {
      known = {};
      changed_.insert(id_of(subnet, end));
    } else if (client.now() - *known.mute_since >= patience_) {
      continue;
    } else if (!known.said) {
      worth_waiting = true;
    } else if (!master_answered || !is_master(*known.said)) {
      Manager& kept = managers.emplace_back(*known.said);
      kept.at = end;
      kept.mute = true;
    }
  }
  return worth_waiting && std::ranges::none_of(managers, is_master);
}

std::vector<Manager> ManagerWatch::read(MadClient& client, const Subnet& subnet) {
  std::erase_if(known_, [&](const auto& entry) {
    const auto end = subnet.find(entry.first);
    return !end || !subnet[*end].address || !subnet.may_run_manager(*end);
  });
  std::vector<Manager> managers;
  while (ask(client, subnet, managers) && !client.giving_up()) {
    managers.clear();
    client.rest(pause_between_questions);
  }
  std::ranges::sort(managers, {}, &Manager::at);
  return managers;
}

}  // namespace rdmawatch::fabric
