#pragma once

#include <string>
#include <vector>

#include "rdmawatch/base/result.hpp"

namespace rdmawatch::fleet {

inline constexpr std::size_t most_hosts = 20'000;

// Slurm's: "gpu[001-064,070],login1". Blanks and line ends part names too. Each name comes once.
Result<std::vector<std::string>> parse_host_list(std::string_view text);

}  // namespace rdmawatch::fleet
