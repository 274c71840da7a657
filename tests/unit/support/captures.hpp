#pragma once

#include <cstdlib>
#include <optional>
#include <string>

#include "support/catch.hpp"

namespace rdmawatch::test {

// The folder of other people's captures, which is not part of the project. Without it, says so.
inline std::optional<std::string> captures_folder() {
  const char* folder = std::getenv("RDMAWATCH_CAPTURES");
  if (folder == nullptr) WARN("SKIPPED: RDMAWATCH_CAPTURES is not set");
  return folder != nullptr ? std::optional(std::string(folder) + "/") : std::nullopt;
}

}  // namespace rdmawatch::test
