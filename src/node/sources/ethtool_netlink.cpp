#include "rdmawatch/node/sources/ethtool_netlink.hpp"

#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>

#include <cerrno>

namespace rdmawatch {
namespace {

using netlink::Attributes;

// ETHTOOL_A_LINKSTATE_EXT_DOWN_CNT, which headers before Linux 6.2 lack.
constexpr std::uint16_t link_down_count = 7;

// ETHTOOL_A_FEC_STAT_HIST and its members, which came after Linux 6.12.
constexpr std::uint16_t fec_histogram_bin = 5;
enum : std::uint16_t { BinLow = 2, BinHigh, BinValue };

netlink::Request netdev_request(std::uint16_t family, std::uint8_t command, const std::string& netdev,
                                std::uint32_t flags = 0) {
  netlink::Request request = netlink::generic_request(family, command);
  // Every command has its header at this number.
  request.put_nested(ETHTOOL_A_FEC_HEADER, [&] {
    request.put_text(ETHTOOL_A_HEADER_DEV_NAME, netdev);
    request.put<std::uint32_t>(ETHTOOL_A_HEADER_FLAGS, flags | ETHTOOL_FLAG_COMPACT_BITSETS);
  });
  return request;
}

std::string fec_name(std::uint32_t link_mode) {
  switch (link_mode) {
    case ETHTOOL_LINK_MODE_FEC_NONE_BIT:
      return "off";
    case ETHTOOL_LINK_MODE_FEC_RS_BIT:
      return "rs";
    case ETHTOOL_LINK_MODE_FEC_BASER_BIT:
      return "baser";
    case ETHTOOL_LINK_MODE_FEC_LLRS_BIT:
      return "llrs";
    default:
      return {};
  }
}

std::string down_reason(std::uint8_t state) {
  constexpr std::array reasons{
      "autonegotiation", "link training failure", "logical mismatch",    "bad signal integrity",  "no cable",
      "cable issue",     "EEPROM issue",          "calibration failure", "power budget exceeded", "overheat",
      "module"};
  return state < reasons.size() ? reasons.at(state) : "reason " + std::to_string(state);
}

}  // namespace

Result<EthtoolNetlink> EthtoolNetlink::open() {
  const auto family = netlink::find_family(ETHTOOL_GENL_NAME);
  if (!family) return family.error();
  return EthtoolNetlink(*family);
}

void decode_fec(Attributes reply, NetdevLink& link, std::vector<RawCounter>& counters) {
  if (const auto mode = reply.get<std::uint32_t>(ETHTOOL_A_FEC_ACTIVE)) link.fec = fec_name(*mode);
  // Each is the total followed by the lanes, or empty if the driver does not count it.
  const auto take = [&](std::uint16_t type, const char* name) {
    const auto values = reply.nested(ETHTOOL_A_FEC_STATS).find(type);
    std::uint64_t total = 0;
    if (!values || values->size() < sizeof(total)) return;
    std::memcpy(&total, values->data(), sizeof(total));
    counters.push_back({name, total});
  };
  take(ETHTOOL_A_FEC_STAT_CORRECTED, "fec_corrected_blocks");
  take(ETHTOOL_A_FEC_STAT_UNCORR, "fec_uncorrectable_blocks");
  take(ETHTOOL_A_FEC_STAT_CORR_BITS, "fec_corrected_bits");
  for (const Attributes& bin : reply.nested(ETHTOOL_A_FEC_STATS).all_nested(fec_histogram_bin)) {
    const auto low = bin.get<std::uint32_t>(BinLow);
    const auto high = bin.get<std::uint32_t>(BinHigh);
    // The kernel sends as few bytes as the value needs.
    const std::optional<std::uint64_t> narrow = bin.get<std::uint32_t>(BinValue);
    const auto count = narrow ? narrow : bin.get<std::uint64_t>(BinValue);
    if (low && high && count)
      counters.push_back(
          {"fec_histogram@" + std::to_string(*low) + (low == high ? "" : "-" + std::to_string(*high)),
           count});
  }
}

void decode_link_state(Attributes reply, NetdevLink& link, std::vector<RawCounter>& counters) {
  const auto state = reply.get<std::uint8_t>(ETHTOOL_A_LINKSTATE_EXT_STATE);
  if (state && reply.get<std::uint8_t>(ETHTOOL_A_LINKSTATE_LINK) != 1) link.down_reason = down_reason(*state);
  if (const auto drops = reply.get<std::uint32_t>(link_down_count))
    counters.push_back({"link_down_count", *drops});
}

Status EthtoolNetlink::read_fec(NetdevLink& link, std::vector<RawCounter>& counters) const {
  return netdev_request(family_, ETHTOOL_MSG_FEC_GET, link.netdev, ETHTOOL_FLAG_STATS)
      .send(NETLINK_GENERIC, [&](Attributes reply) { decode_fec(reply, link, counters); });
}

Status EthtoolNetlink::read_link_state(NetdevLink& link, std::vector<RawCounter>& counters) const {
  return netdev_request(family_, ETHTOOL_MSG_LINKSTATE_GET, link.netdev)
      .send(NETLINK_GENERIC, [&](Attributes reply) { decode_link_state(reply, link, counters); });
}

Result<std::vector<std::uint8_t>> EthtoolNetlink::read_module(const std::string& netdev,
                                                              ModuleRange range) const {
  netlink::Request request = netdev_request(family_, ETHTOOL_MSG_MODULE_EEPROM_GET, netdev);
  request.put(ETHTOOL_A_MODULE_EEPROM_OFFSET, range.offset);
  request.put(ETHTOOL_A_MODULE_EEPROM_LENGTH, range.length);
  request.put(ETHTOOL_A_MODULE_EEPROM_PAGE, range.page);
  request.put(ETHTOOL_A_MODULE_EEPROM_BANK, range.bank);
  request.put(ETHTOOL_A_MODULE_EEPROM_I2C_ADDRESS, range.i2c_address);
  std::vector<std::uint8_t> bytes;
  const Status sent = request.send(NETLINK_GENERIC, [&](Attributes reply) {
    if (const auto data = reply.find(ETHTOOL_A_MODULE_EEPROM_DATA)) bytes.assign(data->begin(), data->end());
  });
  if (!sent) return sent.error();
  return bytes;
}

}  // namespace rdmawatch
