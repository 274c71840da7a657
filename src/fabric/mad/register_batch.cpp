#include "register_batch.hpp"

#include <fmt/format.h>

#include "rdmawatch/fabric/mad/delivery.hpp"

namespace rdmawatch::fabric {

void RegisterBatch::ask(End end, Register which, std::uint8_t index, Take take) {
  const auto to = delivery_to(subnet, end);
  if (!to) return;
  const RegisterRead read{which, index};
  // Firmware may be silent about the others, which must not cost these.
  const bool essential = which == Register::LinkState || which == Register::BitErrors;
  client.ask(
      addressees_[{end.node}],
      {.agent = Agent::Vendor,
       .route = {.port_guid = subnet.address_of(end).guid},
       .to = *to,
       .register_read = read},
      [this, end, read, essential, use = std::move(take)](const Reply& reply) {
        if (listener_) listener_(end, read, reply);
        if (reply.status != ReplyStatus::Silent) answered.insert(end.node);
        if (essential && reply.status == ReplyStatus::Silent) silent.insert(end.node);
        if (essential && reply.busy) busy.insert(end.node);
        if (!reply) return;
        if (echoes(reply.data, read)) return use(reply.data);
        disagreements.try_emplace(end, fmt::format("asked for {} of index {}, it answered for another",
                                                   to_string(read.which), read.index));
      },
      essential ? Need::Keyed : Need::Optional);
}

void RegisterBatch::ask(End end, Query query, Take take) {
  const auto to = delivery_to(subnet, end);
  if (!to) return;
  query.to = *to;
  query.route = subnet.address_of(end).route;
  client.ask(
      addressees_[{end.node}], std::move(query),
      [use = std::move(take)](const Reply& reply) {
        if (reply) use(reply.data);
      },
      Need::Optional);
}

}  // namespace rdmawatch::fabric
