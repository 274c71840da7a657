#pragma once

#include "rdmawatch/model/reading.hpp"

namespace rdmawatch {

// The PCI address; where that is absent or shared, a GUID that no other device has; else the name.
DeviceId identify(const DeviceEntry& device, const Listing& all);

}  // namespace rdmawatch
