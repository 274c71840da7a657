#pragma once

#include <cstdint>
#include <memory>

#include "rdmawatch/node/sources/hardware.hpp"
#include "rdmawatch/simulation/scenario.hpp"

namespace rdmawatch {

enum class Seed : std::uint32_t {};

// Hardware that plays `scenario` from `start`. Its time is that of the requests, so it can be
// run faster than the clock. The seed varies the load from moment to moment.
std::unique_ptr<Hardware> simulate(const Scenario& scenario, MonoTime start, Seed seed);

}  // namespace rdmawatch
