// The drivers' names for the counters in catalog_counters.cpp.
#include <algorithm>

#include "spellings/amd.hpp"
#include "spellings/broadcom.hpp"
#include "spellings/intel.hpp"
#include "spellings/nvidia.hpp"
#include "spellings/others.hpp"
#include "spellings/standard.hpp"

namespace rdmawatch {
namespace {

using namespace spellings;

// Where a device has two names for one counter, the earlier row wins. mlx4 comes late for its
// rx_crc_errors, which other drivers have beside a better counter.
// clang-format off
constexpr auto tables = std::to_array<SpellingTable>({
  {"", Origin::PmaExtended, pma_extended},
  {"", Origin::Pma, pma},
  {"mlx5", Origin::Driver, mlx5},
  {"mlx5", Origin::Ethtool, mlx5_ethtool},
  {"bnxt_re", Origin::Driver, bnxt},
  {"bnxt_re", Origin::Pma, bnxt_pma},
  {"bnxt_re", Origin::Ethtool, bnxt_ethtool},
  {"irdma", Origin::Driver, irdma},
  {"irdma", Origin::Ethtool, irdma_ethtool},
  {"ionic", Origin::Driver, ionic},
  {"ionic", Origin::Ethtool, ionic_ethtool},
  {"efa", Origin::Driver, efa},
  {"hns", Origin::Driver, hns},
  {"hns", Origin::Ethtool, hns_ethtool},
  {"erdma", Origin::Driver, erdma},
  {"hfi1", Origin::Driver, hfi1},
  {"mlx4", Origin::Driver, mlx4},
  {"mlx4", Origin::Ethtool, mlx4_ethtool},
  {"qedr", Origin::Ethtool, qedr_ethtool},
  {"rxe", Origin::Driver, rxe},
  {"", Origin::Link, ethtool_netlink},
  {"", Origin::Aer, aer},
});

// The driver that device/driver names, and the family of its RDMA device.
constexpr auto families = std::to_array<std::pair<std::string_view, std::string_view>>({
  {"mlx5_core", "mlx5"}, {"mlx5_core.sf", "mlx5"}, {"mlx4_core", "mlx4"}, {"bnxt_en", "bnxt_re"},
  {"ice", "irdma"}, {"i40e", "irdma"}, {"idpf", "irdma"}, {"iavf", "irdma"}, {"ionic", "ionic"}, {"efa", "efa"},
  {"hns3", "hns"}, {"erdma", "erdma"}, {"hfi1", "hfi1"}, {"ib_qib", "qib"}, {"qede", "qedr"}, {"rxe", "rxe"},
});
// clang-format on

}  // namespace

std::span<const SpellingTable> all_spellings() {
  return tables;
}

std::string_view family_of_driver(std::string_view driver) {
  const auto found = std::ranges::find(families, driver, [](const auto& entry) { return entry.first; });
  return found == families.end() ? "" : found->second;
}

}  // namespace rdmawatch
