#pragma once

#include "rdmawatch/node/node_health.hpp"
#include "rdmawatch/outputs/json.hpp"

namespace rdmawatch {

// A device that has not been read yet may have any port.
bool is_selected(const Device& device, const Selector& which);

// Devices and ports, with identity and state.
Json status_json(const NodeHealth& health, const Selector& which, MonoTime now);
// A port brings its device's own counters with it. With `growth`, also how each moved between the last two
// readings.
Json counters_json(const NodeHealth& health, const Selector& which, MonoTime now, bool growth);

}  // namespace rdmawatch
