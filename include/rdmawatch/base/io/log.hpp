#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace rdmawatch::log {

enum class Level { Info, Warning, Error };

enum class Format { Text, Journal, Json };

// The default is the journal's if stderr leads there, else text. Set it before other threads log.
void set_format(Format format);
// Goes before every later message. Set it before other threads log.
void set_prefix(std::string prefix);
// One line on stderr, without waiting for its reader. Control characters are replaced, so device text cannot
// forge a line.
void write(Level level, std::string_view message);
// Lines that were lost because the reader stalled or went away.
std::uint64_t dropped_lines();
// Gives the reader a moment to take what is still waiting. Call it before the process ends.
void flush();

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::Info, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::Warning, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::Error, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace rdmawatch::log
