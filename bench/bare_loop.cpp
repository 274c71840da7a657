// The floor for a sweep: its performance Gets, pipelined, with nothing done about the answers.
// Reads lines of `LID PORT`, and prints the requests, the failures and the seconds that they took.

#include <infiniband/umad.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <iostream>
#include <vector>

namespace {

constexpr std::size_t window = 64;
constexpr int mad_size = 256, timeout_ms = 2000;
constexpr std::uint8_t performance_class = 4, port_counters = 0x12, port_counters_extended = 0x1d;

struct Get {
  int lid;
  std::uint8_t port, attribute;
};

struct alignas(ib_user_mad) Packet {
  std::array<std::uint8_t, sizeof(ib_user_mad) + mad_size> bytes{};
  std::uint8_t* mad() { return static_cast<std::uint8_t*>(umad_get_mad(this)); }
};

bool send(int port, int agent, const Get& get, std::size_t transaction) {
  Packet packet;
  std::uint8_t* mad = packet.mad();
  mad[0] = mad[2] = mad[3] = 1;  // the two versions, and Get
  mad[1] = performance_class;
  for (int byte = 0; byte < 4; ++byte) mad[15 - byte] = static_cast<std::uint8_t>(transaction >> 8 * byte);
  mad[17] = get.attribute;
  mad[65] = get.port;
  umad_set_addr(&packet, get.lid, 1, 0, static_cast<int>(0x80010000));
  return umad_send(port, agent, &packet, mad_size, timeout_ms, 0) == 0;
}

int fail(const char* step) {
  std::perror(step);
  return 1;
}

}  // namespace

int main() {
  std::vector<Get> gets;
  for (int lid = 0, port = 0; std::cin >> lid >> port;) {
    for (const std::uint8_t attribute : {port_counters, port_counters_extended})
      gets.push_back({lid, static_cast<std::uint8_t>(port), attribute});
  }
  const int port = umad_open_port(nullptr, 0);
  const int agent = port < 0 ? port : umad_register(port, performance_class, 1, 0, nullptr);
  if (agent < 0) return fail("cannot open the port");

  const auto started = std::chrono::steady_clock::now();
  std::size_t failures = 0;
  for (std::size_t sent = 0, received = 0; received < gets.size(); ++received) {
    for (; sent < gets.size() && sent < received + window; ++sent) {
      if (!send(port, agent, gets[sent], sent + 1)) return fail("cannot send");
    }
    Packet packet;
    int length = mad_size;
    if (umad_recv(port, &packet, &length, 2 * timeout_ms) < 0) return fail("cannot receive");
    if (umad_status(&packet) != 0 || packet.mad()[4] != 0 || packet.mad()[5] != 0) ++failures;
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started;
  umad_close_port(port);
  std::printf("%zu %zu %.6f\n", gets.size(), failures, elapsed.count());
  return failures == 0 ? 0 : 1;
}
