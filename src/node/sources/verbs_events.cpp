#include "rdmawatch/node/sources/verbs_events.hpp"

#include <fcntl.h>
#include <infiniband/verbs.h>
#include <poll.h>

#include <thread>

#include "rdmawatch/node/sources/sysfs.hpp"

namespace rdmawatch {
namespace {

using Context = std::unique_ptr<ibv_context, int (*)(ibv_context*)>;

constexpr int look_up_every_ms = 500;
constexpr Duration reopen_after = 5s;

Result<Context> open_device(const std::string& name) {
  const std::unique_ptr<ibv_device*, void (*)(ibv_device**)> list(ibv_get_device_list(nullptr),
                                                                  ibv_free_device_list);
  for (ibv_device** device = list.get(); device != nullptr && *device != nullptr; ++device) {
    if (name != ibv_get_device_name(*device)) continue;
    Context context(ibv_open_device(*device), ibv_close_device);
    if (!context)
      return system_error("verbs events need read and write access to /dev/infiniband/uverbs*", errno);
    fcntl(context->async_fd, F_SETFL, O_NONBLOCK);
    return context;
  }
  return Error{"verbs events need the module ib_uverbs, /dev/infiniband and the device's libibverbs provider",
               ENODEV};
}

const char* name_of(ibv_event_type type) {
  switch (type) {
    case IBV_EVENT_DEVICE_FATAL:
      return "device_fatal";
    case IBV_EVENT_PORT_ACTIVE:
      return "port_active";
    case IBV_EVENT_PORT_ERR:
      return "port_err";
    case IBV_EVENT_LID_CHANGE:
      return "lid_change";
    case IBV_EVENT_PKEY_CHANGE:
      return "pkey_change";
    case IBV_EVENT_SM_CHANGE:
      return "sm_change";
    case IBV_EVENT_CLIENT_REREGISTER:
      return "client_reregister";
    case IBV_EVENT_GID_CHANGE:
      return "gid_change";
    default:
      return "other";
  }
}

void listen(ibv_context& context, const std::atomic<bool>& stop, const VerbsEvents::Report& report) {
  // The kernel takes this folder away first, and with some drivers then waits for us to close.
  const auto being_removed = [&] { return !path_exists(context.device->dev_path); };
  while (!stop && !being_removed()) {
    pollfd waiting{context.async_fd, POLLIN, 0};
    if (poll(&waiting, 1, look_up_every_ms) <= 0) continue;
    ibv_async_event event{};
    if (ibv_get_async_event(&context, &event) != 0) return;
    ibv_ack_async_event(&event);
    const bool fatal = event.event_type == IBV_EVENT_DEVICE_FATAL;
    // An orderly removal is announced as a fatal error too.
    if (fatal && being_removed()) return;
    Notice notice{.kind = name_of(event.event_type),
                  .text = std::string("verbs event: ") + ibv_event_type_str(event.event_type),
                  .fatal = fatal};
    if (!fatal) notice.port = static_cast<PortNumber>(event.element.port_num);
    report(notice);
    if (fatal) return;
  }
}

}  // namespace

VerbsEvents::VerbsEvents(const std::string& device, Report report) {
  std::thread([device, report = std::move(report), stop = stop_] {
    // udev may not have made the device node yet, so one failure is not worth a word.
    for (unsigned failures = 0; !*stop;) {
      if (auto context = open_device(device)) {
        failures = 0;
        listen(**context, *stop, report);
      } else if (++failures == 2) {
        report(context.error());
      }
      const MonoTime again = Instant::now().mono + reopen_after * std::min(failures * failures, 60U) / 5 + 1s;
      while (!*stop && Instant::now().mono < again) poll(nullptr, 0, look_up_every_ms);
    }
  }).detach();
}

}  // namespace rdmawatch
