#include "rdmawatch/node/sources/lldp.hpp"

#include <fmt/format.h>

#include "rdmawatch/base/text.hpp"
#include "support/captures.hpp"
#include "support/files.hpp"

namespace rdmawatch::test {
namespace {

using Frame = std::vector<std::uint8_t>;

std::vector<Frame> lldp_frames_in(const std::string& pcap_path) {
  const std::string pcap = content_of(pcap_path);
  std::vector<Frame> frames;
  for (std::size_t at = 24; at + 16 <= pcap.size();) {
    const auto length =
        static_cast<std::uint8_t>(pcap[at + 8]) + 256 * static_cast<std::uint8_t>(pcap[at + 9]);
    const Frame frame(&pcap[at + 16], &pcap[at + 16] + length);
    if (Wire(frame).get({96, 16}) == 0x88cc) frames.push_back(frame);
    at += 16 + length;
  }
  return frames;
}

// The lines of tcpdump's output that hold what we decode, without their blanks, in the order of our own.
std::vector<std::string> tcpdump_says(const std::string& path) {
  std::vector<std::string> facts;
  const std::string text = content_of(path);
  bool in_congestion_tlv = false;  // 802.1Qau's, which is no DCBX setting of ours
  for (const std::string_view whole : split(text, '\n')) {
    std::string line(trim(whole));
    std::erase(line, ' ');
    if (line.find("Subtype") != std::string::npos || line.find("TLV(") != std::string::npos)
      in_congestion_tlv = line.starts_with("CongestionNotification");
    if (in_congestion_tlv) continue;
    if (line.starts_with("TimetoLive")) facts.push_back(line.substr(line.rfind(':') + 1));
    if (line.starts_with("Value:") || line.starts_with("Priority:4,RES")) facts.push_back(line);
    if (line.starts_with("Willing:")) facts.push_back(line.substr(0, line.find(',')));
  }
  return facts;
}

void say_as_tcpdump(const LldpFrame& frame, std::vector<std::string>& facts) {
  const DcbSide& side = frame.dcbx;
  const auto values = [&](const auto& eight) {
    std::string line = "Value:";
    for (const auto value : eight) line += std::to_string(static_cast<unsigned>(value));
    facts.push_back(line);
  };
  facts.push_back(fmt::format("TTL{}s", frame.lifetime / 1s));
  if (side.willing) facts.push_back(fmt::format("Willing:{:d}", *side.willing));
  for (const auto& ets : {side.ets, side.recommended}) {
    if (!ets) continue;
    values(ets->classes);
    values(ets->shares);
    values(ets->algorithms);
  }
  std::array<bool, priority_count> paused{};
  for (const Priority priority : side.pfc.value_or(Priorities{}).list())
    paused.at(static_cast<std::size_t>(priority)) = true;
  if (side.pfc) values(paused);
  for (const AppEntry& app : side.apps)
    facts.push_back(fmt::format("Priority:{},RES:0,Sel:{},ProtocolID:{}", to_string(app.priority),
                                static_cast<unsigned>(app.selector), app.protocol));
}

}  // namespace

TEST_CASE("captured DCBX frames decode as tcpdump's expected output says", "[captures]") {
  const auto folder = captures_folder();
  if (!folder) return;
  const std::string name = GENERATE("dcb_ets", "dcb_pfc", "dcb_qcn", "lldp-app-priority");
  std::vector<std::string> facts;
  for (const Frame& frame : lldp_frames_in(*folder + "lldp-dcbx-tcpdump/" + name + ".pcap")) {
    const auto decoded = decode_lldp(frame);
    REQUIRE(decoded);
    say_as_tcpdump(*decoded, facts);
  }
  CHECK_FALSE(facts.empty());
  CHECK(facts == tcpdump_says(*folder + "lldp-dcbx-tcpdump/" + name + ".out"));
}

TEST_CASE("captured neighbours are named by what they send", "[captures]") {
  const auto folder = captures_folder();
  if (!folder) return;
  const auto neighbor = [&](const char* file) {
    const Neighbor heard = decode_lldp(lldp_frames_in(*folder + file).at(0))->neighbor;
    return heard.name + " | " + heard.port;
  };
  CHECK(neighbor("lldp-dcbx-tcpdump/lldp-app-priority.pcap") == "leaf0b | leaf0b-eth10");
  CHECK(neighbor("lldp-connectx-lldpd/connectx.pcap") == "50:6b:4b:f6:1e:b3 | ConnectX-4 Lx, 25G/10G/1G SFP");
}

TEST_CASE("a frame that is cut inside a TLV is dropped and counted, and changes nothing", "[sources]") {
  Frame frame(12);
  frame.insert(frame.end(), {0x88, 0xcc, 2,  2,    7, 's',  4,    2,    5,  'p',  6,
                             2,    0,    10, 0xfe, 6, 0x00, 0x80, 0xc2, 11, 0x08, 0x18});
  LldpMemory memory;
  const MonoTime start(1h);
  memory.hear(frame, start);
  for (std::size_t cut = 1; cut <= 7; ++cut) memory.hear(Bytes(frame).first(frame.size() - cut), start + 5s);

  NetdevSettings heard;
  memory.report(heard, start + 10s);
  CHECK(to_string(*heard.peer.pfc) == "3,4");
  CHECK(heard.lldp->malformed == 7);
  NetdevSettings later;
  memory.report(later, start + 11s);
  CHECK_FALSE(later.peer.known());
  CHECK(later.lldp->dcbx_missing_for == 11s);
}

}  // namespace rdmawatch::test
