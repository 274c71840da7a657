// Why a link went down, in words.
#include <fmt/format.h>

#include "rdmawatch/fabric/topology/phy.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr std::string_view by_command = "it was taken down by a command";
constexpr std::string_view by_command_with_errors =
    "it was taken down by a command while it had many bit errors";
constexpr std::string_view lost_signal = "the receiver lost its lock on the signal";
constexpr std::string_view far_end_off = "the far end was disabled or put to sleep";

// By NVIDIA's code.
// clang-format off
constexpr auto down_reasons = std::to_array<std::string_view>({
  "no reason is given", "the reason is unknown", "there were too many bit errors",
  lost_signal, lost_signal, lost_signal, lost_signal,
  "a buffer of the receiver overflowed", "the receiver lost track of the clock", "there were too many minor errors",
  "a retransmission timed out", "heartbeats were lost", "credits stopped coming",
  "there were too many link integrity errors", "a buffer was overrun",
  by_command, by_command_with_errors, by_command, by_command_with_errors, by_command,
  "the far end reported a fault", "the far end began to train anew", by_command,
  "the cable was unplugged", "the module could not be read", "the module shut down from heat",
  "the module drew too much current", "the module needs more power than the port has",
  "the raw bit error ratio was too high", "the effective bit error ratio was too high",
  "the symbol error ratio was too high", "credits stopped coming",
  far_end_off, far_end_off, far_end_off, "the far end shut down from heat", "the far end was forced down",
  "the far end was reset", "the node was reset", "too much had to be sent again", "the hardware forced it down",
});
// clang-format on

std::string in_words(LinkDown::Reason reason) {
  const auto code = static_cast<std::size_t>(reason);
  return code < down_reasons.size() ? std::string(down_reasons.at(code))
                                    : fmt::format("NVIDIA's reason {}", code);
}

}  // namespace

std::string reason_of(const LinkDown& down) {
  constexpr LinkDown::Reason unknown{1};
  const bool far_knows_better =
      down.far_reason > unknown && (down.blame == LinkDown::Blame::FarEnd || down.reason <= unknown);
  return in_words(far_knows_better ? down.far_reason : down.reason);
}

std::string describe(const LinkDown& down, const std::string& near, const std::string& far) {
  if (down.blame == LinkDown::Blame::Unknown) return reason_of(down);
  return fmt::format("{}, and the end to blame is {}", reason_of(down),
                     down.blame == LinkDown::Blame::ThisEnd ? near : far);
}

}  // namespace rdmawatch::fabric
