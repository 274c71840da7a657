#include "rdmawatch/fabric/mad/managers.hpp"

#include <algorithm>
#include <array>

#include "attributes.hpp"

namespace rdmawatch::fabric {

Result<Lid> find_manager(MadClient& client) {
  std::optional<Address> own;
  client.ask(client.new_addressee(), smp({}, Attribute::PortInfo), [&](const Reply& reply) {
    if (reply) decode_address(reply.data, own.emplace());
  });
  client.run("Asking this port");
  if (!own) return client.failure().value_or(Error{own_port_is_silent});
  return own->manager;
}

std::vector<Manager> read_managers(MadClient& client, const Subnet& subnet) {
  std::vector<Manager> managers;
  for (const End end : subnet.addressed) {
    const Address& address = subnet.address_of(end);
    if (!address.runs_manager()) continue;
    client.ask(client.new_addressee(), smp(address.route, Attribute::ManagerInfo),
               [&managers, &address, end](const Reply& reply) {
                 if (reply) managers.emplace_back(decode_manager(reply.data, address.lid)).at = end;
               });
  }
  client.run("Asking subnet managers");
  std::ranges::sort(managers, {}, &Manager::at);
  return managers;
}

}  // namespace rdmawatch::fabric
