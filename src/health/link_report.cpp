#include "rdmawatch/health/link_report.hpp"

#include "rdmawatch/model/known_counters.hpp"

namespace rdmawatch {

const std::vector<const Counter*>& cable_error_counters() {
  using namespace counters;
  static const std::vector all{symbol_errors,     phy_symbol_errors, receive_errors, phy_crc_errors,
                               fec_uncorrectable, integrity_errors,  overrun_errors, retrainings};
  return all;
}

const std::vector<const Counter*>& link_drop_counters() {
  static const std::vector all{counters::link_downed, counters::phy_link_downs, counters::carrier_losses};
  return all;
}

}  // namespace rdmawatch
