#include "rdmawatch/base/io/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

namespace rdmawatch {

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Result<std::string> read_file(const std::string& path, std::size_t limit) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return system_error(path, errno);
  std::string content;
  std::array<char, 4096> buffer;
  while (true) {
    const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
    if (count == 0) return content;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return system_error(path, errno);
    content.append(buffer.data(), count);
    if (content.size() > limit)
      return Error{fmt::format("{}: larger than the limit of {} bytes", path, limit), EFBIG};
  }
}

Status write_file(const std::string& path, std::string_view content) {
  std::error_code left_to_open;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), left_to_open);
  const std::string partial = fmt::format("{}.{}.partial", path, getpid());
  const FileDescriptor file(::open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) return system_error("cannot write " + path, left_to_open ? left_to_open.value() : errno);
  for (ssize_t count = 0;
       !content.empty() && (count = ::write(file.get(), content.data(), content.size())) > 0;)
    content.remove_prefix(count);
  if (content.empty() && ::fsync(file.get()) == 0 && ::rename(partial.c_str(), path.c_str()) == 0)
    return Done{};
  const Error failure = system_error("cannot write " + path, errno);
  ::unlink(partial.c_str());
  return failure;
}

}  // namespace rdmawatch
