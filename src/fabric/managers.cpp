#include "rdmawatch/fabric/managers.hpp"

#include <algorithm>
#include <array>

#include "attributes.hpp"

namespace rdmawatch::fabric {

std::string_view to_string(ManagerState state) {
  constexpr auto names = std::to_array<std::string_view>({"not active", "discovering", "standby", "master"});
  return state <= ManagerState::Master ? names.at(static_cast<std::size_t>(state)) : "unknown";
}

Result<Lid> find_manager(Pipeline& pipeline) {
  std::optional<Address> own;
  pipeline.ask(pipeline.new_addressee(), smp({}, Attribute::PortInfo), [&](const Reply& reply) {
    if (reply) decode_address(reply.data, own.emplace());
  });
  pipeline.run("Asking this port");
  if (!own) return pipeline.failure().value_or(Error{own_port_is_silent});
  return own->manager;
}

std::vector<Manager> read_managers(Pipeline& pipeline, const Subnet& subnet) {
  std::vector<Manager> managers;
  for (const End end : subnet.addressed) {
    const Address& address = subnet.address_of(end);
    if (!address.runs_manager()) continue;
    pipeline.ask(pipeline.new_addressee(), smp(address.route, Attribute::ManagerInfo),
                 [&managers, &address, end](const Reply& reply) {
                   if (reply) managers.emplace_back(decode_manager(reply.data, address.lid)).at = end;
                 });
  }
  pipeline.run("Asking subnet managers");
  std::ranges::sort(managers, {}, &Manager::at);
  return managers;
}

const Manager* master_among(const std::vector<Manager>& managers) {
  if (std::ranges::count(managers, ManagerState::Master, &Manager::state) != 1) return nullptr;
  return &*std::ranges::find(managers, ManagerState::Master, &Manager::state);
}

}  // namespace rdmawatch::fabric
