#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "rdmawatch/model/reading.hpp"

namespace rdmawatch {

// Reads what `ethtool -S` shows for one netdev, keeping only the statistics that are wanted.
class EthtoolStatistics {
 public:
  // Runs one SIOCETHTOOL command and returns its errno, or 0.
  using Ioctl = std::function<int(void* command)>;
  using Wanted = std::function<bool(const std::string& name)>;

  static constexpr std::uint32_t most_statistics = 1'000'000;

  Result<std::vector<RawCounter>> read(const Ioctl& ioctl, const Wanted& wanted);

 private:
  struct WantedStatistic {
    std::uint32_t index;
    std::string name;
  };

  // Fails with EAGAIN if the count has changed; else says whether the names are as before.
  Result<bool> refresh_names(const Ioctl& ioctl, const Wanted& wanted);

  std::uint32_t count_ = 0;
  std::size_t names_hash_ = 0;
  std::vector<WantedStatistic> selected_;
};

EthtoolStatistics::Ioctl ethtool_ioctl(const std::string& netdev);

}  // namespace rdmawatch
