#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "rdmawatch/model/reading.hpp"

namespace rdmawatch {

// Holds a device open on a thread of its own, to hear its asynchronous events. It lets go when the
// device is being removed, and opens it again after a fatal error.
class VerbsEvents {
 public:
  // Called on that thread, perhaps after this object is gone. The notice has no device or time yet.
  using Report = std::function<void(Result<Notice>)>;

  VerbsEvents(const std::string& device, Report report);
  VerbsEvents(const VerbsEvents&) = delete;
  VerbsEvents& operator=(const VerbsEvents&) = delete;
  ~VerbsEvents() { *stop_ = true; }

 private:
  std::shared_ptr<std::atomic<bool>> stop_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace rdmawatch
