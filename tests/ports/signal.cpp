#include "signal.hpp"

#include <bit>
#include <cmath>
#include <numbers>

namespace ports {
namespace {

unsigned lanes_in(View info) {
  switch (get(info, port_info::width_active)) {
    case 1:
      return 1;
    case 4:
      return 8;
    case 8:
      return 12;
    case 16:
      return 2;
    default:
      return 4;
  }
}

Speed speed_in(View info) {
  if (get(info, port_info::ext2_active) != 0) return Speed::Xdr;
  if (const unsigned extended = number(info, port_info::ext_active))
    return static_cast<Speed>(static_cast<int>(Speed::Fdr) + std::countr_zero(extended));
  return static_cast<Speed>(std::min(std::countr_zero(number(info, port_info::speed_active)), 2));
}

// The counters of a port that is down stand where this process last saw them.
double counting_until(End end, bool up, double cleared) {
  static auto& last_up = *new std::map<End, double>;
  if (up) last_up[end] = now();
  return std::max(last_up[end], cleared);
}

// SplitMix64, scaled to lie between 0 and 1.
double uniform(std::uint64_t seed) {
  seed += 0x9e3779b97f4a7c15;
  seed = (seed ^ seed >> 30) * 0xbf58476d1ce4e5b9;
  seed = (seed ^ seed >> 27) * 0x94d049bb133111eb;
  return (static_cast<double>((seed ^ seed >> 31) >> 12) + 0.5) / 0x1p52;
}

double log_normal(std::uint64_t seed, double median, double percentile_99) {
  const double normal =
      std::sqrt(-2 * std::log(uniform(seed))) * std::cos(2 * std::numbers::pi * uniform(~seed));
  return median * std::pow(percentile_99 / median, normal / 2.326);
}

std::uint64_t whole(double count) {
  return static_cast<std::uint64_t>(std::clamp(count, 0.0, 1.8e19));
}

}  // namespace

Signal::Signal(End end, View info)
    : end_(end),
      settings_(end.settings()),
      up_(port_info::is_up(info)),
      lanes_(lanes_in(info)),
      speed_(speed_in(info)),
      cleared_(settings_.real("cleared_at")),
      until_(counting_until(end, up_, cleared_)),
      raw_(errors("raw", healthy_ratio(true))),
      effective_(errors("effective", healthy_ratio(false))),
      symbol_(errors("symbol", 0)) {}

unsigned Signal::fec_mode() const {
  constexpr unsigned rs_528 = 2, rs_544 = 7, rs_544_with_retransmission = 12;
  const unsigned usual = speed_ > Speed::Hdr    ? rs_544_with_retransmission
                         : speed_ == Speed::Hdr ? rs_544
                         : speed_ == Speed::Edr ? rs_528
                                                : 0;
  return static_cast<unsigned>(settings_.integer("fec_mode", usual));
}

unsigned Signal::code() const {
  switch (fec_mode()) {
    case 0:
    case 1:
      return 0;
    case 2:
      return 3;
    case 3:
    case 13:
    case 14:
      return 2;
    default:
      return 1;
  }
}

double Signal::bit_rate() const {
  constexpr std::array gigabits{2.0, 4.0, 8.0, 10.0, 13.64, 25.0, 50.0, 100.0, 200.0};
  return settings_.real("bit_rate", gigabits.at(static_cast<std::size_t>(speed_)) * 1e9 * lanes_);
}

double Signal::healthy_ratio(bool raw) const {
  // Only links with four signal levels have errors as a matter of course.
  if (speed_ < Speed::Hdr) return 0;
  if (!settings_.has("seed")) return raw ? 4e-9 : 0;
  const std::uint64_t seed =
      (end_.node->guid * 1021 + end_.port) * 0x10001 + settings_.integer("seed") * 0x9e3779b1;
  return raw ? std::min(log_normal(2 * seed, 4e-9, 1e-7), settings_.real("raw_at_most"))
             : std::min(log_normal(2 * seed + 1, 5e-17, 1e-14), settings_.real("effective_at_most"));
}

// KIND_changes holds pairs of a time and the ratio from then on.
std::uint64_t Signal::errors(const std::string& kind, double usual_ratio) const {
  const bool counted = settings_.has(kind + "_errors");
  double ratio = settings_.real(kind, counted ? 0 : usual_ratio), since = cleared_, sum = 0;
  const std::vector<double> changes = settings_.reals(kind + "_changes");
  for (std::size_t index = 0; index + 1 < changes.size(); index += 2) {
    const double time = std::clamp(changes[index], since, until_);
    sum += ratio * (time - since);
    since = time;
    ratio = changes[index + 1];
  }
  return settings_.integer(kind + "_errors") + whole((sum + ratio * (until_ - since)) * bit_rate());
}

std::uint64_t Signal::milliseconds() const {
  return whole((now() - cleared_ + settings_.real("down_for")) * 1000);
}

std::uint64_t Signal::bits() const {
  return whole((until_ - cleared_) * bit_rate());
}

std::uint64_t Signal::lane_errors(unsigned lane) const {
  if (lane >= lanes_) return 0;
  if (settings_.has("bad_lane")) return lane == settings_.integer("bad_lane") ? raw_ : 0;
  return raw_ / lanes_ + (lane < raw_ % lanes_ ? 1 : 0);
}

std::uint64_t Signal::blocks() const {
  return code() == 0 ? 0 : bits() / (code() == 2 ? 2570 : 5140);
}

std::uint64_t Signal::corrected_symbols() const {
  return code() == 0 ? 0 : raw_ - std::min(raw_, effective_);
}

std::uint64_t Signal::corrected_blocks() const {
  return settings_.integer("corrected_blocks", std::min(corrected_symbols(), blocks()));
}

std::uint64_t Signal::uncorrectable_blocks() const {
  return settings_.integer("uncorrectable_blocks", code() == 0 ? 0 : effective_);
}

std::vector<std::uint64_t> Signal::histogram() const {
  std::vector<std::uint64_t> counts;
  for (const double count : settings_.reals("histogram")) counts.push_back(whole(count));
  if (!counts.empty() || bins() == 0) return counts;
  constexpr double falling = 0.002;
  counts.push_back(blocks() - std::min(blocks(), corrected_blocks()));
  for (double count = static_cast<double>(corrected_blocks()) * (1 - falling); counts.size() < bins();
       count *= falling)
    counts.push_back(whole(count));
  return counts;
}

}  // namespace ports
