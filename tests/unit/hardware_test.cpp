#include <linux/dcbnl.h>

#include "rdmawatch/node/sources/dcb_netlink.hpp"
#include "rdmawatch/node/sources/kernel_log.hpp"
#include "rdmawatch/node/sources/recording.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/module_image.hpp"
#include "support/story.hpp"

using namespace rdmawatch;
using test::ModuleImage;

TEST_CASE("an optical SFF-8636 module, without touching its latched flags", "[sources]") {
  ModuleImage image;
  image.put(ModuleImage::lower, 0, "\x11");
  image.put_words(ModuleImage::lower, 22, {-0x0580, 0, 33000});
  image.put_words(ModuleImage::lower, 34, {8000, 8100, 0, 8300, 3500, 3500, 3500, 3600, 9000});
  image.put(0, 148, "ACME \xff          ");
  image.put_words(3, 128, {80 * 256, -10 * 256, 70 * 256, 0});
  image.put_words(3, 176, {100, 200, 300, 400});
  const Module module = image.decode();
  CHECK(module.vendor == "ACME \ufffd");
  CHECK(module.celsius.values.at(0) == -5.5);
  CHECK(module.celsius.limits.low_alarm == -10);
  CHECK(module.supply_volts.values.at(0) == 3.3);
  CHECK(module.receive_watts.values ==
        std::map<unsigned, double>{{0, 8e-4}, {1, 8.1e-4}, {2, 0}, {3, 8.3e-4}});
  CHECK(module.bias_amperes.values.at(3) == 7.2e-3);
  CHECK(module.transmit_watts.values.empty());
  CHECK_FALSE(module.receive_watts.limits.high_alarm);
  for (unsigned flag = 3; flag <= 21; ++flag) CHECK_FALSE(image.touched.contains({ModuleImage::lower, flag}));
}

TEST_CASE("SFF-8472, calibrated inside and outside", "[sources]") {
  ModuleImage image;
  image.put(ModuleImage::lower, 0, "\x03");
  CHECK(image.decode().celsius.values.empty());
  image.put(ModuleImage::lower, 92, "\x60");
  image.put_words(ModuleImage::diagnostics, 96, {30 * 256, 33000, 3000, 5000, 4000});
  CHECK(image.decode().receive_watts.values.at(0) == 4e-4);
  CHECK(image.decode().bias_amperes.values.at(0) == 6e-3);

  image.put(ModuleImage::lower, 92, "\x50");
  image.put_words(ModuleImage::diagnostics, 68, {0x4000, 0, 0x42c8, 0});  // 2.0 times the count, plus 100.0
  image.put_words(ModuleImage::diagnostics, 84, {0x0180, -256});  // 1.5 times the count, less one degree
  CHECK(image.decode().receive_watts.values.at(0) == 8.1e-4);
  CHECK(image.decode().celsius.values.at(0) == 44);
}

TEST_CASE("CMIS banks, the bias scale, and a driver that cannot page", "[sources]") {
  ModuleImage image;
  image.put(ModuleImage::lower, 0, "\x19");
  image.put_words(ModuleImage::lower, 14, {50 * 256, 33000});
  image.put(0, 166, "SERIAL1");
  CHECK(image.decode().serial == "SERIAL1");
  CHECK(image.decode().bias_amperes.values.empty());

  image.put(1, 142, "\x01");
  image.put(1, 160, "\x11");
  image.put_words(0x11, 170, {1000});
  image.put_words(0x11 + 256, 184, {2000});
  const Module module = image.decode();
  CHECK(module.bias_amperes.values.size() == 16);
  CHECK(module.bias_amperes.values.at(0) == 8e-3);
  CHECK(module.bias_amperes.values.at(15) == 16e-3);
  CHECK(module.receive_watts.values.empty());
  for (unsigned flag = 134; flag <= 153; ++flag) CHECK_FALSE(image.touched.contains({0x11, flag}));
}

TEST_CASE("kernel messages are classified", "[sources]") {
  MessageClassifier classifier;
  CHECK(classifier
            .classify("mlx5_core 0000:3b:00.0: poll_health:825:(pid 0): device's health compromised - "
                      "reached miss count")
            ->fatal);
  CHECK_FALSE(
      classifier.classify("mlx5_core 0000:3b:00.0: Port module event: module 0, Cable unplugged")->fatal);
  CHECK_FALSE(classifier.classify("mlx5_core 0000:3b:00.0: Port module event: module 0, Cable plugged"));
  CHECK_FALSE(classifier.classify("mlx5_core 0000:3b:00.0: ACCESS_REG(0x805) op_mod(0x1) failed"));
  CHECK_FALSE(classifier.classify(" mlx5e_napi_poll+0x8c/0x760"));
  CHECK_FALSE(classifier.classify("watchdog: BUG: soft lockup - CPU#3 stuck for 22s!"));
  CHECK(classifier.classify(" mlx5e_napi_poll+0x8c/0x760")->fatal);

  CHECK(mentions("NETDEV WATCHDOG: eth1 (mlx5_core)", "eth1"));
  CHECK_FALSE(mentions("NETDEV WATCHDOG: eth10 veth1", "eth1"));
  CHECK_FALSE(mentions("anything", ""));
}

