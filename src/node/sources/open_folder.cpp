#include "rdmawatch/node/sources/open_folder.hpp"
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>
#include <atomic>
#include <cerrno>
#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

// File times follow a coarse clock, so a folder that changed this recently can change again and keep its
// time.
constexpr Duration file_time_step = 20ms;

std::atomic<std::size_t> files_held = 0;

// Each takes a page of the kernel's memory. The first 512 descriptors are left to clients and the store.
std::size_t most_files_held() {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::clamp<rlim_t>(descriptors.rlim_cur, 512, 512 + 1024) - 512;
}

}  // namespace

OpenFolder::HeldFile::HeldFile(FileDescriptor opened) : file(std::move(opened)) {
  ++files_held;
}

OpenFolder::HeldFile::~HeldFile() {
  --files_held;
}

Result<bool> OpenFolder::refresh() {
  const WallTime now = std::chrono::system_clock::now();
  struct stat status{};
  const int failure = stat(path_.c_str(), &status) == 0 ? 0 : errno;
  const Stamp stamp{status.st_ino,
                    WallTime(std::chrono::seconds(status.st_ctim.tv_sec) + Duration(status.st_ctim.tv_nsec))};
  if (failure == 0 && stamp == stamp_) return false;
  held_.clear();
  stamp_.reset();
  if (failure != 0) return system_error(path_, failure);
  if (std::chrono::abs(now - stamp.changed) > file_time_step) stamp_ = stamp;
  return true;
}

Result<std::string_view> OpenFolder::read(const std::string& name, AttributePage& page) {
  if (const auto held = held_.find(name); held != held_.end()) {
    // A read from the start makes sysfs ask the driver again.
    const ssize_t size = pread(held->second.file.get(), page.data(), page.size(), 0);
    if (size >= 0 && std::cmp_less(size, page.size()))
      return trim({page.data(), static_cast<std::size_t>(size)});
    const int failure = size < 0 ? errno : 0;
    held_.erase(held);
    // A driver's error may have taken a minute, so only a file that is gone, or a pipe, is opened again at
    // once.
    if (failure != 0 && failure != ENODEV && failure != ESPIPE)
      return system_error(path_ + "/" + name, failure);
  }
  static const std::size_t most_held = most_files_held();
  FileDescriptor file;
  auto text = read_attribute(path_ + "/" + name, page, file);
  if (text && files_held < most_held) held_.try_emplace(name, std::move(file));
  return text;
}

Result<std::uint64_t> OpenFolder::read_number(const std::string& name) {
  AttributePage page;
  const auto text = read(name, page);
  if (!text) return text.error();
  if (const auto number = parse_number(*text)) return *number;
  return not_a_number(path_ + "/" + name, *text);
}

}  // namespace rdmawatch
