#include "queues.hpp"

#include <fcntl.h>

#include <dlfcn.h>
#include <algorithm>
#include <optional>

namespace rdmawatch::probe {
namespace {

constexpr unsigned ping_depth = 16, bulk_depth = 64;
// A received datagram starts with room for its routing header.
constexpr std::size_t routing_header_bytes = 40, slot_bytes = 64;
constexpr std::uint32_t datagram_key = 0x01726477;
// 0.64 ms; the connection manager leaves it at 655 ms.
constexpr std::uint8_t receiver_not_ready_timer = 12;

constexpr std::uint64_t work_id(Service service, unsigned index) {
  return std::uint64_t{index} << 1 | static_cast<unsigned>(service);
}

std::optional<ibv_ah_attr> path_of(rdma_cm_id& connection) {
  // It came with rdma-core 23. The queue pair is the second choice, since some drivers lose its service
  // level.
  static const auto ask_connection_manager = reinterpret_cast<int (*)(rdma_cm_id*, ibv_qp_attr*, int*)>(
      dlvsym(RTLD_DEFAULT, "rdma_init_qp_attr", "RDMACM_1.2"));
  ibv_qp_attr state{.qp_state = IBV_QPS_RTR};
  int filled = 0;
  ibv_qp_init_attr ignored{};
  const int failure = ask_connection_manager != nullptr
                          ? ask_connection_manager(&connection, &state, &filled)
                          : ibv_query_qp(connection.qp, &state, IBV_QP_AV, &ignored);
  return failure == 0 ? std::optional(state.ah_attr) : std::nullopt;
}

}  // namespace

Result<std::unique_ptr<Queues>> Queues::make(rdma_cm_id& id, Greeting wanted) {
  std::unique_ptr<Queues> queues(new Queues(id, wanted));
  if (const Status created = queues->create(); !created) return created.error();
  return queues;
}

Queues::~Queues() {
  if (id_.qp != nullptr) rdma_destroy_qp(&id_);
}

unsigned Queues::depth() const {
  return is_bulk() ? bulk_depth : ping_depth;
}

// Nobody looks at bulk data, so all of it shares one buffer.
std::span<std::uint8_t> Queues::slot(Service service, bool sending, unsigned index) {
  if (is_bulk()) return memory_;
  return std::span(memory_).subspan(slot_bytes * (std::size_t{4} * (index % ping_depth) +
                                                  2 * static_cast<std::size_t>(service) + (sending ? 1 : 0)),
                                    slot_bytes);
}

Status Queues::create() {
  memory_.resize(is_bulk() ? greeting_.message_bytes : slot_bytes * 4 * ping_depth);
  domain_.reset(ibv_alloc_pd(id_.verbs));
  if (domain_)
    // The parentheses avoid a macro, which without optimisation calls a function of rdma-core 28.
    region_.reset(
        (ibv_reg_mr)(domain_.get(), memory_.data(), memory_.size(), unsigned{IBV_ACCESS_LOCAL_WRITE}));
  if (!region_) return system_error("cannot register memory (see ulimit -l)", errno);
  channel_.reset(ibv_create_comp_channel(id_.verbs));
  if (channel_)
    completions_.reset(ibv_create_cq(id_.verbs, static_cast<int>(4 * depth()), nullptr, channel_.get(), 0));
  if (!completions_) return system_error("cannot create a completion queue", errno);
  fcntl(channel_->fd, F_SETFL, O_NONBLOCK);
  ibv_req_notify_cq(completions_.get(), 0);

  ibv_qp_init_attr wanted{.send_cq = completions_.get(),
                          .recv_cq = completions_.get(),
                          .cap = {depth(), depth(), 1, 1, 0},
                          .qp_type = IBV_QPT_RC,
                          .sq_sig_all = 1};
  if (ibv_qp_init_attr reliable = wanted; rdma_create_qp(&id_, domain_.get(), &reliable) != 0)
    return system_error("cannot create a queue pair", errno);
  if (!is_bulk()) create_datagram_queue(wanted);
  greeting_.datagram_queue = QueueNumber{datagrams_ ? datagrams_->qp_num : 0};
  for (const Service service : all_services) {
    for (unsigned index = 0; queue_of(service) != nullptr && index < depth(); ++index) {
      if (!post_receive(service, index)) return Error{"cannot post a receive buffer"};
    }
  }
  return Done{};
}

// iWARP has none, and then only RC is probed.
void Queues::create_datagram_queue(ibv_qp_init_attr wanted) {
  ibv_qp_attr state{};
  ibv_qp_init_attr ignored{};
  if (ibv_query_qp(id_.qp, &state, IBV_QP_PKEY_INDEX, &ignored) != 0) return;
  state = {.qkey = datagram_key, .pkey_index = state.pkey_index, .port_num = id_.port_num};
  wanted.qp_type = IBV_QPT_UD;
  datagrams_.reset(ibv_create_qp(domain_.get(), &wanted));
  for (const auto& [next, fields] :
       {std::pair<ibv_qp_state, int>{IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY},
        {IBV_QPS_RTR, 0},
        {IBV_QPS_RTS, IBV_QP_SQ_PSN}}) {
    state.qp_state = next;
    if (datagrams_ && ibv_modify_qp(datagrams_.get(), &state, IBV_QP_STATE | fields) != 0) datagrams_.reset();
  }
}

void Queues::pair_with(QueueNumber datagram_queue) {
  ibv_qp_attr state{.min_rnr_timer = receiver_not_ready_timer};
  ibv_modify_qp(id_.qp, &state, IBV_QP_MIN_RNR_TIMER);
  if (!datagrams_ || datagram_queue == QueueNumber{}) return;
  auto path = path_of(id_);
  if (!path) return;
  path->port_num = id_.port_num;
  datagram_path_.reset(ibv_create_ah(domain_.get(), &*path));
  peer_queue_ = datagram_queue;
}

bool Queues::post_receive(Service service, unsigned index) {
  const auto room = slot(service, false, index);
  ibv_sge piece{reinterpret_cast<std::uintptr_t>(room.data()), static_cast<std::uint32_t>(room.size()),
                region_->lkey};
  ibv_recv_wr request{work_id(service, index), nullptr, &piece, 1};
  ibv_recv_wr* refused = nullptr;
  return ibv_post_recv(queue_of(service), &request, &refused) == 0;
}

void Queues::post_send(Service service, std::span<std::uint8_t> content) {
  ibv_sge piece{reinterpret_cast<std::uintptr_t>(content.data()), static_cast<std::uint32_t>(content.size()),
                region_->lkey};
  ibv_send_wr request{.wr_id = work_id(service, 0), .sg_list = &piece, .num_sge = 1, .opcode = IBV_WR_SEND};
  if (service == Service::Datagram)
    request.wr.ud = {datagram_path_.get(), static_cast<std::uint32_t>(peer_queue_), datagram_key};
  ibv_send_wr* refused = nullptr;
  if (ibv_post_send(queue_of(service), &request, &refused) == 0) ++posted_[service];
}

void Queues::send(Service service, Sequence ping) {
  if (!offers(service) || posted_[service] - completed_[service] >= depth()) return;
  const auto content = slot(service, true, posted_[service]).first(sizeof(Message));
  std::ranges::copy(encode(ping), content.begin());
  post_send(service, content);
}

// Half the depth, so that the receiver has time to post its buffers again.
void Queues::send_bulk() {
  if (posted_[Service::Reliable] - completed_[Service::Reliable] < depth() / 2)
    post_send(Service::Reliable, memory_);
}

Status Queues::drain(bool arm, const std::function<void(Service, Sequence)>& on_ping) {
  if (arm) {
    ibv_cq* notified = nullptr;
    void* context = nullptr;
    while (ibv_get_cq_event(channel_.get(), &notified, &context) == 0) ibv_ack_cq_events(notified, 1);
    ibv_req_notify_cq(completions_.get(), 0);
  }
  // One pass over the whole queue: a peer that floods it cannot keep us here.
  std::array<ibv_wc, std::size_t{4} * bulk_depth> done;
  const int count = ibv_poll_cq(completions_.get(), static_cast<int>(4 * depth()), done.data());
  if (count < 0) return Error{"the completion queue failed"};
  for (const ibv_wc& work : std::span(done).first(count)) {
    if (work.status != IBV_WC_SUCCESS) return Error{ibv_wc_status_str(work.status)};
    const auto service = static_cast<Service>(work.wr_id & 1);
    const auto index = static_cast<unsigned>(work.wr_id >> 1);
    if (work.opcode == IBV_WC_SEND) {
      ++completed_[service];
      bytes_sent += greeting_.message_bytes;
      continue;
    }
    bytes_received += work.byte_len;
    const Wire received = Wire(slot(service, false, index)).part(0, work.byte_len);
    const auto ping =
        is_bulk()
            ? std::nullopt
            : decode_ping(received.part(service == Service::Datagram ? routing_header_bytes : 0).bytes());
    const bool from_peer = service == Service::Reliable || QueueNumber{work.src_qp} == peer_queue_;
    if (ping && from_peer) on_ping(service, *ping);
    if (!post_receive(service, index)) return Error{"cannot post a receive buffer"};
  }
  return Done{};
}

}  // namespace rdmawatch::probe
