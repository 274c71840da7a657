// The host's own devices. They are written into ibsim's fake sysfs, where libibumad finds them by itself.
#pragma once

#include "partitions.hpp"

namespace ports {

// Empty for a device that the test has not described.
Settings device_settings(std::string_view name);

class Devices {
 public:
  // ibsim writes its files once; real ones follow the port.
  void publish(const PKeys& own_keys);

 private:
  unsigned generation_ = 0;
  PKeys keys_;
};

// Makes the simulated port's answer about itself that of a device on another subnet.
void disguise(const Request& request, Bytes& answer);

}  // namespace ports
