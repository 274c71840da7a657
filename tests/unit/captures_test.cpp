// Expected values were taken straight from the captures, not through the catalog.
#include "support/captures.hpp"

#include <nlohmann/json.hpp>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/counter_set.hpp"
#include "rdmawatch/node/sources/hardware.hpp"
#include "support/files.hpp"
#include "support/module_image.hpp"

using namespace rdmawatch;
using test::content_of;
using test::ModuleImage;

namespace {

using Values = std::map<std::string, double>;

// Lines of "name: value" or "name value".
std::vector<RawCounter> statistics_in(const std::string& path) {
  std::vector<RawCounter> counters;
  const std::string text = content_of(path);
  for (std::string_view line : split(text, '\n')) {
    line = trim(line);
    const auto space = line.rfind(' ');
    const auto value = parse_unsigned(line.substr(space + 1));
    if (value) counters.push_back({std::string(line.substr(0, std::min(space, line.rfind(':')))), value});
  }
  return counters;
}

Values exported(std::vector<RawCounter> raw, Origin origin, const std::string& driver) {
  if (origin == Origin::Ethtool)
    std::erase_if(raw, [&](const RawCounter& counter) {
      return !is_wanted_statistic(counter.name, {.driver = driver}, {});
    });
  const CounterBlock block{origin, PortNumber{1}, "", std::move(raw)};
  CounterSet counters;
  counters.ingest(std::array{&block}, {.family = family_of_driver(driver)});
  Values values;
  for (const auto& [key, series] : counters.series()) {
    values[std::string(key.counter->name) + (key.detail.empty() ? "" : "/" + key.detail)] =
        series.value(*key.counter);
  }
  return values;
}

void check_values(const Values& values, const Values& expected) {
  for (const auto& [name, value] : expected) {
    INFO(name);
    REQUIRE(values.contains(name));
    CHECK(values.at(name) == value);
  }
}

std::vector<RawCounter> statistics_of(const nlohmann::json& link) {
  std::vector<RawCounter> counters;
  for (const auto& [name, value] : link.items()) {
    if (name != "ifname" && name != "port") counters.push_back({name, value.get<std::uint64_t>()});
  }
  return counters;
}

}  // namespace

TEST_CASE("ethtool captures", "[captures]") {
  const auto folder = test::captures_folder();
  if (!folder) return;
  const auto ethtool = [&](const std::string& file, const std::string& driver) {
    return exported(statistics_in(*folder + file), Origin::Ethtool, driver);
  };

  CHECK(ethtool("mlx5-cx5-roce-pfc/inbox-roce/ethtool-S-pause-pfc.txt", "mlx5_core") ==
        Values{{"pfc_pause_frames_received/3", 696},
               {"pfc_pause_received_seconds/3", 0.000608},
               {"pfc_pause_frames_sent/3", 26},
               {"pfc_pause_sent_seconds/3", 0.000114},
               {"pfc_pause_transitions_received/3", 348},
               {"pause_storm_warnings", 0},
               {"pause_storm_errors", 0}});
  check_values(ethtool("mlx5-cx5-roce-pfc/doca-roce/ethtool-S-prio-default.txt", "mlx5_core"),
               {{"priority_receive_bytes/0", 2043},
                {"priority_transmit_bytes/0", 765},
                {"priority_receive_bytes/7", 0},
                {"phy_receive_discards", 0}});
  CHECK(ethtool("mlx5-cx5-roce-pfc/doca-roce/ethtool-S-hw05.txt", "mlx5_core").size() == 7);

  check_values(ethtool("ethtool-bnxt-i40e-showmax/S_bnxten_418_sfp_10gsr85.txt", "bnxt_en"),
               {{"phy_receive_bytes", 7258696030461},
                {"phy_transmit_bytes", 15434985234825},
                {"phy_receive_packets", 3400498238},
                {"phy_transmit_packets", 47792694822},
                {"phy_link_down_events", 2},
                {"pfc_pause_sent_seconds/7", 0},
                {"fec_uncorrectable_blocks", 0}});
  for (const std::string file : {"S_bnxten418_sfp_10gwtf1.txt", "S_bnxten_418_sfp_10gwtf2.txt"}) {
    const auto raw = statistics_in(*folder + "ethtool-bnxt-i40e-showmax/" + file);
    const auto value = [&](const char* name) {
      return static_cast<double>(*std::ranges::find(raw, name, &RawCounter::name)->value);
    };
    check_values(
        exported(raw, Origin::Ethtool, "bnxt_en"),
        {{"phy_receive_packets", value("rx_total_frames")}, {"phy_crc_errors", value("rx_fcs_err_frames")}});
  }
  check_values(ethtool("ethtool-bnxt-i40e-showmax/S_i40e28_sfp_10gsr85.txt", "i40e"),
               {{"phy_receive_bytes", 263842031063331},
                {"phy_receive_packets", 258200655577.0 + 25774301 + 56182126},
                {"phy_local_faults", 2},
                {"pfc_pause_frames_sent/5", 0}});

  check_values(ethtool("ethtool-ionic-rocm/ethtool_S_enp132s0.txt", "ionic"),
               {{"phy_receive_bytes", 75542062581996},
                {"phy_transmit_bytes", 103623222172110},
                {"phy_receive_packets", 69867940032},
                {"phy_transmit_packets", 95668494684},
                {"pfc_pause_received_seconds/3", 0},
                {"pfc_any_priority_frames_sent", 0}});
  CHECK(ethtool("ethtool-ionic-rocm/ethtool_S_enp68s0.txt", "ionic").contains("phy_crc_errors"));
}

