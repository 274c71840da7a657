#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace rdmawatch {

// The least value that `share` of them do not exceed. There must be some.
template <typename T>
T quantile(std::vector<T> values, double share) {
  const auto rank = static_cast<std::ptrdiff_t>(std::ceil(share * static_cast<double>(values.size())));
  const auto place = values.begin() + std::max<std::ptrdiff_t>(rank - 1, 0);
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace rdmawatch
