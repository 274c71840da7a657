#pragma once

#include "rdmawatch/fabric/mad/transport.hpp"

namespace rdmawatch::fabric {

struct DevicePort {
  std::string device;
  int number = 0;
};

struct PortChoice {
  OwnPorts ports;
  DevicePort general;
  // A multi-plane adapter takes subnet management on a device of its own.
  std::optional<DevicePort> management;
  bool lacks_management = false;  // as a virtual function does
};

// `wanted` is as for open_umad.
Result<PortChoice> choose_port(const std::optional<std::string>& wanted);

}  // namespace rdmawatch::fabric
