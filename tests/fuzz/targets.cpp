// One libFuzzer program for every parser. RDMAWATCH_FUZZ_TARGET picks one, and its seeds are written into the
// corpus folder, which is the last argument. Without the variable, it lists the targets.
#include <linux/dcbnl.h>
#include <linux/ethtool_netlink.h>
#include <rdma/rdma_netlink.h>

#include <cmath>
#include <cstdlib>
#include <iostream>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/config/config.hpp"
#include "rdmawatch/fabric/key_files.hpp"
#include "rdmawatch/fabric/topology/topology_file.hpp"
#include "rdmawatch/fleet/host_list.hpp"
#include "rdmawatch/fleet/prometheus.hpp"
#include "rdmawatch/http/client.hpp"
#include "rdmawatch/node/sources/dcb_netlink.hpp"
#include "rdmawatch/node/sources/ethtool_netlink.hpp"
#include "rdmawatch/node/sources/kernel_log.hpp"
#include "rdmawatch/node/sources/lldp.hpp"
#include "rdmawatch/node/sources/module_memory.hpp"
#include "rdmawatch/node/sources/process_owner.hpp"
#include "rdmawatch/node/sources/rdma_netlink.hpp"
#include "rdmawatch/node/sources/recording.hpp"
#include "rdmawatch/node/sources/sysfs.hpp"
#include "rdmawatch/outputs/audit_json.hpp"
#include "rdmawatch/outputs/fabric.hpp"
#include "rdmawatch/outputs/fabric_cables.hpp"
#include "rdmawatch/outputs/metrics.hpp"
#include "rdmawatch/probe/messages.hpp"
#include "rdmawatch/simulation/simulator.hpp"
#include "support/fake_fabric.hpp"

