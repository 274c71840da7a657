#include "rdmawatch/node/sources/netlink.hpp"

#include <libmnl/libmnl.h>
#include <sys/socket.h>

#include <linux/genetlink.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

namespace rdmawatch::netlink {
namespace {

constexpr std::size_t request_capacity = 512;
// The largest datagram that the kernel builds for a dump.
constexpr std::size_t reply_capacity = 32768;

struct Receiver {
  const std::function<void(Attributes)>& on_reply;
  std::size_t header_size;
};

int deliver(const nlmsghdr* message, void* context) {
  const auto& receiver = *static_cast<const Receiver*>(context);
  const Bytes payload(static_cast<const std::uint8_t*>(mnl_nlmsg_get_payload(message)),
                      mnl_nlmsg_get_payload_len(message));
  if (payload.size() >= receiver.header_size)
    receiver.on_reply(Attributes(payload.subspan(receiver.header_size)));
  return MNL_CB_OK;
}

}  // namespace

void Attributes::each(const std::function<bool(std::uint16_t, Bytes)>& visit) const {
  for (Bytes rest = bytes_; rest.size() >= sizeof(nlattr);) {
    const auto* attribute = reinterpret_cast<const nlattr*>(rest.data());
    if (!mnl_attr_ok(attribute, static_cast<int>(rest.size()))) return;
    if (!visit(mnl_attr_get_type(attribute),
               rest.subspan(sizeof(nlattr), mnl_attr_get_payload_len(attribute))))
      return;
    rest = rest.subspan(std::min<std::size_t>(MNL_ALIGN(attribute->nla_len), rest.size()));
  }
}

std::optional<Bytes> Attributes::find(std::uint16_t type) const {
  std::optional<Bytes> found;
  each([&](std::uint16_t candidate, Bytes payload) {
    if (candidate == type) found = payload;
    return !found;
  });
  return found;
}

std::vector<Bytes> Attributes::find_all(std::uint16_t type) const {
  std::vector<Bytes> found;
  each([&](std::uint16_t candidate, Bytes payload) {
    if (candidate == type) found.push_back(payload);
    return true;
  });
  return found;
}

std::vector<Attributes> Attributes::all_nested(std::uint16_t type) const {
  const std::vector<Bytes> found = find_all(type);
  return {found.begin(), found.end()};
}

std::string Attributes::text(std::uint16_t type) const {
  const Bytes payload = find(type).value_or(Bytes{});
  return {payload.begin(), std::ranges::find(payload, 0)};
}

Request::Request(std::uint16_t type, bool dump) : buffer_(request_capacity), dump_(dump) {
  nlmsghdr* header = mnl_nlmsg_put_header(buffer_.data());
  header->nlmsg_type = type;
  header->nlmsg_flags = NLM_F_REQUEST | (dump ? NLM_F_DUMP : 0);
  header->nlmsg_seq = 1;
}

nlmsghdr* Request::message() {
  return reinterpret_cast<nlmsghdr*>(buffer_.data());
}

void Request::put_header(const void* header, std::size_t size) {
  std::memcpy(mnl_nlmsg_put_extra_header(message(), size), header, size);
  header_size_ = MNL_ALIGN(size);
}

void Request::put_bytes(std::uint16_t type, const void* data, std::size_t size) {
  // What does not fit is left out, and the kernel then refuses the request.
  mnl_attr_put_check(message(), buffer_.size(), type, size, data);
}

void Request::put_nested(std::uint16_t type, const std::function<void()>& fill) {
  nlattr* nest = mnl_attr_nest_start(message(), type);
  fill();
  mnl_attr_nest_end(message(), nest);
}

Status Request::send(int bus, const std::function<void(Attributes)>& on_reply) {
  // The kernel answers before sendto() returns, so an empty socket means that no reply will come.
  const std::unique_ptr<mnl_socket, int (*)(mnl_socket*)> socket(
      mnl_socket_open2(bus, SOCK_CLOEXEC | SOCK_NONBLOCK), mnl_socket_close);
  if (!socket || mnl_socket_sendto(socket.get(), message(), message()->nlmsg_len) < 0)
    return system_error("netlink", errno);
  const auto reply = std::make_unique_for_overwrite<std::array<std::uint8_t, reply_capacity>>();
  Receiver receiver{on_reply, header_size_};
  while (true) {
    const ssize_t size = mnl_socket_recvfrom(socket.get(), reply->data(), reply->size());
    const int outcome = size < 0 ? MNL_CB_ERROR : mnl_cb_run(reply->data(), size, 1, 0, deliver, &receiver);
    if (outcome == MNL_CB_ERROR) return system_error("netlink", errno);
    if (outcome == MNL_CB_STOP || !dump_) return Done{};
  }
}

Request generic_request(std::uint16_t family, std::uint8_t command, bool dump) {
  Request request(family, dump);
  const genlmsghdr header{.cmd = command, .version = 1};
  request.put_header(&header, sizeof(header));
  return request;
}

Result<std::uint16_t> find_family(const std::string& name) {
  Request request = generic_request(GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
  request.put_text(CTRL_ATTR_FAMILY_NAME, name);
  std::optional<std::uint16_t> family;
  const Status sent = request.send(
      NETLINK_GENERIC, [&](Attributes reply) { family = reply.get<std::uint16_t>(CTRL_ATTR_FAMILY_ID); });
  if (family) return *family;
  return sent || sent.error().code == ENOENT ? system_error(name + " netlink", EOPNOTSUPP) : sent.error();
}

}  // namespace rdmawatch::netlink
