#pragma once

#include <memory>
#include <optional>
#include <string>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/fabric/mad/datagram.hpp"
#include "rdmawatch/fabric/topology/vantage.hpp"

namespace rdmawatch::fabric {

struct Arrival {
  Bytes mad;              // valid until the next call
  bool returned = false;  // our own request, which got no answer
};

struct OwnPorts {
  OwnPort chosen;
  std::vector<OwnPort> others{};  // that have a link
};

// A local InfiniBand port, and the clock that its timeouts run on. One thread may use it at a time.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual Status send(const Query& query, const Mad& mad, Duration timeout) = 0;
  // Nothing if `patience` ran out, or a signal came.
  virtual Result<std::optional<Arrival>> receive(Duration patience) = 0;
  virtual MonoTime now() = 0;
  virtual const OwnPorts& own_ports() const = 0;
};

// `port` is "mlx5_0/1" or "mlx5_0"; without one, the best InfiniBand port.
Result<std::unique_ptr<Transport>> open_umad(const std::optional<std::string>& port);

}  // namespace rdmawatch::fabric
