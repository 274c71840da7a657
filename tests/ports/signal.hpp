// What a port's receiver has counted by now. It follows from the clock, so all of a test's processes agree.
#pragma once

#include "cabling.hpp"

namespace ports {

// In the order of the bits of PDDR's speed.
enum class Speed : std::uint8_t { Sdr, Ddr, Qdr, Fdr10, Fdr, Edr, Hdr, Ndr, Xdr };

class Signal {
 public:
  Signal(End end, View info);

  bool up() const { return up_; }
  unsigned lanes() const { return lanes_; }
  Speed speed() const { return speed_; }
  unsigned fec_mode() const;
  // PPHCR's number for the code; 0 without Reed-Solomon.
  unsigned code() const;
  unsigned bins() const { return code() == 0 ? 0 : code() == 1 ? 16 : 8; }

  std::uint64_t milliseconds() const;
  std::uint64_t bits() const;
  std::uint64_t raw_errors() const { return raw_; }
  std::uint64_t effective_errors() const { return effective_; }
  std::uint64_t symbol_errors() const { return symbol_; }
  std::uint64_t lane_errors(unsigned lane) const;

  std::uint64_t blocks() const;
  std::uint64_t corrected_blocks() const;
  std::uint64_t uncorrectable_blocks() const;
  std::uint64_t corrected_symbols() const;
  std::vector<std::uint64_t> histogram() const;

 private:
  double bit_rate() const;
  double healthy_ratio(bool raw) const;
  std::uint64_t errors(const std::string& kind, double usual_ratio) const;

  End end_;
  Settings settings_;
  bool up_;
  unsigned lanes_;
  Speed speed_;
  double cleared_, until_;
  std::uint64_t raw_, effective_, symbol_;
};

}  // namespace ports
