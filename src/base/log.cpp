#include "rdmawatch/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch::log {
namespace {

struct Log {
  spdlog::logger logger{"rdmawatch", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  std::optional<Format> format;
  std::string prefix;
};

Log& the_log() {
  static Log instance;
  return instance;
}

// The variable is inherited by children whose stderr goes elsewhere, so it must name this very stream.
bool stderr_is_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
         fmt::format("{}:{}", status.st_dev, status.st_ino) == stream;
}

// Printable text has no control characters left to escape.
std::string escape_for_json(const std::string& text) {
  std::string escaped;
  for (const char letter : text)
    escaped.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
  return escaped;
}

}  // namespace

void set_format(std::optional<Format> format) {
  constexpr std::array patterns{"%Y-%m-%dT%H:%M:%S.%eZ %l: %v", "%v",
                                R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":"%v"})"};
  Log& log = the_log();
  log.format = format.value_or(stderr_is_journal() ? Format::Journal : Format::Text);
  log.logger.set_pattern(patterns.at(static_cast<std::size_t>(*log.format)), spdlog::pattern_time_type::utc);
}

void set_prefix(std::string prefix) {
  the_log().prefix = std::move(prefix);
}

void write(Level level, std::string_view message) {
  constexpr std::array levels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  constexpr std::array syslog_priorities{"<6>", "<4>", "<3>"};
  Log& log = the_log();
  if (!log.format) set_format(std::nullopt);
  const auto index = static_cast<std::size_t>(level);
  std::string line = log.prefix + printable(message);
  if (log.format == Format::Journal) line.insert(0, syslog_priorities.at(index));
  if (log.format == Format::Json) line = escape_for_json(line);
  log.logger.log(levels.at(index), spdlog::string_view_t(line));
}

}  // namespace rdmawatch::log
