#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "rdmawatch/node/sources/module_memory.hpp"

namespace rdmawatch::test {

// A module's memory that refuses what the kernel would refuse, and remembers what was read.
struct ModuleImage {
  static constexpr int lower = -1;
  static constexpr int diagnostics = -2;  // the lower half at address 0x51

  std::map<int, std::string> halves;
  std::set<std::pair<int, unsigned>> touched;

  void put(int half, unsigned offset, const std::string& bytes) {
    halves[half].resize(128);
    halves[half].replace(offset % 128, bytes.size(), bytes);
  }
  void put_words(int half, unsigned offset, std::initializer_list<int> words) {
    for (const int word : words)
      put(half, std::exchange(offset, offset + 2), {static_cast<char>(word >> 8), static_cast<char>(word)});
  }

  Module decode() {
    return *decode_module([this](ModuleRange range) -> Result<std::vector<std::uint8_t>> {
      const int half = range.i2c_address == 0x51 ? diagnostics
                       : range.offset < 128      ? lower
                                                 : range.page + 256 * range.bank;
      if (!halves.contains(half) || range.offset % 128 + range.length > 128) return Error{"refused"};
      for (unsigned i = 0; i < range.length; ++i) touched.emplace(half, range.offset + i);
      const std::string bytes = halves[half].substr(range.offset % 128, range.length);
      return std::vector<std::uint8_t>(bytes.begin(), bytes.end());
    });
  }
};

}  // namespace rdmawatch::test
