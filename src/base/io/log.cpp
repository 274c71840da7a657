#include "rdmawatch/base/io/log.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/base/time.hpp"

namespace rdmawatch::log {
namespace {

// The variable is inherited by children whose stderr goes elsewhere, so it must name this very stream.
bool stderr_is_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
         fmt::format("{}:{}", status.st_dev, status.st_ino) == stream;
}

struct Log {
  Format format = stderr_is_journal() ? Format::Journal : Format::Text;
  std::string prefix;
};

Log& the_log() {
  static Log instance;
  return instance;
}

std::string time_to_the_millisecond() {
  const WallTime now = Instant::now().wall;
  const std::string seconds = format_time(std::chrono::floor<std::chrono::seconds>(now));
  return fmt::format("{}.{:03}Z", seconds.substr(0, seconds.size() - 1), now.time_since_epoch() % 1s / 1ms);
}

// Printable text has no control characters left to escape.
std::string escape_for_json(const std::string& text) {
  std::string escaped;
  for (const char letter : text)
    escaped.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
  return escaped;
}

}  // namespace

void set_format(Format format) {
  the_log().format = format;
}

void set_prefix(std::string prefix) {
  the_log().prefix = std::move(prefix);
}

void write(Level level, std::string_view message) {
  constexpr std::array names{"info", "warning", "error"};
  constexpr std::array syslog_priorities{6, 4, 3};
  const Log& log = the_log();
  const auto index = static_cast<std::size_t>(level);
  const std::string text = log.prefix + printable(message);
  std::string line;
  if (log.format == Format::Journal) {
    line = fmt::format("<{}>{}\n", syslog_priorities.at(index), text);
  } else if (log.format == Format::Json) {
    line = fmt::format(R"({{"time":"{}","level":"{}","message":"{}"}})", time_to_the_millisecond(),
                       names.at(index), escape_for_json(text)) +
           '\n';
  } else {
    line = fmt::format("{} {}: {}\n", time_to_the_millisecond(), names.at(index), text);
  }
  // In one call, so that the lines of two threads do not mix.
  std::fputs(line.c_str(), stderr);
}

}  // namespace rdmawatch::log
