#pragma once

#include <array>
#include <bitset>

#include "rdmawatch/base/bytes.hpp"
#include "rdmawatch/fabric/topology/subnet.hpp"
#include "rdmawatch/model/catalog.hpp"

namespace rdmawatch::fabric {

// The counters of a port's performance agent, in the order of their fields.
enum class Pma : std::uint8_t {
  SymbolErrors,
  Retrainings,
  LinkDowned,
  ReceiveErrors,
  RemotePhysicalErrors,
  RelayErrors,
  TransmitDiscards,
  TransmitConstraintErrors,
  ReceiveConstraintErrors,
  IntegrityErrors,
  OverrunErrors,
  Vl15Dropped,
  TransmitWait,
  TransmitData,
  ReceiveData,
  TransmitPackets,
  ReceivePackets,
  TransmitUnicast,
  ReceiveUnicast,
  TransmitMulticast,
  ReceiveMulticast,
};
inline constexpr std::size_t pma_count = static_cast<std::size_t>(Pma::ReceiveMulticast) + 1;
inline constexpr auto all_pma = [] {
  std::array<Pma, pma_count> all{};
  for (std::size_t index = 0; index < pma_count; ++index) all.at(index) = static_cast<Pma>(index);
  return all;
}();

struct PmaLayout {
  std::string_view spelling;  // the kernel's, under which the catalog has it
  BitField narrow;            // in PortCounters
  unsigned wide;              // the byte in PortCountersExtended
};
const PmaLayout& layout_of(Pma counter);

// Its meaning, width and scale, from the catalog.
const CatalogMatch& catalog_row(Pma counter);

// Nothing if a performance agent has no such counter.
std::optional<Pma> pma_of(const Counter& counter);

class PortCounters {
 public:
  void set(Pma counter, std::uint64_t raw, bool wide);
  std::optional<std::uint64_t> raw(Pma counter) const;
  // In the counter's base unit.
  std::optional<double> value(Pma counter) const;
  bool saturated(Pma counter) const;
  bool is_wide(Pma counter) const { return wide_[static_cast<std::size_t>(counter)]; }
  // The error counters are what a port must give to count as read.
  bool read() const { return raw(Pma::SymbolErrors).has_value(); }

  bool asked = false;
  bool busy = false;
  bool level_guessed = false;
  bool out_of_reach = false;  // of this port's partitions
  MonoTime at;

 private:
  std::array<std::uint64_t, pma_count> raw_{};
  std::bitset<pma_count> known_;
  std::bitset<pma_count> wide_;
};

// Says how many of `counters` could not be read, if any.
std::vector<Unchecked> gaps_in(const std::vector<PortCounters>& counters);

}  // namespace rdmawatch::fabric
