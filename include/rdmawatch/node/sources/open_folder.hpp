#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/time.hpp"
#include "rdmawatch/node/sources/sysfs.hpp"

namespace rdmawatch {

// A sysfs folder whose files are read again and again. Opening one costs more than reading it, so they stay
// open until the folder changes, as far as the limit on open files has room. An open file does not keep a
// device or its driver from going.
class OpenFolder {
 public:
  explicit OpenFolder(std::string path) : path_(std::move(path)) {}

  // Call it before each round of reads. True if the folder may have other files than at the last call.
  Result<bool> refresh();
  // As read_attribute(). The text lies in `page`.
  Result<std::string_view> read(const std::string& name, AttributePage& page);
  Result<std::uint64_t> read_number(const std::string& name);

  const std::string& path() const { return path_; }

 private:
  // Counts against a limit for the whole process.
  struct HeldFile {
    explicit HeldFile(FileDescriptor opened);
    HeldFile(const HeldFile&) = delete;
    HeldFile& operator=(const HeldFile&) = delete;
    ~HeldFile();

    FileDescriptor file;
  };
  struct Stamp {
    std::uint64_t inode;
    WallTime changed;
    bool operator==(const Stamp&) const = default;
  };

  std::string path_;
  std::optional<Stamp> stamp_;
  std::map<std::string, HeldFile> held_;
};

}  // namespace rdmawatch
