#pragma once

#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "rdmawatch/base/time.hpp"

namespace rdmawatch::fleet {

struct Point {
  WallTime at;
  double value = 0;
};

struct Series {
  std::map<std::string, std::string, std::less<>> labels;
  std::vector<Point> points;  // at least one, oldest first

  // Empty if it has no such label.
  const std::string& operator[](std::string_view label) const;
  double value() const { return points.back().value; }
};

struct Answer {
  std::vector<Series> series;
  std::vector<std::string> gaps;  // why it may lack data
};
// The body of a reply of the HTTP API. Label values are made printable.
Result<Answer> parse_answer(std::string_view body);

// A question cannot be answered. The message is for the user.
struct NoAnswer : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Period {
  WallTime since;
  WallTime until;

  Duration length() const { return until - since; }
};

// Prometheus, or a server with its API. Failures are thrown as NoAnswer.
class Prometheus {
 public:
  virtual ~Prometheus() = default;
  virtual Answer query(const std::string& expression, WallTime at) = 0;
  virtual Answer query_range(const std::string& expression, Period period, Duration step) = 0;
};

}  // namespace rdmawatch::fleet
