// The figures are NVIDIA's, from Field_BER_Thresholds.csv (version V05) in github.com/Mellanox/ufm_sdk_3.0.
#include "rdmawatch/fabric/checks/signal_limits.hpp"

#include <algorithm>

namespace rdmawatch::fabric {
namespace {

enum class Process : std::uint8_t { Nm16, Nm7 };

// Quantum, ConnectX-6 and BlueField-2; then Quantum-2, ConnectX-7 and BlueField-3.
constexpr auto processes = std::to_array<std::pair<std::uint16_t, Process>>({{0xd2f0, Process::Nm16},
                                                                             {0x101b, Process::Nm16},
                                                                             {0xa2d6, Process::Nm16},
                                                                             {0xd2f2, Process::Nm7},
                                                                             {0x1021, Process::Nm7},
                                                                             {0xa2dc, Process::Nm7}});

struct WarningRatios {
  Process process;
  Speed speed;
  unsigned fec;
  double raw_on_copper, raw, effective, symbol;
};

// clang-format off
constexpr auto warning_ratios = std::to_array<WarningRatios>({
  {Process::Nm7, Speed::Ndr, 14, 5e-7, 5e-6, 5e-12, 5e-15},
  {Process::Nm7, Speed::Ndr, 12, 5e-7, 5e-6, 5e-12, 5e-15},
  {Process::Nm7, Speed::Ndr, 7, 5e-8, 5e-6, 5e-14, 5e-14},
  {Process::Nm7, Speed::Hdr, 13, 5e-8, 5e-8, 5e-14, 5e-15},
  {Process::Nm7, Speed::Hdr, 7, 5e-8, 5e-8, 5e-14, 5e-14},
  {Process::Nm7, Speed::Hdr, 3, 5e-8, 5e-8, 5e-14, 5e-14},
  {Process::Nm7, Speed::Edr, 3, 5e-13, 5e-13, 5e-14, 5e-14},
  {Process::Nm7, Speed::Edr, 2, 5e-13, 5e-13, 5e-14, 5e-14},
  {Process::Nm7, Speed::Edr, 0, 5e-14, 5e-14, 5e-14, 5e-14},
  {Process::Nm16, Speed::Hdr, 13, 5e-6, 5e-6, 5e-14, 5e-14},
  {Process::Nm16, Speed::Hdr, 12, 5e-6, 5e-6, 5e-14, 5e-14},
  {Process::Nm16, Speed::Hdr, 7, 5e-6, 5e-6, 5e-14, 5e-14},
  {Process::Nm16, Speed::Hdr, 3, 5e-6, 5e-6, 5e-14, 5e-14},
  {Process::Nm16, Speed::Edr, 3, 5e-13, 5e-13, 5e-14, 5e-14},
  {Process::Nm16, Speed::Edr, 2, 5e-10, 5e-10, 5e-14, 5e-14},
  {Process::Nm16, Speed::Edr, 0, 5e-14, 5e-14, 5e-14, 5e-14},
});
// clang-format on

}  // namespace

std::optional<double> warning_ratio(std::uint16_t model, Speed speed, FecMode fec, Medium medium,
                                    ErrorStage stage) {
  const auto* const chip = std::ranges::find(processes, model, &std::pair<std::uint16_t, Process>::first);
  if (chip == processes.end()) return std::nullopt;
  for (const WarningRatios& row : warning_ratios) {
    if (row.process != chip->second || row.speed != speed || row.fec != static_cast<unsigned>(fec)) continue;
    // An active cable may be copper too, which cannot be told, so it gets the milder limit.
    if (stage == ErrorStage::Raw) return medium == Medium::Copper ? row.raw_on_copper : row.raw;
    return stage == ErrorStage::Effective ? row.effective : row.symbol;
  }
  return std::nullopt;
}

std::optional<double> warning_ratio(const Subnet& subnet, End end, const PortPhy& phy, ErrorStage stage) {
  if (!phy.fec) return std::nullopt;
  return warning_ratio(subnet[end.node].model, subnet[end].mode.speed, *phy.fec,
                       phy.plug ? phy.plug->medium : Medium::Unknown, stage);
}

}  // namespace rdmawatch::fabric
