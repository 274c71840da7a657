#include "responder.hpp"

#include <netinet/in.h>

namespace rdmawatch::probe {
namespace {

void turn_away(rdma_cm_id& caller, Refusal refusal) {
  const Message reason = encode(refusal);
  rdma_reject(&caller, reason.data(), sizeof(reason));
}

}  // namespace

class Responder::AcceptedConnection final : public CmEndpoint {
 public:
  AcceptedConnection(CmDispatcher& dispatcher, CmId accepted, Greeting greeting) : CmEndpoint(dispatcher) {
    id = std::move(accepted);
    id->context = static_cast<CmEndpoint*>(this);
    shorten_ack_timeout(*id);
    auto made = Queues::make(*id, greeting);
    if (!made) {
      turn_away(*id, Refusal::NoResources);
      hang_up(made.error().message);
      return;
    }
    queues = std::move(*made);
    const Message answer = encode(queues->greeting());
    if (rdma_conn_param parameters = connection_parameters(answer); rdma_accept(id.get(), &parameters) != 0) {
      hang_up(system_error("the connection manager refuses", errno).message);
      return;
    }
    queues->pair_with(greeting.datagram_queue);
  }

  void on_event(const CmEvent& event) override {
    if (event.type != RDMA_CM_EVENT_ESTABLISHED) hang_up("the caller hung up");
  }
  void on_ping(Service service, Sequence ping) override { queues->send(service, ping); }

  Lease lease{Instant::now().mono};
};

Responder::Responder(CmDispatcher& dispatcher, AdmissionPolicy policy)
    : CmEndpoint(dispatcher), policy_(std::move(policy)) {}
Responder::~Responder() = default;

Status Responder::listen() {
  if (Status opened = open(); !opened) return opened;
  // One listener takes both IP versions.
  int one_family = 0;
  rdma_set_option(id.get(), RDMA_OPTION_ID, RDMA_OPTION_ID_AFONLY, &one_family, sizeof(one_family));
  sockaddr_in anywhere{AF_INET, htons(static_cast<std::uint16_t>(policy_.port))};
  if (rdma_bind_addr(id.get(), reinterpret_cast<sockaddr*>(&anywhere)) == 0 &&
      rdma_listen(id.get(), static_cast<int>(policy_.most_connections)) == 0)
    return Done{};
  const Error error = system_error("cannot listen on RDMA port " + to_string(policy_.port), errno);
  hang_up(error.message);
  return error;
}

void Responder::on_event(const CmEvent& event) {
  if (event.type != RDMA_CM_EVENT_CONNECT_REQUEST) return hang_up(rdma_event_str(event.type));
  CmId caller(event.id);
  tidy(Instant::now().mono);
  const auto greeting = decode_greeting(event.private_data);
  if (const auto refusal =
          policy_.objection(IpAddress::of(*rdma_get_peer_addr(caller.get())), greeting, connections())) {
    ++refused;
    return turn_away(*caller, *refusal);
  }
  const AcceptedConnection& connection = connections_.emplace_back(dispatcher_, std::move(caller), *greeting);
  ++(connection.id ? served : refused);
  accept_failure = connection.id ? "" : "a probe could not be accepted: " + connection.failure;
}

void Responder::tidy(MonoTime now) {
  connections_.remove_if([&](AcceptedConnection& connection) {
    return !connection.queues || !connection.lease.holds(connection.queues->bytes_received, now);
  });
}

}  // namespace rdmawatch::probe