TEST_CASE("every kind of reading survives a recording", "[sources]") {
  test::Story story({{0s, [](SimulatedNode& node) {
                        node.devices.front().uses = {{PortNumber{1}, {"4711", "ml", "train-0"}}};
                      }}});
  std::set<std::size_t> kinds;
  story.runtime.engine->observe({.reading = [&](const Reading& reading) {
    const std::string line = encode_line(
        {1500ms, RecordedReading{"mlx5_0", reading.source, 1ms, reading.interval, reading.sample}});
    const auto decoded = decode_entry(line);
    REQUIRE(decoded);
    REQUIRE(encode_line(*decoded) == line);
    kinds.insert(std::get<RecordedReading>(decoded->content).sample.payload.index());
  }});
  story.at(1min);
  CHECK(kinds.size() == std::variant_size_v<Payload> - 1);  // all but Error
}

TEST_CASE("a bad recording is refused with line and cause", "[sources]") {
  const test::TempDir dir;
  const auto outcome = [&](const std::string& text) -> std::string {
    dir.write("r", text);
    auto reader = RecordingReader::open(dir / "r");
    if (!reader) return reader.error().message;
    for (int entries = 0;; ++entries) {
      const auto entry = reader->next();
      if (!entry) return entry.error().message;
      if (!*entry) return std::to_string(entries) + " entries";
    }
  };
  const std::string header = encode_line(RecordingHeader{"host"});
  const std::string listing = encode_line({0s, Listing{{"mlx5_0"}}});
  CHECK(outcome("\xef\xbb\xbf" + header + "\r\n" + listing + listing.substr(0, 20)) == "1 entries");
  CHECK_THAT(outcome(""), ContainsSubstring("not an rdmawatch recording"));
  CHECK_THAT(outcome(R"({"format": "rdmawatch recording", "version": 2})"), ContainsSubstring("version 2"));
  CHECK_THAT(outcome(header + listing + "{oops\n" + listing), ContainsSubstring("r:3: not a valid entry"));
  CHECK_THAT(outcome(header + encode_line({0s, Listing{{"twin"}, {"twin"}}})),
             ContainsSubstring("no name of its own"));
}

TEST_CASE("a RoCE port's rate is the netdev's, never the driver's guess", "[model]") {
  const auto speed = [](double gigabits) {
    return [gigabits](SimulatedNode& node) {
      node.port("mlx5_4").status.netdev_speed = BitRate::gigabits(gigabits);
    };
  };
  test::Story story({{0s, speed(50)}, {1min, [](SimulatedNode& node) {
                                         node.device("mlx5_4").failing[Source::Speed] = true;
                                       }}});
  const std::string series = R"(rdmawatch_port_rate_bytes_per_second{device="mlx5_4",port="1"} )";
  CHECK_THAT(story.at(10s).metrics(), ContainsSubstring(series + "6250000000\n"));
  CHECK_THAT(story.at(2min).metrics(), !ContainsSubstring(series));
}

TEST_CASE("what a driver is known not to fill in is unknown", "[sources]") {
  std::vector<std::uint8_t> reply;
  const auto put = [&](std::uint16_t type, std::size_t size, std::size_t filled, std::uint8_t first) {
    reply.insert(reply.end(), {static_cast<std::uint8_t>(4 + size), 0, static_cast<std::uint8_t>(type), 0});
    for (std::size_t at = 0; at < filled; ++at) reply.push_back(at == 0 ? first : 0);
  };
  put(DCB_ATTR_DCBX, 1, 4, DCB_CAP_DCBX_HOST);
  put(DCB_ATTR_IEEE, 8 + sizeof(ieee_pfc) + 60, 0, 0);
  put(DCB_ATTR_IEEE_PFC, sizeof(ieee_pfc), sizeof(ieee_pfc), 8);
  put(DCB_ATTR_IEEE_ETS, sizeof(ieee_ets), 60, 1);
  const auto host_of = [&](const char* driver) {
    NetdevSettings settings;
    decode_dcb(netlink::Attributes(reply), family_of_driver(driver), settings);
    return settings.host;
  };
  CHECK((host_of("ice").willing == true && host_of("ice").pfc == Priorities{}));
  CHECK_FALSE(host_of("mlx5_core").willing);
  CHECK_FALSE(host_of("hns3").willing);
  CHECK_FALSE(host_of("bnxt_en").pfc);
}
