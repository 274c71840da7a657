#pragma once

#include <array>
#include <vector>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/model/device.hpp"

namespace rdmawatch {

enum class Service : std::uint8_t { Reliable, Datagram };
inline constexpr std::array all_services{Service::Reliable, Service::Datagram};
inline std::string_view to_string(Service service) {
  return service == Service::Reliable ? "rc" : "ud";
}

template <typename T>
class PerService {
 public:
  T& operator[](Service service) { return values_.at(static_cast<std::size_t>(service)); }
  const T& operator[](Service service) const { return values_.at(static_cast<std::size_t>(service)); }

 private:
  std::array<T, all_services.size()> values_{};
};

struct ProbeTally {
  std::uint64_t sent = 0;
  std::uint64_t lost = 0;
  std::vector<Duration> round_trips;
};

// What happened on the way to one peer since the last report.
struct PathReport {
  std::string peer;
  std::string from;    // the source address, if the config names one
  std::string device;  // the last that led there
  std::optional<PortNumber> port;
  std::string failure;  // why there is no connection
  PerService<ProbeTally> tallies;
};

struct ProbeReport {
  std::vector<PathReport> paths;
  std::optional<unsigned> connections;  // of the responder, if it listens
  std::uint64_t refused = 0;
  std::string responder_failure;
};

}  // namespace rdmawatch
