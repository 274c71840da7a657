#pragma once

#include <rdma/rdma_cma.h>

#include <functional>
#include <memory>
#include <vector>

#include "rdmawatch/base/result.hpp"
#include "rdmawatch/model/probe_report.hpp"
#include "rdmawatch/probe/messages.hpp"

namespace rdmawatch::probe {

template <auto destroy>
struct Destroyer {
  template <typename T>
  void operator()(T* object) const {
    destroy(object);
  }
};
template <typename T, auto destroy>
using Owned = std::unique_ptr<T, Destroyer<destroy>>;

using CmId = Owned<rdma_cm_id, rdma_destroy_id>;

// The verbs objects of one connection. Its memory is registered for local access only.
class Queues {
 public:
  // `id` must be bound to a device, and outlive the result.
  static Result<std::unique_ptr<Queues>> make(rdma_cm_id& id, Greeting wanted);
  Queues(const Queues&) = delete;
  Queues& operator=(const Queues&) = delete;
  ~Queues();

  const Greeting& greeting() const { return greeting_; }
  // Once connected: datagrams take the connection's own path, and so can go to nobody else.
  void pair_with(QueueNumber datagram_queue);
  bool offers(Service service) const { return service == Service::Reliable || datagram_path_; }

  // Nothing is sent if the send queue is full or broken.
  void send(Service service, Sequence ping);
  void send_bulk();
  // Takes the completions that are there. With `arm`, descriptor() becomes readable at the next one.
  Status drain(bool arm, const std::function<void(Service, Sequence)>& on_ping);
  int descriptor() const { return channel_->fd; }

  std::uint64_t bytes_sent = 0;  // and acknowledged
  std::uint64_t bytes_received = 0;

 private:
  Queues(rdma_cm_id& id, Greeting greeting) : id_(id), greeting_(greeting) {}
  Status create();
  void create_datagram_queue(ibv_qp_init_attr wanted);
  bool is_bulk() const { return greeting_.purpose == Purpose::Bandwidth; }
  unsigned depth() const;
  ibv_qp* queue_of(Service service) const { return service == Service::Reliable ? id_.qp : datagrams_.get(); }
  std::span<std::uint8_t> slot(Service service, bool sending, unsigned index);
  bool post_receive(Service service, unsigned index);
  void post_send(Service service, std::span<std::uint8_t> content);

  rdma_cm_id& id_;
  Greeting greeting_;
  std::vector<std::uint8_t> memory_;
  Owned<ibv_pd, ibv_dealloc_pd> domain_;
  Owned<ibv_mr, ibv_dereg_mr> region_;
  Owned<ibv_comp_channel, ibv_destroy_comp_channel> channel_;
  Owned<ibv_cq, ibv_destroy_cq> completions_;
  Owned<ibv_ah, ibv_destroy_ah> datagram_path_;
  Owned<ibv_qp, ibv_destroy_qp> datagrams_;
  QueueNumber peer_queue_{};
  PerService<unsigned> posted_;
  PerService<unsigned> completed_;
};

}  // namespace rdmawatch::probe
