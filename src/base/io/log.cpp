#include "rdmawatch/base/io/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "rdmawatch/base/json.hpp"
#include "rdmawatch/base/text.hpp"
#include "stderr_sink.hpp"

namespace rdmawatch::log {
namespace {

constexpr std::string_view time_pattern = "%Y-%m-%dT%H:%M:%S.%eZ";

// The variable is inherited by children whose stderr goes elsewhere, so it must name this very stream.
bool stderr_is_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
         fmt::format("{}:{}", status.st_dev, status.st_ino) == stream;
}

class SyslogPriority final : public spdlog::custom_flag_formatter {
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
              spdlog::memory_buf_t& out) override {
    out.push_back(message.level == spdlog::level::err    ? '3'
                  : message.level == spdlog::level::warn ? '4'
                                                         : '6');
  }
  std::unique_ptr<custom_flag_formatter> clone() const override { return std::make_unique<SyslogPriority>(); }
};

class JsonLines final : public spdlog::formatter {
  void format(const spdlog::details::log_msg& message, spdlog::memory_buf_t& out) override {
    spdlog::memory_buf_t time;
    time_.format(message, time);
    const Json line{{"time", fmt::to_string(time)},
                    {"level", fmt::to_string(spdlog::level::to_string_view(message.level))},
                    {"message", fmt::to_string(message.payload)}};
    out.append(line.dump() + "\n");
  }
  std::unique_ptr<formatter> clone() const override { return std::make_unique<JsonLines>(); }

  spdlog::pattern_formatter time_{std::string(time_pattern), spdlog::pattern_time_type::utc, ""};
};

std::unique_ptr<spdlog::formatter> formatter_for(Format format) {
  if (format == Format::Json) return std::make_unique<JsonLines>();
  auto pattern = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  pattern->add_flag<SyslogPriority>('*').set_pattern(
      format == Format::Journal ? "<%*>%v" : fmt::format("{} %l: %v", time_pattern));
  return pattern;
}

struct Log {
  Log() { logger.set_formatter(formatter_for(stderr_is_journal() ? Format::Journal : Format::Text)); }

  std::shared_ptr<StderrSink> sink = std::make_shared<StderrSink>();
  spdlog::logger logger{"rdmawatch", sink};
  std::string prefix;
};

Log& the_log() {
  static Log instance;
  return instance;
}

}  // namespace

void set_format(Format format) {
  the_log().logger.set_formatter(formatter_for(format));
}

void set_prefix(std::string prefix) {
  the_log().prefix = std::move(prefix);
}

void write(Level level, std::string_view message) {
  constexpr std::array levels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  the_log().logger.log(levels.at(static_cast<std::size_t>(level)), the_log().prefix + printable(message));
}

std::uint64_t dropped_lines() {
  return the_log().sink->dropped();
}

void flush() {
  the_log().logger.flush();
}

}  // namespace rdmawatch::log
