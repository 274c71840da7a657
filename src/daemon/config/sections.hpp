#pragma once

#include "field.hpp"
#include "rdmawatch/daemon/config.hpp"
#include "rdmawatch/outputs/json.hpp"

namespace rdmawatch {

// Sections of the config that are read and printed in a file of their own.

void read_fabric(const Field& field, fabric::Settings& settings);
Json fabric_json(const fabric::Settings& settings);

}  // namespace rdmawatch
