#pragma once

#include "wire.hpp"

namespace ports {

using PKeys = std::vector<unsigned>;
constexpr unsigned full_member = 0x8000, partition_bits = 0x7fff;

inline PKeys keys_in(View block) {
  PKeys keys;
  for (std::size_t index = 0; index < 32; ++index) keys.push_back(number(block, bytes_at(2 * index, 2)));
  return keys;
}

// Two limited members cannot talk.
inline bool accepts(const PKeys& table, unsigned sent) {
  return (sent & partition_bits) != 0 && std::ranges::any_of(table, [&](unsigned key) {
           return ((key ^ sent) & partition_bits) == 0 && ((key | sent) & full_member) != 0;
         });
}

// The first of the sender's keys that reaches the other, or 0.
inline unsigned shared_key(const PKeys& sender, const PKeys& other) {
  const auto found = std::ranges::find_if(sender, [&](unsigned key) { return accepts(other, key); });
  return found == sender.end() ? 0 : *found;
}

}  // namespace ports
