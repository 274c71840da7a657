#include <fmt/format.h>

#include <cerrno>
#include <filesystem>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/sources/recording.hpp"

namespace rdmawatch {

Result<RecordingReader> RecordingReader::open(const std::string& path) {
  std::error_code failure;
  const auto size = std::filesystem::file_size(path, failure);
  if (failure) return system_error(path, failure.value());
  if (size > largest_file) return Error{path + ": larger than the limit of 4 GiB", EFBIG};
  RecordingReader reader(path);
  if (!reader.file_) return system_error(path, errno);
  const auto line = reader.next_line();
  const auto header = line ? decode_header(*line) : line.error();
  if (!header) return reader.at_line(header.error());
  reader.header_ = *header;
  return reader;
}

Result<std::optional<RecordEntry>> RecordingReader::next() {
  const auto line = next_line();
  if (!line) return at_line(line.error());
  auto entry = decode_entry(*line);
  if (entry) return std::optional(std::move(*entry));
  if (file_.eof()) return std::optional<RecordEntry>();
  return at_line(entry.error());
}

// The next line that is not blank; empty at the end.
Result<std::string> RecordingReader::next_line() {
  std::string line;
  while (trim(line).empty() && !file_.eof()) {
    line.clear();
    ++line_number_;
    for (char letter = 0; file_.get(letter) && letter != '\n';) {
      line += letter;
      if (line.size() > longest_line) return Error{"longer than the limit of 16 MiB a line", EFBIG};
    }
    if (file_.bad()) return Error{"cannot be read", EIO};
  }
  return line;
}

Error RecordingReader::at_line(const Error& cause) const {
  return {fmt::format("{}:{}: {}", path_, line_number_, cause.message), cause.code};
}

}  // namespace rdmawatch
