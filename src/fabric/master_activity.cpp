#include "rdmawatch/fabric/master_activity.hpp"

#include <algorithm>
#include <utility>

namespace rdmawatch::fabric {
namespace {

constexpr Duration longest_wait_for_calm = 30s;

}  // namespace

void MasterActivity::take(const Manager* master, std::size_t switches, Duration pause, MonoTime now) {
  if (master == nullptr || !last_ || last_->master != master->guid) {
    *this = {};
    if (master != nullptr) last_ = {master->guid, master->activity, now};
    return;
  }
  const auto polls = static_cast<std::size_t>(std::max<Duration::rep>(1, (now - last_->at) / poll_interval));
  const bool burst = master->activity - last_->requests > (4 * switches + 4) * polls;
  working_ = burst || master->mute;
  if (working_) {
    if (!began_) began_ = last_->at;
    calm_from_ = now + pause;
  }
  burst_untold_ |= burst;
  worked_ |= burst;
  if (!master->mute) last_ = {master->guid, master->activity, now};
}

bool MasterActivity::at_work(MonoTime now) const {
  return working_ && began_ && now < *began_ + longest_wait_for_calm;
}

bool MasterActivity::take_burst(MonoTime now) {
  return !at_work(now) && std::exchange(burst_untold_, false);
}

bool MasterActivity::take_unexplained(MonoTime now) {
  if (!began_ || burst_untold_ || now < calm_from_) return false;
  const MonoTime began = *std::exchange(began_, std::nullopt);
  return std::exchange(worked_, false) && link_changed_ < began - poll_interval;
}

}  // namespace rdmawatch::fabric
