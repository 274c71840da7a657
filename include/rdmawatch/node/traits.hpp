#pragma once

#include <map>
#include <string>

#include "rdmawatch/node/port_view.hpp"

namespace rdmawatch {

// What can be wrong about a port from the first reading on, and yet be meant. Stored by number.
enum class Trait { Down, Rate, Pcie, Mtu, Firmware, GidIndex, Pfc, Acs, FirstPkey, Addresses, NoDriver };

// In words, so that it can be compared, shown and stored. Nothing if it does not apply or is not known.
std::optional<std::string> value_of(Trait trait, const PortView& view);

// The values that `ack` has accepted. Each holds for as long as the trait has just that value.
class Waivers {
 public:
  using Values = std::map<UnitId, std::map<Trait, std::string>>;

  // The PCIe link is accepted only with the whole card.
  void accept_as_it_is(const PortView& view, bool whole_card = true);
  void accept(const UnitId& unit, Trait trait, std::string value = "") {
    values_[unit][trait] = std::move(value);
  }
  // Returns whether there was one.
  bool revoke(const UnitId& unit, Trait trait);
  void revoke_all(const DeviceId& device);
  // Those of this run are newer.
  void restore(Waivers earlier) { values_.merge(earlier.values_); }

  bool covers(const PortView& view, Trait trait) const;
  bool has(const UnitId& unit, Trait trait) const;
  const Values& values() const { return values_; }

 private:
  Values values_;
};

}  // namespace rdmawatch
