#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/model/reading.hpp"

namespace rdmawatch {

// Picks out the kernel messages that mean trouble for an RDMA device. It is fed every line, in order.
class MessageClassifier {
 public:
  // The notice has no device or time yet.
  std::optional<Notice> classify(std::string_view line);

 private:
  unsigned lines_left_in_lockup_ = 0;
};

// Whether `line` names this PCI address, device or netdev as a whole word.
bool mentions(std::string_view line, std::string_view name);

// Follows /dev/kmsg from now on.
class KernelLog {
 public:
  static Result<KernelLog> open();

  int descriptor() const { return file_.get(); }
  std::vector<Notice> drain();

 private:
  explicit KernelLog(FileDescriptor file) : file_(std::move(file)) {}

  FileDescriptor file_;
  MessageClassifier classifier_;
};

}  // namespace rdmawatch
