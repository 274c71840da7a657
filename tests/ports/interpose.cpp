// The functions of libibumad and of the C library that this library stands in for.

// The fortified header would define poll itself.
#undef _FORTIFY_SOURCE

#include <poll.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <mutex>
#include <thread>

#include "kernel.hpp"
#include "next.hpp"

namespace {

using namespace ports;

// Recursive, because libibumad calls its own functions through these.
std::recursive_mutex guard;
// ibsim's library takes all higher descriptors for its own.
std::array<std::atomic<bool>, 1024> open_ports;
thread_local bool starting = false;

bool is_port(int descriptor) {
  return static_cast<std::size_t>(descriptor) < open_ports.size() && open_ports[descriptor];
}

// Never destroyed: a program may close its port while it exits.
Kernel& kernel() {
  static Kernel& only = *[] {
    starting = true;
    scenario::refresh();
    auto* made = new Kernel;
    starting = false;
    return made;
  }();
  return only;
}

template <typename Read>
auto with_devices(Read read) {
  const std::scoped_lock lock(guard);
  if (!starting) {
    scenario::refresh();
    kernel().subnet().publish_devices();
  }
  return read();
}

// libibumad returns a number of its own for some failures, and leaves the cause in errno.
int reported(int result, int instead = 0) {
  if (result >= 0) return result;
  errno = -result;
  return instead != 0 ? -instead : result;
}

int mark_ready(std::span<pollfd> wanted) {
  int ready = 0;
  for (pollfd& one : wanted) {
    if (is_port(one.fd)) {
      one.revents = static_cast<short>(kernel().readable(one.fd) ? one.events & POLLIN : 0);
    } else {
      NEXT(poll)(&one, 1, 0);
    }
    ready += one.revents != 0 ? 1 : 0;
  }
  return ready;
}

int wait_for(std::span<pollfd> wanted, int timeout_ms) {
  // Other descriptors, and other threads' answers, are noticed this often.
  constexpr double longest_nap = 0.01;
  const double deadline = now() + (timeout_ms < 0 ? 1e9 : timeout_ms / 1000.0);
  while (true) {
    std::unique_lock lock(guard);
    const double due = kernel().advance();
    if (const int ready = mark_ready(wanted); ready > 0 || now() >= deadline) return ready;
    const Simulator& simulator = kernel().subnet().simulator();
    const bool idle = simulator.idle();
    lock.unlock();
    const double nap = std::clamp(std::min(due, deadline) - now(), 0.0, longest_nap);
    if (idle) {
      std::this_thread::sleep_for(std::chrono::duration<double>(nap));
    } else {
      simulator.wait(nap);
    }
  }
}

}  // namespace

// The names of the parameters are those of the headers.
extern "C" {

// NOLINTNEXTLINE(*-avoid-c-arrays): the library's own type.
int umad_get_cas_names(char cas[][UMAD_CA_NAME_LEN], int max) {
  return with_devices([&] { return NEXT(umad_get_cas_names)(cas, max); });
}

umad_device_node* umad_get_ca_device_list() {
  return with_devices([] { return NEXT(umad_get_ca_device_list)(); });
}

int umad_get_ca(const char* ca_name, umad_ca_t* ca) {
  return with_devices([&] { return NEXT(umad_get_ca)(ca_name, ca); });
}

int umad_get_port(const char* ca_name, int portnum, umad_port_t* port) {
  return with_devices([&] { return NEXT(umad_get_port)(ca_name, portnum, port); });
}

int umad_open_port(const char* ca_name, int portnum) {
  const std::scoped_lock lock(guard);
  umad_port_t port{};
  if (umad_get_port(ca_name, portnum, &port) < 0) return reported(-ENODEV);
  const std::string device = port.ca_name;
  umad_release_port(&port);
  const int descriptor = kernel().open(device);
  if (descriptor >= 0) open_ports.at(descriptor) = true;
  return reported(descriptor, EIO);
}

int umad_close_port(int portid) {
  if (!is_port(portid)) return reported(-EINVAL);
  const std::scoped_lock lock(guard);
  open_ports[portid] = false;
  kernel().close(portid);
  return 0;
}

int umad_register(int portid, int mgmt_class, int /*mgmt_version*/, uint8_t /*rmpp_version*/,
                  long* /*method_mask*/) {
  const std::scoped_lock lock(guard);
  return reported(is_port(portid) ? kernel().add_agent(portid, mgmt_class) : -EBADF, EPERM);
}

int umad_unregister(int portid, int /*agentid*/) {
  return is_port(portid) ? 0 : reported(-EBADF);
}

int umad_send(int portid, int agentid, void* umad, int length, int timeout_ms, int retries) {
  if (!is_port(portid)) return reported(-EBADF, EIO);
  const std::scoped_lock lock(guard);
  scenario::refresh();
  const View mad(static_cast<const std::uint8_t*>(umad_get_mad(umad)), length);
  return reported(kernel().send(portid, agentid, *static_cast<ib_user_mad*>(umad), mad, timeout_ms, retries),
                  EIO);
}

int umad_poll(int portid, int timeout_ms) {
  if (!is_port(portid)) return reported(-EBADF, EIO);
  pollfd wanted{portid, POLLIN, 0};
  return wait_for({&wanted, 1}, timeout_ms) > 0 ? 0 : -ETIMEDOUT;
}

int umad_recv(int portid, void* umad, int* length, int timeout_ms) {
  const int waited = umad_poll(portid, timeout_ms);
  if (waited == -EIO) return waited;
  if (waited < 0) return reported(timeout_ms == 0 ? -EAGAIN : waited);
  const std::scoped_lock lock(guard);
  errno = 0;
  return reported(kernel().receive(portid, *static_cast<ib_user_mad*>(umad), *length));
}

int poll(pollfd* fds, nfds_t nfds, int timeout) {
  const std::span wanted(fds, nfds);
  return std::ranges::any_of(wanted, is_port, &pollfd::fd) ? wait_for(wanted, timeout)
                                                           : NEXT(poll)(fds, nfds, timeout);
}

int __poll_chk(pollfd* fds, nfds_t nfds, int timeout, std::size_t /*size*/) {
  return poll(fds, nfds, timeout);
}

}  // extern "C"
