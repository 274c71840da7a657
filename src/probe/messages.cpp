#include "rdmawatch/probe/messages.hpp"

namespace rdmawatch::probe {
namespace {

enum class Kind : std::uint8_t { Hello = 1, Refuse, Ping };

constexpr std::uint32_t magic_value = 0x52445731;  // "RDW1"
constexpr BitField magic{0, 32}, kind_field{32, 8}, detail{40, 8}, size_field{64, 32}, queue_field{104, 24},
    sequence_field{64, 64};

Message start_message(Kind kind, std::uint8_t detail_value = 0) {
  Message message{};
  put_field(message, magic, magic_value);
  put_field(message, kind_field, static_cast<unsigned>(kind));
  put_field(message, detail, detail_value);
  return message;
}

bool is_of_kind(Wire wire, Kind kind) {
  return wire.size() >= sizeof(Message) && wire.get(magic) == magic_value &&
         wire.get<Kind>(kind_field) == kind;
}

}  // namespace

std::string_view to_string(Refusal refusal) {
  if (refusal == Refusal::NotAllowed) return "it does not allow this address";
  if (refusal == Refusal::NoResources) return "it cannot get a queue pair or register memory";
  return refusal == Refusal::Full ? "it has too many connections" : "it does not serve this kind of test";
}

Message encode(const Greeting& greeting) {
  Message message = start_message(Kind::Hello, static_cast<std::uint8_t>(greeting.purpose));
  put_field(message, size_field, greeting.message_bytes);
  put_field(message, queue_field, static_cast<std::uint32_t>(greeting.datagram_queue));
  return message;
}

Message encode(Refusal refusal) {
  return start_message(Kind::Refuse, static_cast<std::uint8_t>(refusal));
}

Message encode(Sequence ping) {
  Message message = start_message(Kind::Ping);
  put_field(message, sequence_field, static_cast<std::uint64_t>(ping));
  return message;
}

std::optional<Greeting> decode_greeting(Bytes bytes) {
  const Wire wire(bytes);
  const Greeting greeting{wire.get<Purpose>(detail), wire.get(size_field),
                          wire.get<QueueNumber>(queue_field)};
  const bool sized = greeting.purpose == Purpose::Bandwidth && greeting.message_bytes > 0 &&
                     greeting.message_bytes <= largest_message;
  // Queues 0 and 1 are the management agents', and the last number means multicast.
  const bool ordinary_queue =
      greeting.datagram_queue != QueueNumber{1} && greeting.datagram_queue != QueueNumber{0xffffff};
  return is_of_kind(wire, Kind::Hello) && (greeting.purpose == Purpose::Latency || sized) && ordinary_queue
             ? std::optional(greeting)
             : std::nullopt;
}

std::optional<Refusal> decode_refusal(Bytes bytes) {
  return is_of_kind(Wire(bytes), Kind::Refuse) ? std::optional(Wire(bytes).get<Refusal>(detail))
                                               : std::nullopt;
}

std::optional<Sequence> decode_ping(Bytes bytes) {
  return is_of_kind(Wire(bytes), Kind::Ping) ? std::optional(Wire(bytes).get<Sequence>(sequence_field))
                                             : std::nullopt;
}

}  // namespace rdmawatch::probe
