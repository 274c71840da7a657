#include "simulator.hpp"

#include <infiniband/umad.h>

#include <array>
#include <cmath>
#include <memory>

#include "next.hpp"
#include "scenario.hpp"

namespace ports {
namespace {

// ibsim's library fills the rest of a datagram from beyond its buffer.
constexpr std::size_t sound_bytes = 224;

struct alignas(ib_user_mad) Packet {
  std::array<std::uint8_t, sizeof(ib_user_mad) + mad_size> bytes{};
  Span mad() { return Span(bytes).subspan(sizeof(ib_user_mad)); }
};

}  // namespace

Simulator::Simulator() : descriptor_(NEXT(umad_open_port)(simulated_device, 0)) {
  if (descriptor_ < 0)
    fail("cannot open ibsim's port; libumad2sim.so must follow this library in LD_PRELOAD");
}

int Simulator::agent_for(unsigned management_class) {
  const auto [agent, added] = agents_.try_emplace(management_class);
  if (added)
    agent->second = NEXT(umad_register)(descriptor_, static_cast<int>(management_class), 1, 0, nullptr);
  return agent->second;
}

unsigned Simulator::ask(unsigned lid, View mad, Handler handler) {
  const unsigned management_class = number(mad, header::management_class), ticket = ++last_ticket_;
  Packet packet;
  std::ranges::copy(mad.first(mad_size), packet.mad().begin());
  put(packet.mad(), header::agent, 0);
  put(packet.mad(), header::transaction, ticket);
  umad_set_addr(&packet, static_cast<int>(lid), is_smp(management_class) ? 0 : 1, 0, 0);
  if (NEXT(umad_send)(descriptor_, agent_for(management_class), &packet, mad_size, 1000, 0) < 0)
    fail("cannot send to ibsim");
  waiting_.emplace(ticket, std::move(handler));
  return ticket;
}

std::optional<Bytes> Simulator::ask_now(unsigned lid, View mad) {
  std::optional<Bytes> found;
  const unsigned ticket =
      ask(lid, mad, [&](const std::optional<Bytes>& answer) { found = attribute_of(answer); });
  for (const double deadline = now() + 10; waiting_.contains(ticket) && now() < deadline; collect())
    wait(0.1);
  forget(ticket);
  return found;
}

void Simulator::collect() {
  while (NEXT(umad_poll)(descriptor_, 0) == 0) {
    Packet packet;
    int length = mad_size;
    if (NEXT(umad_recv)(descriptor_, &packet, &length, 0) < 0) return;
    const auto entry = waiting_.extract(number(packet.mad(), header::transaction));
    if (entry.empty()) continue;
    std::ranges::fill(packet.mad().subspan(sound_bytes), 0);
    const Span mad = packet.mad().first(length);
    entry.mapped()(umad_status(&packet) == 0 ? std::optional(Bytes(mad.begin(), mad.end())) : std::nullopt);
  }
}

void Simulator::wait(double seconds) const {
  NEXT(umad_poll)(descriptor_, static_cast<int>(std::ceil(seconds * 1000)));
}

std::optional<Bytes> attribute_of(const std::optional<Bytes>& answer) {
  if (!answer || answer->size() < mad_size || get(*answer, header::status) != 0) return std::nullopt;
  return Bytes(answer->begin() + data_start, answer->begin() + 2 * data_start);
}

}  // namespace ports
