#include "rdmawatch/node/sources/kernel_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

struct Pattern {
  std::string_view fragment;
  std::string_view also;
  bool fatal;
};

constexpr auto patterns = std::to_array<Pattern>({
    {"Will cause a leak of a command resource", "", true},
    {"device's health compromised", "", true},
    {"unrecoverable hardware error", "", true},
    {"Fatal error ", " detected", true},
    {"health recovery failed", "", true},
    {"PCI slot is unavailable", "", true},
    {"Detected insufficient power on the PCIe slot", "", false},
    {"Port module event", "High Temperature", false},
    {"Port module event", "Cable unplugged", false},
    {"NETDEV WATCHDOG", "", false},
    {"TX timeout detected", "", false},
    {"RX timeout on channel", "", false},
});

constexpr unsigned lines_of_a_lockup = 150;

Notice notice_of(std::string_view text, bool fatal) {
  return {.kind = fatal ? "kernel_fatal" : "kernel_warning",
          .text = printable(text.substr(0, 512)),
          .fatal = fatal};
}

}  // namespace

std::optional<Notice> MessageClassifier::classify(std::string_view line) {
  const auto has = [&](std::string_view fragment) { return line.find(fragment) != std::string_view::npos; };
  if (has("BUG: soft lockup")) {
    lines_left_in_lockup_ = lines_of_a_lockup;
  } else if (lines_left_in_lockup_ > 0) {
    --lines_left_in_lockup_;
    if (has("mlx5e_napi_poll") || has("mlx5e_poll_ico_cq")) {
      lines_left_in_lockup_ = 0;
      return notice_of("BUG: soft lockup in mlx5_core: " + std::string(trim(line)), true);
    }
  }
  for (const Pattern& pattern : patterns) {
    if (has(pattern.fragment) && has(pattern.also)) return notice_of(line, pattern.fatal);
  }
  return std::nullopt;
}

bool mentions(std::string_view line, std::string_view name) {
  const auto is_in_word = [&](std::size_t at) {
    return at < line.size() && (std::isalnum(static_cast<unsigned char>(line[at])) != 0 || line[at] == '_');
  };
  for (auto at = line.find(name); !name.empty() && at != std::string_view::npos;
       at = line.find(name, at + 1)) {
    if (!is_in_word(at - 1) && !is_in_word(at + name.size())) return true;
  }
  return false;
}

Result<KernelLog> KernelLog::open() {
  FileDescriptor file(::open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file && (errno == EPERM || errno == EACCES))
    return Error{"the kernel log is not read, since that needs CAP_SYSLOG and access to /dev/kmsg", EPERM};
  if (!file || lseek(file.get(), 0, SEEK_END) < 0)
    return system_error("the kernel log is not read: /dev/kmsg", errno);
  return KernelLog(std::move(file));
}

std::vector<Notice> KernelLog::drain() {
  std::vector<Notice> notices;
  std::array<char, 8192> buffer;
  for (int read = 0; read < 1024; ++read) {
    // Each read gives one record: "priority,sequence,time,flags;text\n" and its properties.
    const ssize_t size = ::read(file_.get(), buffer.data(), buffer.size());
    const bool overtaken = size < 0 && errno == EPIPE;
    if (overtaken) continue;
    if (size <= 0) break;
    std::string_view record(buffer.data(), size);
    record = record.substr(0, record.find('\n'));
    if (auto notice = classifier_.classify(record.substr(record.find(';') + 1)))
      notices.push_back(std::move(*notice));
  }
  return notices;
}

}  // namespace rdmawatch
