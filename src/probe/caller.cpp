#include "caller.hpp"

namespace rdmawatch::probe {
namespace {

constexpr int resolve_patience_ms = 2000;

std::string explain(const CmEvent& event) {
  switch (event.type) {
    case RDMA_CM_EVENT_REJECTED:
      if (const auto refusal = decode_refusal(event.private_data))
        return "the peer refuses: " + std::string(to_string(*refusal));
      return "the peer refuses: no responder listens there";
    case RDMA_CM_EVENT_ADDR_ERROR:
      return "the address does not resolve to an RDMA port";
    case RDMA_CM_EVENT_ROUTE_ERROR:
      return "there is no RDMA route to it";
    case RDMA_CM_EVENT_UNREACHABLE:
      return "the peer does not answer";
    case RDMA_CM_EVENT_DISCONNECTED:
      return "the peer hung up";
    case RDMA_CM_EVENT_DEVICE_REMOVAL:
      return "the device was removed";
    default:
      return rdma_event_str(event.type);
  }
}

}  // namespace

void Caller::dial() {
  established_ = false;
  if (const Status started = resolve(); !started) hang_up(started.error().message);
}

Status Caller::resolve() {
  if (Status opened = open(); !opened) return opened;
  const auto source = peer.from ? Result(*peer.from) : source_towards(peer.address);
  if (!source) return source.error();
  // Binding first tells the device even if the peer never answers.
  sockaddr_storage own = source->with_port();
  sockaddr_storage far = peer.address.with_port(port_);
  if (rdma_bind_addr(id.get(), reinterpret_cast<sockaddr*>(&own)) != 0)
    return system_error("no RDMA port has the address " + source->text(), errno);
  if (id->verbs != nullptr) {
    CmDispatcher::remember(*id->verbs);
    device = ibv_get_device_name(id->verbs->device);
    device_port = PortNumber{id->port_num};
  }
  if (dscp_) {
    auto type_of_service = static_cast<std::uint8_t>(static_cast<unsigned>(*dscp_) << 2);
    rdma_set_option(id.get(), RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &type_of_service, sizeof(type_of_service));
  }
  shorten_ack_timeout(*id);
  if (rdma_resolve_addr(id.get(), reinterpret_cast<sockaddr*>(&own), reinterpret_cast<sockaddr*>(&far),
                        resolve_patience_ms) != 0)
    return system_error("the address does not resolve", errno);
  return Done{};
}

Status Caller::advance(const CmEvent& event) {
  if (event.type == RDMA_CM_EVENT_ADDR_RESOLVED) {
    CmDispatcher::remember(*id->verbs);
    if (rdma_resolve_route(id.get(), resolve_patience_ms) != 0)
      return system_error("there is no RDMA route to it", errno);
  } else if (event.type == RDMA_CM_EVENT_ROUTE_RESOLVED) {
    auto made = Queues::make(*id, greeting_);
    if (!made) return made.error();
    queues = std::move(*made);
    const Message greeting = encode(queues->greeting());
    if (rdma_conn_param parameters = connection_parameters(greeting);
        rdma_connect(id.get(), &parameters) != 0)
      return system_error("cannot connect", errno);
  } else if (event.type == RDMA_CM_EVENT_ESTABLISHED) {
    const auto answer = decode_greeting(event.private_data);
    if (!answer) return Error{"something other than rdmawatch listens there"};
    queues->pair_with(answer->datagram_queue);
    established_ = true;
  } else if (event.type != RDMA_CM_EVENT_TIMEWAIT_EXIT) {
    return Error{explain(event)};
  }
  return Done{};
}

void Caller::on_event(const CmEvent& event) {
  if (const Status advanced = advance(event); !advanced) hang_up(advanced.error().message);
}

}  // namespace rdmawatch::probe
