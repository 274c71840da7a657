#pragma once

#include <array>
#include <optional>

#include "rdmawatch/base/bytes.hpp"

namespace rdmawatch::probe {

enum class Purpose : std::uint8_t { Latency = 1, Bandwidth };
enum class QueueNumber : std::uint32_t {};
enum class Sequence : std::uint64_t {};

inline constexpr std::uint32_t largest_message = 1 << 20;

// What each side says while the connection is set up.
struct Greeting {
  Purpose purpose = Purpose::Latency;
  std::uint32_t message_bytes = 0;  // of a bandwidth test
  QueueNumber datagram_queue{};     // 0 if there is none
};

enum class Refusal : std::uint8_t { NotAllowed = 1, Full, WrongPurpose, NoResources };
std::string_view to_string(Refusal refusal);

using Message = std::array<std::uint8_t, 16>;

Message encode(const Greeting& greeting);
Message encode(Refusal refusal);
Message encode(Sequence ping);
// Nothing if the bytes are not ours, or not of this kind.
std::optional<Greeting> decode_greeting(Bytes bytes);
std::optional<Refusal> decode_refusal(Bytes bytes);
std::optional<Sequence> decode_ping(Bytes bytes);

}  // namespace rdmawatch::probe
