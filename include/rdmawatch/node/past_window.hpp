#pragma once

#include "rdmawatch/node/history.hpp"
#include "rdmawatch/node/port_view.hpp"

namespace rdmawatch {

// The history of one port or device, summed over a window.
struct PastWindow {
  using Sums = std::map<std::string, Movement>;  // by stored_name()

  Sums whole;
  Sums alerting;                                         // only the steps in which a rule found trouble
  std::optional<std::pair<WallTime, WallTime>> alerted;  // from the first of those to the end of the last

  void add(const HistoryRow& row);
};
using PastWindows = std::map<UnitId, PastWindow>;

// A port as its history shows it: whatever window is asked for, the answer is from `sums`.
class PastView final : public PortView {
 public:
  PastView(const PortView& present, const PastWindow::Sums& sums, const PastWindow::Sums& of_device);

  Growth growth_since(const Series& series, MonoTime start) const override;

 private:
  std::map<const Series*, Growth> growth_;
};

}  // namespace rdmawatch
