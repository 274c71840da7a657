#include "rdmawatch/node/sources/ethtool_statistics.hpp"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

// Older kernels write as many entries as the driver has now, whatever the caller asked for. The
// page behind this buffer is inaccessible, so that a set which grew gives EFAULT, not an overrun.
class GuardedBuffer {
 public:
  explicit GuardedBuffer(std::size_t size)
      : page_(sysconf(_SC_PAGESIZE)), usable_((size / page_ + 1) * page_) {
    start_ = mmap(nullptr, usable_ + page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    writable_ = start_ != MAP_FAILED && mprotect(start_, usable_, PROT_READ | PROT_WRITE) == 0;
  }
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  ~GuardedBuffer() {
    if (start_ != MAP_FAILED) munmap(start_, usable_ + page_);
  }

  template <typename Command>
  Command* as() const {
    return writable_ ? static_cast<Command*>(start_) : nullptr;
  }

 private:
  std::size_t page_;
  std::size_t usable_;
  void* start_;
  bool writable_;
};

Error failure(int code) {
  return system_error("ethtool statistics", code == EFAULT ? EAGAIN : code);
}

Result<std::uint32_t> count_statistics(const EthtoolStatistics::Ioctl& ioctl) {
  const GuardedBuffer buffer(sizeof(ethtool_sset_info) + sizeof(std::uint32_t));
  auto* command = buffer.as<ethtool_sset_info>();
  if (command == nullptr) return failure(ENOMEM);
  command->cmd = ETHTOOL_GSSET_INFO;
  command->sset_mask = 1ULL << ETH_SS_STATS;
  if (const int code = ioctl(command)) return failure(code);
  if (command->sset_mask == 0 || command->data[0] == 0) return failure(EOPNOTSUPP);
  if (command->data[0] > EthtoolStatistics::most_statistics)
    return Error{"more than a million ethtool statistics", E2BIG};
  return std::uint32_t{command->data[0]};
}

}  // namespace

Result<bool> EthtoolStatistics::refresh_names(const Ioctl& ioctl, const Wanted& wanted) {
  const std::size_t size = std::size_t{count_} * ETH_GSTRING_LEN;
  const GuardedBuffer buffer(sizeof(ethtool_gstrings) + size);
  auto* command = buffer.as<ethtool_gstrings>();
  if (command == nullptr) return failure(ENOMEM);
  command->cmd = ETHTOOL_GSTRINGS;
  command->string_set = ETH_SS_STATS;
  command->len = count_;
  if (const int code = ioctl(command)) return failure(code);
  if (command->len != count_) return failure(EAGAIN);

  const std::string_view names(reinterpret_cast<const char*>(command->data), size);
  const std::size_t hash = std::hash<std::string_view>()(names);
  if (std::exchange(names_hash_, hash) == hash) return true;
  selected_.clear();
  for (std::uint32_t index = 0; index < count_; ++index) {
    const std::string_view field = names.substr(std::size_t{index} * ETH_GSTRING_LEN, ETH_GSTRING_LEN);
    std::string name = printable(trim(field.substr(0, field.find('\0'))));
    if (!name.empty() && wanted(name)) selected_.push_back({index, std::move(name)});
  }
  return false;
}

// Names can change while their count stays, so values count only if the names read after them
// equal those read before. In the steady state, the last reading's names serve as "before".
Result<std::vector<RawCounter>> EthtoolStatistics::read(const Ioctl& ioctl, const Wanted& wanted) {
  const auto attempt = [&]() -> Result<std::vector<RawCounter>> {
    if (count_ == 0) {
      const auto count = count_statistics(ioctl);
      if (!count) return count.error();
      count_ = *count;
      if (const auto named = refresh_names(ioctl, wanted); !named) return named.error();
    }
    const GuardedBuffer buffer(sizeof(ethtool_stats) + count_ * sizeof(std::uint64_t));
    auto* command = buffer.as<ethtool_stats>();
    if (command == nullptr) return failure(ENOMEM);
    command->cmd = ETHTOOL_GSTATS;
    command->n_stats = count_;
    if (const int code = ioctl(command)) return failure(code);
    if (command->n_stats != count_) return failure(EAGAIN);
    const auto unchanged = refresh_names(ioctl, wanted);
    if (!unchanged) return unchanged.error();
    if (!*unchanged) return failure(EAGAIN);
    std::vector<RawCounter> counters;
    counters.reserve(selected_.size());
    for (const auto& [index, name] : selected_) counters.push_back({name, command->data[index]});
    return counters;
  };
  constexpr int attempts = 4;
  for (int tried = 1;; ++tried) {
    auto counters = attempt();
    if (!counters) count_ = 0;
    if (counters || counters.error().code != EAGAIN || tried == attempts) return counters;
  }
}

EthtoolStatistics::Ioctl ethtool_ioctl(const std::string& netdev) {
  return [netdev](void* command) {
    // Any socket will do, and this family needs no network support.
    const FileDescriptor handle(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    ifreq request{};
    netdev.copy(request.ifr_name, IFNAMSIZ - 1);
    request.ifr_data = static_cast<char*>(command);
    return handle && ::ioctl(handle.get(), SIOCETHTOOL, &request) == 0 ? 0 : errno;
  };
}

}  // namespace rdmawatch
