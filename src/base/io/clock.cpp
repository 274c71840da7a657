// Apart from time.cpp, so that code which must be told the time cannot link to a clock.
#include "rdmawatch/base/time.hpp"

namespace rdmawatch {

Instant Instant::now() {
  return {std::chrono::steady_clock::now(), std::chrono::system_clock::now()};
}

}  // namespace rdmawatch
