#include "rdmawatch/base/version.hpp"

namespace rdmawatch {

std::string_view version() {
  return RDMAWATCH_VERSION;
}

}  // namespace rdmawatch
