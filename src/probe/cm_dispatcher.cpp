#include "cm_dispatcher.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "rdmawatch/base/io/file.hpp"

namespace rdmawatch::probe {
namespace {

constexpr Duration removal_look_interval = 500ms;

ino_t inode_of(const std::string& path) {
  struct stat file{};
  return stat(path.c_str(), &file) == 0 ? file.st_ino : 0;
}

ino_t inode_of(int descriptor) {
  struct stat file{};
  return fstat(descriptor, &file) == 0 && S_ISCHR(file.st_mode) ? file.st_ino : 0;
}

}  // namespace

rdma_conn_param connection_parameters(const Message& greeting) {
  return {.private_data = greeting.data(),
          .private_data_len = sizeof(greeting),
          .retry_count = 7,
          .rnr_retry_count = 7};
}

void shorten_ack_timeout(rdma_cm_id& id) {
  std::uint8_t exponent = 14;
  rdma_set_option(&id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &exponent, sizeof(exponent));
}

CmEndpoint::CmEndpoint(CmDispatcher& dispatcher) : dispatcher_(dispatcher) {
  dispatcher_.endpoints_.insert(this);
}

CmEndpoint::~CmEndpoint() {
  hang_up({});
  dispatcher_.endpoints_.erase(this);
}

Status CmEndpoint::open() {
  hang_up({});
  rdma_cm_id* created = nullptr;
  if (rdma_create_id(dispatcher_.channel_.get(), &created, this, RDMA_PS_TCP) != 0)
    return system_error("the RDMA connection manager refuses", errno);
  id.reset(created);
  return Done{};
}

void CmEndpoint::hang_up(std::string why) {
  if (queues) rdma_disconnect(id.get());
  queues.reset();
  id.reset();
  failure = std::move(why);
}

Result<std::unique_ptr<CmDispatcher>> CmDispatcher::open() {
  auto dispatcher = std::make_unique<CmDispatcher>();
  dispatcher->channel_.reset(rdma_create_event_channel());
  if (!dispatcher->channel_)
    return system_error(
        "probes need an RDMA device, the modules ib_uverbs and rdma_ucm, and access to /dev/infiniband",
        errno);
  fcntl(dispatcher->channel_->fd, F_SETFL, O_NONBLOCK);
  return dispatcher;
}

void CmDispatcher::remember(ibv_context& device) {
  const std::scoped_lock lock(opened_mutex_);
  const char* path = device.device->dev_path;
  opened_[&device] = {path, inode_of(path), device.cmd_fd, device.async_fd, inode_of(device.cmd_fd)};
}

// With some drivers, removing a device waits until every program has closed it, and librdmacm never closes
// one that it has opened. So its descriptors are pointed elsewhere; the library drops the husk when it next
// lists the devices.
void CmDispatcher::release_removed_devices() {
  const std::scoped_lock lock(opened_mutex_);
  std::erase_if(opened_, [&](const auto& entry) {
    const auto& [device, opened] = entry;
    if (inode_of(opened.sysfs_path) == opened.sysfs_inode) return false;
    for (CmEndpoint* endpoint : endpoints_) {
      if (endpoint->id && endpoint->id->verbs == device) endpoint->hang_up("the device was removed");
    }
    const FileDescriptor nothing(::open("/dev/null", O_RDWR | O_CLOEXEC));
    if (opened.command_inode != 0 && inode_of(opened.command_descriptor) == opened.command_inode) {
      dup3(nothing.get(), opened.event_descriptor, O_CLOEXEC);
      dup3(nothing.get(), opened.command_descriptor, O_CLOEXEC);
    }
    return true;
  });
}

void CmDispatcher::take_events() {
  constexpr int most_at_once = 64;
  rdma_cm_event* raw = nullptr;
  for (int count = 0; count < most_at_once && rdma_get_cm_event(channel_.get(), &raw) == 0; ++count) {
    const auto* data = static_cast<const std::uint8_t*>(raw->param.conn.private_data);
    const CmEvent event{
        raw->event, raw->id, {data, data + (data == nullptr ? 0 : raw->param.conn.private_data_len)}};
    rdma_ack_cm_event(raw);
    if (event.id->verbs != nullptr && event.type == RDMA_CM_EVENT_CONNECT_REQUEST) remember(*event.id->verbs);
    static_cast<CmEndpoint*>(event.id->context)->on_event(event);
  }
}

void CmDispatcher::drain(CmEndpoint& endpoint, bool arm) {
  const Status drained = endpoint.queues->drain(arm, std::bind_front(&CmEndpoint::on_ping, &endpoint));
  if (!drained) endpoint.hang_up(drained.error().message);
}

void CmDispatcher::poll_queues() {
  for (CmEndpoint* endpoint : endpoints_) {
    if (endpoint->queues) drain(*endpoint, false);
  }
}

void CmDispatcher::wait(MonoTime until, int interrupt) {
  std::vector<pollfd> waiting{{channel_->fd, POLLIN, 0}, {interrupt, POLLIN, 0}};
  std::vector<CmEndpoint*> owners;
  for (CmEndpoint* endpoint : endpoints_) {
    if (!endpoint->queues) continue;
    waiting.push_back({endpoint->queues->descriptor(), POLLIN, 0});
    owners.push_back(endpoint);
  }
  const MonoTime end = std::min(until, next_look_);
  const auto patience =
      std::chrono::ceil<std::chrono::milliseconds>(std::clamp<Duration>(end - Instant::now().mono, 0s, 1h));
  poll(waiting.data(), waiting.size(), static_cast<int>(patience.count()));

  for (std::size_t index = 0; index < owners.size(); ++index) {
    if (waiting[index + 2].revents != 0) drain(*owners[index], true);
  }
  if (waiting[0].revents != 0) take_events();
  if (const MonoTime now = Instant::now().mono; now >= next_look_) {
    next_look_ = now + removal_look_interval;
    release_removed_devices();
  }
}

}  // namespace rdmawatch::probe
