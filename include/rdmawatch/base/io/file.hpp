#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "rdmawatch/base/result.hpp"

namespace rdmawatch {

class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor();

  explicit operator bool() const { return descriptor_ >= 0; }
  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

// A file longer than `limit` bytes is refused with EFBIG, without reading the rest.
Result<std::string> read_file(const std::string& path, std::size_t limit);
// Makes its folder too. The old content stays until the new is whole and on the disk.
Status write_file(const std::string& path, std::string_view content);

}  // namespace rdmawatch