namespace rdmawatch {
namespace {

using Seeds = std::vector<std::string>;

Bytes bytes_of(const std::string& input) {
  return {reinterpret_cast<const std::uint8_t*>(input.data()), input.size()};
}

std::string text_of(const std::vector<std::uint8_t>& bytes) {
  return {bytes.begin(), bytes.end()};
}

void insist(bool holds) {
  if (!holds) std::abort();
}

void fuzz_arguments(const std::string& input) {
  static_cast<void>(parse_moment(input, from_unix_seconds(1'800'000'000)));
  if (const auto url = http::parse_url(input))
    insist((url->host + url->path).find_first_of(" \r\n") == std::string::npos);
  if (const auto hosts = fleet::parse_host_list(input))
    insist(!hosts->empty() && hosts->size() <= fleet::most_hosts);
}

void fuzz_cgroups(const std::string& input) {
  const CgroupOwner owner = parse_cgroups(input);
  const std::string names = owner.job + owner.pod_uid + job_of_step_daemon(input);
  insist(printable(names) == names);
}

void fuzz_prometheus(const std::string& input) {
  for (const fleet::Series& series : fleet::parse_answer(input).value_or({}).series)
    insist(!series.points.empty() && std::isfinite(series.value()));
}

void fuzz_maintenance(const std::string& input) {
  WorkPlan plan;
  if (!plan.restore(input)) return;
  plan.advance(from_unix_seconds(1'800'000'000), 15s);
  insist(static_cast<bool>(WorkPlan().restore(plan.serialize())));
}

void fuzz_sysfs(const std::string& input) {
  parse_number(input);
  parse_state_number(input);
  parse_link_rate(input);
  parse_guid(input);
  parse_gid(input);
  is_pci_address(input);
  MessageClassifier().classify(input);
  insist(printable(printable(input)) == printable(input));
}

void fuzz_netlink(const std::string& input) {
  // Attributes are aligned, as the kernel's buffer is.
  const std::vector<std::uint8_t> aligned(input.begin(), input.end());
  const netlink::Attributes reply(aligned);
  NetdevSettings settings;
  for (const char* family : {"", "mlx5", "bnxt_re"}) decode_dcb(reply, family, settings);
  NetdevLink link;
  std::vector<RawCounter> counters = nldev::decode_statistics(reply);
  decode_fec(reply, link, counters);
  decode_link_state(reply, link, counters);
  for (const RawCounter& counter : counters) insist(counter.name == printable(counter.name));
  describe_state(nldev::decode_port(reply).status);
  nldev::decode_resources(reply);
  nldev::decode_queue_pairs(reply);
  nldev::decode_domains(reply);
  for (std::uint16_t type = 0; type < 4; ++type) {
    for (const netlink::Attributes& nested : reply.all_nested(type))
      insist(nested.text(type).size() < input.size());
    static_cast<void>(reply.get<std::uint64_t>(type));
  }
}

void fuzz_eeprom(const std::string& input) {
  static_cast<void>(decode_module([&](ModuleRange range) -> Result<std::vector<std::uint8_t>> {
    const std::size_t half = range.offset < 128 ? 0 : 1 + range.page % 5 + range.bank;
    const std::size_t start = 128 * (half + (range.i2c_address == 0x50 ? 0 : 2)) + range.offset % 128;
    if (start + range.length > input.size()) return Error{"no such page", EINVAL};
    return std::vector<std::uint8_t>(&input[start], &input[start] + range.length);
  }));
}

void fuzz_lldp(const std::string& input) {
  LldpMemory memory;
  memory.hear(bytes_of(input), {});
  NetdevSettings settings;
  memory.report(settings, {});
  insist(settings.lldp->frames + settings.lldp->malformed == 1);
}

// Each three bytes of the input change one byte of one reply in a whole scan.
void fuzz_mad(const std::string& input) {
  test::FakeFabric subnet(2, 2);
  unsigned replies = 0;
  subnet.tamper = [&](const fabric::Query& /*query*/, std::vector<std::uint8_t>& reply) {
    for (Bytes change = bytes_of(input); change.size() >= 3; change = change.subspan(3)) {
      if (change[0] == replies % 256) reply[change[1] % reply.size()] = change[2];
    }
    ++replies;
  };
  const auto scan = subnet.scan();
  if (!scan) return;
  to_text(scan_json(scan->snapshot.subnet, scan->assessment));
  render_fabric_page(
      {.subnet = &scan->snapshot.subnet, .assessment = scan->assessment, .phy = scan->phy.latest()});
  insist(static_cast<bool>(fabric::parse_topology(format_topology(scan->snapshot.subnet), "written")));
}

// Each three bytes change one byte of every reply for one register, of one node or of all.
void fuzz_registers(const std::string& input) {
  test::FakeFabric subnet(1, 1);
  subnet.add_registers();
  subnet.tamper = [&](const fabric::Query& query, std::vector<std::uint8_t>& reply) {
    if (!query.register_read) return;
    for (Bytes change = bytes_of(input); change.size() >= 3; change = change.subspan(3)) {
      const unsigned node = change[0] / fabric::register_count;
      if (change[0] % fabric::register_count == static_cast<unsigned>(query.register_read->which) &&
          (node == 0 || Lid{node} == query.to.lid))
        reply[change[1]] = change[2];
    }
  };
  const auto scan = subnet.scan({}, {.phy = true});
  insist(static_cast<bool>(scan) && subnet.methods == std::set<std::uint8_t>{0x01, 0x12});
  const fabric::Subnet& found = scan->snapshot.subnet;
  const fabric::PhyReadings& phy = scan->phy.latest();
  const auto cables = rank_cables(found, phy, scan->assessment.findings, found.linked_ends);
  for (const RankedCable& cable : cables) to_text(ranked_cable_json(found, phy, cable));
  insist(std::ranges::count(cables_csv(found, phy, cables), '\n') == 1 + std::ssize(cables));
  to_text(switches_json(found, phy, scan->assessment.findings));
  const auto saved = fabric::parse_topology(format_topology(found, phy.serials()), "written");
  insist(saved && compare(saved->cables, cables_of(found, phy.serials())).empty());
}

void fuzz_topology(const std::string& input) {
  if (const auto saved = fabric::parse_topology(input, "file"))
    insist(compare(saved->cables, saved->cables).empty());
  static_cast<void>(fabric::parse_keys(input, "file"));
  static_cast<void>(fabric::parse_neighbours(input, "file"));
  static_cast<void>(fabric::parse_accepted(input));
}

void fuzz_name_map(const std::string& input) {
  std::vector<std::string> warnings;
  for (const auto& [guid, name] : fabric::parse_name_map(input, "file", warnings).value_or({}))
    insist(!name.empty() && name == printable(name));
}

// What a recording holds goes on to the rules and the outputs, which must bear it too.
void fuzz_recording(const std::string& input) {
  Instant now{MonoTime(1000h)};
  NodeHealth health({}, {}, now.mono);
  for (const std::string_view line : split(input, '\n')) {
    static_cast<void>(decode_header(line));
    auto entry = decode_entry(line);
    if (!entry) continue;
    now = now + 1s;
    if (const auto* listing = std::get_if<Listing>(&entry->content)) health.apply(*listing, now);
    auto* reading = std::get_if<RecordedReading>(&entry->content);
    if (reading != nullptr && !health.node().all_devices().empty())
      health.apply({health.node().all_devices().begin()->first, reading->source, now, reading->took,
                    reading->interval, std::move(reading->sample)});
  }
  health.evaluate(now);
  render_metrics(health, now.mono, {false, true});
  to_text(audit_json(health, {}, now.mono));
}

void fuzz_config(const std::string& input) {
  if (const auto config = parse_config(input, "file")) config_to_yaml(*config);
}

void fuzz_probe(const std::string& input) {
  if (const auto greeting = probe::decode_greeting(bytes_of(input)))
    insist(probe::decode_greeting(encode(*greeting))->datagram_queue == greeting->datagram_queue);
  if (const auto refusal = probe::decode_refusal(bytes_of(input))) to_string(*refusal);
  if (const auto ping = probe::decode_ping(bytes_of(input)))
    insist(probe::decode_ping(encode(*ping)) == ping);
  if (const auto network = probe::Network::parse(input))
    insist(probe::Network::parse(network->text())->contains(network->base));
}

Seeds recording_seeds() {
  const auto hardware = simulate({}, {}, {});
  ReadRequest request{hardware->list({}, {})->admitted.back(), {}, {"eth7"}, std::make_shared<ReadOptions>()};
  const auto line_of = [&](Source source) {
    return encode_line(
        {{}, RecordedReading{"mlx5_7", source, {}, 1min, hardware->open(source)->read(request, {})}});
  };
  Seeds seeds{encode_line(RecordingHeader{"host"})};
  for (const Source source : all_sources)
    seeds.push_back(encode_line({{}, Listing{request.entry}}) + line_of(Source::Inventory) +
                    line_of(Source::State) + line_of(source));
  return seeds;
}

std::string attribute(std::uint8_t type, std::string payload) {
  const std::size_t size = 4 + payload.size();
  payload.resize((payload.size() + 3) / 4 * 4);
  return text_of({static_cast<std::uint8_t>(size), static_cast<std::uint8_t>(size >> 8), type, 0}) + payload;
}

Seeds netlink_seeds() {
  const auto of_size = [](std::uint8_t type, std::size_t size) {
    return attribute(type, std::string(size, 1));
  };
  const auto list = [](std::uint8_t table, std::uint8_t entry, const std::string& fields) {
    return attribute(table, attribute(entry, fields) + attribute(entry, fields));
  };
  return {attribute(DCB_ATTR_IEEE, of_size(DCB_ATTR_IEEE_ETS, sizeof(ieee_ets)) +
                                       of_size(DCB_ATTR_IEEE_PFC, sizeof(ieee_pfc))),
          attribute(DCB_ATTR_IEEE, of_size(DCB_ATTR_DCB_BUFFER, sizeof(dcbnl_buffer))),
          attribute(DCB_ATTR_IEEE,
                    list(DCB_ATTR_IEEE_APP_TABLE, DCB_ATTR_IEEE_APP, std::string(sizeof(dcb_app), 1))),
          of_size(ETHTOOL_A_FEC_ACTIVE, 4) +
              attribute(ETHTOOL_A_FEC_STATS, of_size(ETHTOOL_A_FEC_STAT_CORRECTED, 16)),
          of_size(ETHTOOL_A_LINKSTATE_EXT_STATE, 1),
          of_size(RDMA_NLDEV_ATTR_PORT_STATE, 1) + of_size(RDMA_NLDEV_ATTR_PORT_PHYS_STATE, 1) +
              of_size(RDMA_NLDEV_ATTR_CAP_FLAGS, 8),
          list(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY,
               attribute(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME, "sent") +
                   of_size(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE, 8)),
          list(RDMA_NLDEV_ATTR_RES_SUMMARY, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY,
               attribute(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME, "qp") +
                   of_size(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR, 8)),
          list(RDMA_NLDEV_ATTR_RES_QP, RDMA_NLDEV_ATTR_RES_QP_ENTRY, of_size(RDMA_NLDEV_ATTR_RES_PID, 4))};
}

Seeds lldp_seeds() {
  const std::string start =
      std::string(12, 0) + text_of({0x88, 0xcc, 2, 2, 7, 's', 4, 2, 5, 'p', 6, 2, 0, 120});
  return {start + text_of({0xfe, 6,  0, 0x80, 0xc2, 11,   8,    0x18, 0xfe, 8,    0,    0x80,
                           0xc2, 12, 0, 0x63, 0x12, 0xb7, 0xfe, 25,   0,    0x80, 0xc2, 9}) +
              std::string(21, 2),
          start + text_of({0xfe, 24, 0,  0x1b, 0x21, 2,    6, 6,    0,    0, 0x80, 0,    8,
                           8,    8,  10, 0,    0,    0x80, 0, 0x89, 0x15, 0, 0x1b, 0x21, 8})};
}

std::string message_text(const probe::Message& message) {
  return {message.begin(), message.end()};
}

struct FuzzTarget {
  void (*run)(const std::string& input);
  Seeds (*seeds)();
};

const std::map<std::string, FuzzTarget> targets{
    {"sysfs",
     {fuzz_sysfs,
      [] {
        return Seeds{"4: ACTIVE", "2.5 Gb/sec (1X SDR)", "0002:c903:00a1:b2c0",
                     "fe80::1",   "0000:3b:00.0",        "mlx5_core 0000:3b:00.0: health compromised"};
      }}},
    {"arguments",
     {fuzz_arguments,
      [] {
        return Seeds{"2026-07-01T02:13:04.5-07:00", "02:13 utc", "2h ago", "https://[::1]:9090/hpc",
                     "gpu[01-04,7]n[1-2],login1"};
      }}},
    {"cgroups",
     {fuzz_cgroups,
      [] {
        return Seeds{
            "0::/slurm/job_7/step_0\n1:cpu:/kubepods-pod0a1b2c3d_1111_2222_3333_444455556666.slice/a",
            "slurmstepd: [7.0]"};
      }}},
    {"prometheus",
     {fuzz_prometheus,
      [] {
        return Seeds{
            R"({"status":"success","warnings":["a"],"data":{"result":[{"metric":{"a":"b"},"values":[[1,"2"]]}]}})"};
      }}},
    {"maintenance",
     {fuzz_maintenance,
      [] {
        return Seeds{
            R"({"work":[{"unit":["a",1],"name":"a","reason":"b","by":"c","start":1,"end":2e9}],"settled":[{"unit":["",null],"at":1}]})",
            R"({"work":[],"settled":[{"unit":["a",1e53],"at":1}]})"};
      }}},
    {"netlink", {fuzz_netlink, netlink_seeds}},
    {"eeprom",
     {fuzz_eeprom,
      [] {
        return Seeds{"\x03" + std::string(1023, 0x60), "\x11" + std::string(1023, 8),
                     "\x18" + std::string(1023, 2)};
      }}},
    {"lldp", {fuzz_lldp, lldp_seeds}},
    {"mad",
     {fuzz_mad,
      [] { return Seeds{text_of({3, 67, 9}), text_of({9, 83, 0x10, 20, 81, 3}), text_of({60, 68, 2})}; }}},
    {"registers",
     {fuzz_registers,
      [] {
        return Seeds{text_of({0, 78, 9}), text_of({7, 104, 0x41, 7, 120, 0x60}), text_of({14, 37, 1})};
      }}},
    {"topology",
     {fuzz_topology,
      [] {
        return Seeds{format_topology(test::FakeFabric(1, 1).scan()->snapshot.subnet),
                     "1\t2\t1\ta\t3\t1\t0\tb\t4X\tHDR\t0\n"};
      }}},
    {"name-map",
     {fuzz_name_map, [] { return Seeds{"# racks\r\n0x0002c90300a1b2c0 \"leaf 1\"\n0x2 spine # top\n"}; }}},
    {"recording", {fuzz_recording, recording_seeds}},
    {"config",
     {fuzz_config,
      [] {
        return Seeds{config_to_yaml({}).substr(0, 1500),
                     "expect: [{match: {name: 'mlx*'}, rate: 400G, pcie: 32GT/s x16, pkeys: [0x8001], gid: "
                     "{type: v2}}]",
                     "custom_rules: [{name: A, counter: symbol_error, per: port_rcv_packets, warning: "
                     "1%}]\noverrides: [{match: a/1, rules: {A: {for: 1m}}}]",
                     "probe: {peers: [&a 10.0.0.1, *a], allow: ['::/0']}\nfabric: {expect: [{speed: HDR}]}"};
      }}},
    {"probe",
     {fuzz_probe,
      [] {
        return Seeds{message_text(encode(probe::Greeting{probe::Purpose::Bandwidth, 4096})),
                     message_text(encode(probe::Sequence{7})), "10.1.0.0/16", "fd00::/8"};
      }}},
};

const FuzzTarget* chosen = nullptr;

}  // namespace
}  // namespace rdmawatch

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  using namespace rdmawatch;
  const char* name = std::getenv("RDMAWATCH_FUZZ_TARGET");
  if (name == nullptr) {
    for (const auto& [known, target] : targets) std::cout << known << "\n";
    std::exit(0);
  }
  chosen = &targets.at(name);
  const std::string corpus = (*argv)[*argc - 1];
  for (unsigned number = 0; const std::string& seed : chosen->seeds())
    static_cast<void>(write_file(corpus + "/seed-" + std::to_string(number++), seed));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  rdmawatch::chosen->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
