#include "rdmawatch/node/bursts.hpp"

#include "rdmawatch/base/statistics.hpp"

namespace rdmawatch {
namespace {

constexpr std::size_t longest_gap = 2;
// A lone packet on an idle port is far above the mean, too.
constexpr std::uint64_t least_bytes = std::uint64_t{16} * 1024, least_packets = 16;

}  // namespace

Slice sum_of(std::span<const Slice> slices) {
  Slice sum{slices.back().end};
  for (const Slice& slice : slices) {
    sum.span += slice.span;
    std::ranges::transform(sum.growth, slice.growth, sum.growth.begin(), std::plus());
  }
  return sum;
}

Burstiness find_bursts(const Sampling& sampling, Tally direction, std::optional<double> threshold) {
  std::vector<double> rates;
  rates.reserve(sampling.slices.size());
  for (const Slice& slice : sampling.slices) rates.push_back(slice.per_second(direction));
  Burstiness found{sum_of(sampling.slices).per_second(direction), quantile(rates, 0.99),
                   std::ranges::max(rates)};
  found.threshold = threshold.value_or(std::max(2 * found.mean, found.peak / 10));

  for (std::size_t first = 0; first < rates.size(); ++first) {
    if (rates[first] <= found.threshold) continue;
    std::size_t last = first;
    for (std::size_t next = first; next < rates.size() && next - last <= longest_gap + 1; ++next) {
      if (rates[next] > found.threshold) last = next;
    }
    const std::size_t length = last - first + 1;
    const Burst burst{sum_of(std::span(sampling.slices).subspan(first, length)),
                      std::ranges::max(std::span(rates).subspan(first, length))};
    // A reading that was held up after its clock was read makes one slice too full and a neighbour too empty.
    const std::size_t from = first - std::min<std::size_t>(first, 1);
    const Slice around =
        sum_of(std::span(sampling.slices).subspan(from, std::min(last + 2, rates.size()) - from));
    const bool stands_out = around.per_second(direction) > std::min(found.threshold, 1.5 * found.mean);
    if (stands_out && burst.whole[direction] >= (sampling.in_bytes ? least_bytes : least_packets))
      found.bursts.push_back(burst);
    first = last;
  }
  return found;
}

}  // namespace rdmawatch
