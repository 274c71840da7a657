#include "rdmawatch/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch::log {
namespace {

spdlog::level::level_enum to_spdlog(Level level) {
  constexpr std::array levels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return levels.at(static_cast<std::size_t>(level));
}

std::string& message_prefix() {
  static std::string prefix;
  return prefix;
}

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("rdmawatch", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

}  // namespace

void set_prefix(std::string prefix) {
  message_prefix() = std::move(prefix);
}

void write(Level level, std::string_view message) {
  const std::string line = message_prefix() + printable(message);
  logger().log(to_spdlog(level), spdlog::string_view_t(line));
}

}  // namespace rdmawatch::log
