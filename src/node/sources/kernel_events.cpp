#include "rdmawatch/node/sources/kernel_events.hpp"

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>

#include <cerrno>
#include <memory>

#include "rdmawatch/node/sources/netlink.hpp"

namespace rdmawatch {
namespace {

constexpr unsigned kernel_uevents = 1;

int note_link(const nlmsghdr* message, void* context) {
  const Bytes payload(static_cast<const std::uint8_t*>(mnl_nlmsg_get_payload(message)),
                      mnl_nlmsg_get_payload_len(message));
  if (payload.size() >= sizeof(ifinfomsg)) {
    static_cast<Changes*>(context)->netdevs.insert(
        netlink::Attributes(payload.subspan(sizeof(ifinfomsg))).text(IFLA_IFNAME));
  }
  return MNL_CB_OK;
}

}  // namespace

std::vector<KernelEvents> KernelEvents::subscribe() {
  std::vector<KernelEvents> subscriptions;
  for (const auto& [bus, groups] : std::initializer_list<std::pair<int, unsigned>>{
           {NETLINK_ROUTE, RTMGRP_LINK}, {NETLINK_KOBJECT_UEVENT, kernel_uevents}}) {
    FileDescriptor handle(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, bus));
    const sockaddr_nl address{.nl_family = AF_NETLINK, .nl_groups = groups};
    if (handle && bind(handle.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0) {
      subscriptions.push_back({std::move(handle), bus});
    }
  }
  return subscriptions;
}

Changes KernelEvents::drain() const {
  using namespace std::string_view_literals;
  Changes changes;
  const auto buffer = std::make_unique_for_overwrite<std::array<char, 32768>>();
  // Bounded, so that a storm of events cannot hold the loop.
  for (int read = 0; read < 256; ++read) {
    const ssize_t size = recv(socket_.get(), buffer->data(), buffer->size(), 0);
    if (size < 0 && errno != ENOBUFS) break;
    if (size < 0) {
      changes.anything = true;
    } else if (bus_ == NETLINK_ROUTE) {
      mnl_cb_run(buffer->data(), size, 0, 0, note_link, &changes);
    } else {
      changes.devices |=

          std::string_view(buffer->data(), size).find("\0SUBSYSTEM=infiniband\0"sv) != std::string_view::npos;
    }
  }
  return changes;
}

}  // namespace rdmawatch
