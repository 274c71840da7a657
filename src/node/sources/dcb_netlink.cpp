#include "rdmawatch/node/sources/dcb_netlink.hpp"

#include <linux/dcbnl.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include <algorithm>

namespace rdmawatch {
namespace {

Ets ets_from(const std::uint8_t* classes, const std::uint8_t* shares, const std::uint8_t* algorithms) {
  Ets ets;
  std::copy_n(classes, priority_count, ets.classes.begin());
  std::copy_n(shares, priority_count, ets.shares.begin());
  std::transform(algorithms, algorithms + priority_count, ets.algorithms.begin(),
                 [](std::uint8_t code) { return Scheduling{code}; });
  return ets;
}

DcbSide side_from(const netlink::Attributes& ieee, std::uint16_t pfc_type, std::uint16_t ets_type,
                  std::uint16_t apps_type) {
  DcbSide side;
  if (const auto pfc = ieee.get<ieee_pfc>(pfc_type)) side.pfc = Priorities{pfc->pfc_en};
  if (const auto ets = ieee.get<ieee_ets>(ets_type)) {
    side.ets = ets_from(ets->prio_tc, ets->tc_tx_bw, ets->tc_tsa);
    side.willing = ets->willing != 0;
    if (const Ets advice = ets_from(ets->reco_prio_tc, ets->tc_reco_bw, ets->tc_reco_tsa); advice != Ets{})
      side.recommended = advice;
  }
  for (const Bytes bytes : ieee.nested(apps_type).find_all(DCB_ATTR_IEEE_APP)) {
    dcb_app app{};
    if (bytes.size() != sizeof(app)) continue;
    std::memcpy(&app, bytes.data(), sizeof(app));
    side.apps.push_back({AppSelector{app.selector}, app.protocol, Priority{app.priority}});
  }
  std::ranges::sort(side.apps);
  return side;
}

}  // namespace

void decode_dcb(const netlink::Attributes& reply, std::string_view driver_family, NetdevSettings& settings) {
  const netlink::Attributes ieee = reply.nested(DCB_ATTR_IEEE);
  settings.dcbx = reply.get<std::uint8_t>(DCB_ATTR_DCBX);
  settings.host = side_from(ieee, DCB_ATTR_IEEE_PFC, DCB_ATTR_IEEE_ETS, DCB_ATTR_IEEE_APP_TABLE);
  settings.peer = side_from(ieee, DCB_ATTR_IEEE_PEER_PFC, DCB_ATTR_IEEE_PEER_ETS, DCB_ATTR_IEEE_PEER_APP);
  // A driver that has heard from no peer answers with zeros.
  if (settings.peer.pfc.value_or(Priorities{}).empty() && settings.peer.ets.value_or(Ets{}) == Ets{} &&
      settings.peer.apps.empty() && !settings.peer.recommended &&
      ieee.get<ieee_pfc>(DCB_ATTR_IEEE_PEER_PFC).value_or(ieee_pfc{}).pfc_cap == 0)
    settings.peer = {};
  if (const auto buffers = ieee.get<dcbnl_buffer>(DCB_ATTR_DCB_BUFFER)) {
    std::ranges::transform(
        buffers->prio2buffer, settings.buffer_bytes.emplace().begin(),
        [&](std::uint8_t buffer) { return buffer < DCBX_MAX_BUFFERS ? buffers->buffer_size[buffer] : 0; });
  }
  if (settings.host.known())
    settings.trust = std::ranges::count(settings.host.apps, AppSelector::CodePoint, &AppEntry::selector) > 0
                         ? "dscp"
                         : "pcp";

  // mlx5 never fills the willing bit in, and hns3 always sets it.
  if (driver_family == "mlx5" || driver_family == "hns") settings.host.willing.reset();
  // Beside a class with the whole link, mlx5 reports how the classes without a share split the rest.
  if (auto& ets = settings.host.ets; driver_family == "mlx5" && ets) {
    const auto has_it_all = [&](std::size_t index) {
      return ets->algorithms.at(index) == Scheduling::Ets && ets->shares.at(index) == 100;
    };
    for (std::size_t whole = 0; whole < priority_count; ++whole) {
      for (std::size_t other = 0; has_it_all(whole) && other < priority_count; ++other) {
        if (ets->algorithms.at(other) == Scheduling::Ets && !has_it_all(other)) ets->shares.at(other) = 0;
      }
    }
  }
  // Until PFC has been set through dcbnl, bnxt_en reads 0 in host mode, whatever its firmware does.
  if (driver_family == "bnxt_re" && settings.host.pfc == Priorities{} &&
      (settings.dcbx.value_or(0) & DCB_CAP_DCBX_HOST) != 0)
    settings.host.pfc.reset();
}

Status read_dcb(NetdevSettings& settings, std::string_view driver_family) {
  netlink::Request request(RTM_GETDCB);
  const dcbmsg header{AF_UNSPEC, DCB_CMD_IEEE_GET, 0};
  request.put_header(&header, sizeof(header));
  request.put_text(DCB_ATTR_IFNAME, settings.netdev);
  Status sent = request.send(NETLINK_ROUTE,
                             [&](netlink::Attributes reply) { decode_dcb(reply, driver_family, settings); });
  if (!sent && sent.error().code == EOPNOTSUPP) return Done{};
  return sent;
}

}  // namespace rdmawatch
