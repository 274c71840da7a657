#pragma once

#include <fstream>
#include <optional>
#include <string>
#include <variant>

#include "rdmawatch/model/reading.hpp"

// A recording is one JSON object a line: a header, then listings and readings in order of time.
namespace rdmawatch {

inline constexpr unsigned recording_version = 1;

struct RecordedReading {
  std::string device;  // by name, so that a recording does not depend on how identities are formed
  Source source = Source::Inventory;
  Duration took{};
  Duration interval{};
  Sample sample;
};

struct RecordEntry {
  Duration after{};  // the recording's start
  std::variant<Listing, RecordedReading> content;
};

struct RecordingHeader {
  std::string host;
  WallTime started;
};

std::string encode_line(const RecordingHeader& header);
std::string encode_line(const RecordEntry& entry);
Result<RecordingHeader> decode_header(std::string_view line);
Result<RecordEntry> decode_entry(std::string_view line);

class RecordingReader {
 public:
  static constexpr std::uintmax_t largest_file = std::uintmax_t{4} << 30U;
  static constexpr std::size_t longest_line = std::size_t{16} << 20U;

  // Errors read "FILE:LINE: cause".
  static Result<RecordingReader> open(const std::string& path);

  const RecordingHeader& header() const { return header_; }
  // Nothing at the end. A last line that was cut short, as by a full disk, counts as the end.
  Result<std::optional<RecordEntry>> next();

 private:
  explicit RecordingReader(const std::string& path) : path_(path), file_(path) {}
  Result<std::string> next_line();
  Error at_line(const Error& cause) const;

  std::string path_;
  std::ifstream file_;
  std::size_t line_number_ = 0;
  RecordingHeader header_;
};

}  // namespace rdmawatch