TEST_CASE("rdma statistic captures", "[captures]") {
  const auto folder = test::captures_folder();
  if (!folder) return;
  const auto mlx5 = statistics_in(*folder + "mlx5-cx5-roce-pfc/doca-roce/rdma_statistic.txt");
  const Values values = exported(mlx5, Origin::Driver, "mlx5_core");
  CHECK(values.size() == 31);
  check_values(values, {{"ecn_marked_packets", 0},
                        {"cnp_ignored", 0},
                        {"transport_retries_exceeded", 0},
                        {"driver_stat/rx_dct_connect", 0}});

  const auto rocm = nlohmann::json::parse(content_of(*folder + "ethtool-ionic-rocm/rdma_statistic_j.txt"));
  check_values(exported(statistics_of(rocm.at(2)), Origin::Driver, "ionic"),
               {{"port_transmit_bytes", 3489656928},
                {"port_transmit_packets", 32852846},
                {"port_receive_bytes", 3087001744},
                {"port_receive_packets", 49221925},
                {"driver_stat/req_rx_dup_response", 34},
                {"out_of_sequence", 0}});
  for (const auto& link :
       nlohmann::json::parse(content_of(*folder + "rdma-stat-ionic-amd/rdma_statistic_example_data.json"))) {
    const bool ionic = link.at("ifname").get<std::string>().starts_with("ionic");
    const Values decoded = exported(statistics_of(link), Origin::Driver, ionic ? "ionic" : "mlx5_core");
    check_values(decoded,
                 {{"ack_timeouts", 0}, {"ecn_marked_packets", 0}, {"cnp_sent", 0}, {"out_of_sequence", 0}});
    CHECK(decoded.contains("retransmitted_packets") == ionic);
  }
}

TEST_CASE("copper cable captures have an identity and no readings", "[captures]") {
  const auto folder = test::captures_folder();
  if (!folder) return;
  const auto decode = [&](const std::string& file) {
    const std::string bytes = content_of(*folder + "eeprom-mellanox-dac-sonic/" + file);
    const Module module =
        ModuleImage{{{ModuleImage::lower, bytes.substr(0, 128)}, {0, bytes.substr(128)}}}.decode();
    CHECK((module.celsius.values.empty() && module.supply_volts.values.empty() &&
           module.receive_watts.values.empty()));
    return join({module.standard, module.vendor, module.part, module.serial}, "|");
  };
  CHECK(decode("sff8636-qsfp56-MCP1650.bin") == "SFF-8636|Mellanox|MCP1650-V001E30|MT2010VS08329");
  CHECK(decode("cmis-qsfpdd-MCP1660.bin") == "CMIS|Mellanox|MCP1660-W00AE30|MT2019VS04795");
}

TEST_CASE("CMIS optics captures", "[captures]") {
  const auto folder = test::captures_folder();
  if (!folder) return;
  const auto decode = [&](const std::string& name, const std::string& lower_of) {
    const std::string base = *folder + "eeprom-cmis-fboss/";
    const auto page = [&](const char* file) { return content_of(base + name + file); };
    return ModuleImage{{{ModuleImage::lower, content_of(base + lower_of + "/lower.bin")},
                        {0, page("/page00h.bin")},
                        {1, page("/page01h.bin")},
                        {2, page("/page02h.bin")},
                        {0x11, page("/page11h.bin")}}}
        .decode();
  };
  const Module lr4 = decode("Cmis400GLr4", "Cmis400GLr4");
  CHECK(lr4.vendor == "FACETEST");
  CHECK(lr4.celsius.values.at(0) == 45.078125);
  CHECK(lr4.celsius.limits.high_alarm == 75);
  CHECK(lr4.supply_volts.values.at(0) == 3.2578);
  CHECK(lr4.transmit_watts.values ==
        std::map<unsigned, double>{{0, 1.9253e-3}, {1, 2.0082e-3}, {2, 2.0773e-3}, {3, 1.9805e-3}});
  CHECK(lr4.receive_watts.values.at(3) == 2.1298e-3);
  CHECK(lr4.bias_amperes.values.at(0) == 0.070048);
  CHECK(lr4.bias_amperes.limits.low_warning == 0.035);

  const Module fr4 = decode("Cmis200GFr4", "Cmis200GFr4");
  CHECK(fr4.celsius.values.at(0) == 40.26953125);
  CHECK(fr4.receive_watts.values.at(0) == 0.0004032);
  // This capture has no lower page.
  const Module double_fr4 = decode("Cmis2x400GFr4", "Cmis400GLr4");
  CHECK(double_fr4.receive_watts.values.size() == 8);
  CHECK(double_fr4.receive_watts.values.at(7) == 1e-07);
}
