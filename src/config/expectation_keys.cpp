// The keys of an entry under `expect`.
#include "keys.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

// "32GT/s x16"
PcieLink read_pcie_link(const Field& field) {
  std::string text = lowercase(field.text());
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == ','; });
  std::string_view rest = text;
  const double speed = take_number(rest).value_or(0);
  const std::uint64_t lanes = rest.starts_with("gt/sx") ? parse_unsigned(rest.substr(5)).value_or(0) : 0;
  if (speed <= 0 || lanes == 0 || lanes > 32)
    field.fail("'" + field.text() + "' is not a PCIe link; write it as 32GT/s x16");
  return {speed, static_cast<unsigned>(lanes)};
}

PartitionKey read_partition_key(const Field& field) {
  const std::string text = lowercase(field.text());
  const auto bits = text.starts_with("0x") ? parse_unsigned(text.substr(2), 16) : std::nullopt;
  if (!bits || *bits > UINT16_MAX || (*bits & 0x7fff) == 0)
    field.fail("'" + field.text() + "' is no P_Key; write it as 0x8001");
  return {static_cast<std::uint16_t>(*bits)};
}

Codec<Priorities> priority_list() {
  const auto read = [](const Field& field) {
    Priorities priorities;
    for (const Field& item : field.items())
      priorities.add(static_cast<Priority>(item.count(0, priority_count - 1)));
    return priorities;
  };
  return {read, &Priorities::list};
}

Keys gid_keys(GidExpectation& it) {
  const Codec<bool> is_v2{
      [](const Field& field) {
        return field.choice({"RoCE v2", "v2", "RoCEv2", "IB/RoCE v1", "RoCE v1", "v1", "IB"}) < 3;
      },
      [](bool v2) { return v2 ? "RoCE v2" : "IB/RoCE v1"; }};
  return {key("type", it.v2, is_v2),
          key("scope", it.routable, codec::choice<bool>({"link-local", "routable"})),
          key("netdev", it.netdev, codec::text())};
}

Keys expectation_keys(Expectation& it) {
  using namespace codec;
  const Codec<BitRate> rate{
      [](const Field& field) { return field.require(parse_bit_rate(field.text())); },
      [](BitRate value) { return number().print(value.bits_per_second / 1e9).dump() + "Gb/s"; }};
  const Codec<unsigned> width{
      [](const Field& field) {
        return static_cast<unsigned>(field.require(fabric::parse_lanes(field.text())));
      },
      [](unsigned lanes) { return std::to_string(lanes) + "X"; }};
  const Codec<MtuBytes> mtu{[](const Field& field) {
    return MtuBytes{256U << field.choice({"256", "512", "1024", "2048", "4096"})};
  }};
  const auto named = [](const auto& value) { return to_string(value); };
  return {
      key("match", it.match, selector()),
      key("active_ports", it.active_ports, count()),
      key("rate", it.rate, rate),
      key("width", it.lanes, width),
      key("pcie", it.pcie, Codec<PcieLink>{read_pcie_link, named}),
      key("pfc", it.pfc, priority_list()),
      key("mtu", it.mtu, mtu),
      key("lmc", it.lmc, count(0, 7)),
      key("gid", it.gid, record<GidExpectation>(gid_keys)),
      key("pkeys", it.pkeys, list(Codec<PartitionKey>{read_partition_key, named})),
  };
}

}  // namespace

Codec<Expectation> expectation_codec() {
  return codec::record<Expectation>(expectation_keys);
}

}  // namespace rdmawatch
