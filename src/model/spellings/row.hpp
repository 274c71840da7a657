#pragma once

#include "rdmawatch/model/catalog.hpp"

namespace rdmawatch::spellings {

constexpr Width sticks(unsigned bits) {
  return {bits, Overflow::Sticks};
}
inline constexpr Width pma_data{32, Overflow::Sticks, true};
inline constexpr Width wraps32{32};
inline constexpr Width may_wrap48{48, Overflow::Wraps, true};
inline constexpr std::uint64_t word = 4;

constexpr Spelling own(std::string_view name, std::string_view counter, Width width = {}) {
  return {.name = name, .counter = counter, .width = width, .own_only = true};
}

constexpr Spelling addend(std::string_view name, std::string_view counter) {
  return {.name = name, .counter = counter, .addend = true};
}

}  // namespace rdmawatch::spellings
