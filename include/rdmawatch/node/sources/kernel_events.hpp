#pragma once

#include <set>
#include <string>
#include <vector>

#include "rdmawatch/base/io/file.hpp"

namespace rdmawatch {

// What the kernel's notifications say may have changed. They only bring reads forward: nothing is believed
// from them.
struct Changes {
  bool devices = false;
  bool anything = false;          // notifications were lost
  std::set<std::string> netdevs;  // whose link, name or bond changed
};

// A subscription to one kind of notification.
class KernelEvents {
 public:
  // Link events and device uevents, as far as they can be had. Not RDMA netlink's own events: a socket for
  // those would keep ib_core from being unloaded, as a driver upgrade must.
  static std::vector<KernelEvents> subscribe();

  int descriptor() const { return socket_.get(); }
  // Reads what is waiting, without blocking.
  Changes drain() const;

 private:
  KernelEvents(FileDescriptor socket, int bus) : socket_(std::move(socket)), bus_(bus) {}

  FileDescriptor socket_;
  int bus_;
};

}  // namespace rdmawatch
