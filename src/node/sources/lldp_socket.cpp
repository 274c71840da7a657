#include <arpa/inet.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>

#include "rdmawatch/node/sources/lldp.hpp"

namespace rdmawatch {

Result<LldpSocket> LldpSocket::open(const std::string& netdev) {
  // Without a protocol it receives nothing until it is bound, so no other netdev's frame slips in.
  FileDescriptor socket(::socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket) return system_error("listening to LLDP needs CAP_NET_RAW", errno);
  const unsigned index = if_nametoindex(netdev.c_str());
  const sockaddr_ll address{
      .sll_family = AF_PACKET, .sll_protocol = htons(0x88cc), .sll_ifindex = static_cast<int>(index)};
  const packet_mreq nearest_bridge{
      static_cast<int>(index), PACKET_MR_MULTICAST, 6, {0x01, 0x80, 0xc2, 0x00, 0x00, 0x0e}};
  const int on = 1;
  if (index == 0 || setsockopt(socket.get(), SOL_SOCKET, SO_TIMESTAMP, &on, sizeof(on)) != 0 ||
      setsockopt(socket.get(), SOL_PACKET, PACKET_ADD_MEMBERSHIP, &nearest_bridge, sizeof(nearest_bridge)) !=
          0 ||
      bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0)
    return system_error("cannot listen to LLDP on " + netdev, errno);
  return LldpSocket(std::move(socket), index);
}

bool LldpSocket::listens_on(const std::string& netdev) const {
  return if_nametoindex(netdev.c_str()) == index_;
}

void LldpSocket::drain(LldpMemory& memory) const {
  constexpr int most_frames = 2000;
  std::vector<std::uint8_t> frame(9216);
  for (int count = 0; count < most_frames; ++count) {
    sockaddr_ll sender{};
    iovec content{frame.data(), frame.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(timeval))> control{};
    msghdr message{&sender, sizeof(sender), &content, 1, control.data(), control.size()};
    const ssize_t size = recvmsg(socket_.get(), &message, 0);
    // A link that went down is reported once, before the frames that are waiting.
    if (size < 0 && errno == ENETDOWN) continue;
    if (size < 0) return;
    const cmsghdr* stamp = CMSG_FIRSTHDR(&message);
    if (stamp == nullptr || sender.sll_pkttype == PACKET_OUTGOING) continue;
    timeval arrived{};
    std::memcpy(&arrived, CMSG_DATA(stamp), sizeof(arrived));
    const Instant now = Instant::now();
    const Duration age = now.wall - (WallTime(std::chrono::seconds(arrived.tv_sec)) +
                                     std::chrono::microseconds(arrived.tv_usec));
    memory.hear(Bytes(frame).first(size), now.mono - std::max(age, Duration::zero()));
  }
}

}  // namespace rdmawatch
