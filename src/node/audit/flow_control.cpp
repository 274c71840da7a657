// PFC, ETS, DCBX and ECN on one cable.
#include <algorithm>
#include <numeric>

#include "auditor.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/known_counters.hpp"

namespace rdmawatch {
namespace {

constexpr std::uint16_t roce_udp_port = 4791, roce_v1_ethertype = 0x8915, customary_dscp = 26;
constexpr Duration audit_window = 5min;
constexpr double least_rdma_bytes_per_second = 1e6;
constexpr unsigned least_roce_share = 10;
constexpr std::string_view align_pfc =
    "Enable PFC for the same priorities on the NIC and on the switch port.";

struct PriorityHint {
  Priority priority;
  std::string reason;
};

class FlowAudit {
 public:
  FlowAudit(Auditor& auditor, const NetdevSettings& settings)
      : auditor_(auditor), own_(settings), pfc_(settings.host.pfc.value_or(Priorities{})) {}

  void run() {
    gather_hints();
    if (auditor_.health.roce.lossless) {
      pfc_agreement();
      roce_priority();
      pfc_in_effect();
      negotiation();
    }
    ets();
    ecn();
  }

 private:
  void warn(std::string_view check, std::string message, std::string_view next_step,
            Severity severity = Severity::Warning) {
    auditor_.warn(check, own_.netdev, std::move(message), next_step, severity);
  }

  std::map<Priority, std::uint64_t> growth_by_priority(const Counter* counter) const {
    std::map<Priority, std::uint64_t> growth;
    for (const Observed& seen : auditor_.view.observe(*counter)) {
      const auto priority = parse_unsigned(seen.key.detail);
      if (seen.usable && priority && seen.series.netdev == own_.netdev)
        growth[static_cast<Priority>(*priority)] = auditor_.view.growth(seen.series, audit_window).count;
    }
    return growth;
  }

  // Other traffic shares the wire, so a lossy priority is blamed only if the lossless ones carried too little
  // to hold the RDMA bytes.
  void follow_bytes(const Counter* rdma, const Counter* by_priority, std::string_view direction) {
    const auto bytes = auditor_.view.growth({rdma}, audit_window);
    if (!bytes || bytes->per_second() < least_rdma_bytes_per_second) return;
    std::uint64_t lossless = 0;
    for (const Observed& seen : auditor_.view.observe(*by_priority)) {
      if (!seen.usable) return;
      if (pfc_.has(static_cast<Priority>(parse_unsigned(seen.key.detail).value_or(0))))
        lossless += auditor_.view.growth(seen.series, audit_window).count;
    }
    const bool fits = lossless >= bytes->count / 2;
    auto carried = growth_by_priority(by_priority);
    std::erase_if(carried, [&](const auto& entry) {
      return pfc_.has(entry.first) != fits || entry.second < bytes->count / 4;
    });
    if (carried.empty()) return;
    hints_.push_back(
        {std::ranges::max_element(carried, {}, &std::pair<const Priority, std::uint64_t>::second)->first,
         fmt::format("it carries the RDMA bytes {}", direction)});
  }

  std::optional<Priority> priority_of_dscp(std::uint16_t dscp) const {
    const auto found = std::ranges::find_if(own_.host.apps, [&](const AppEntry& app) {
      return app.selector == AppSelector::CodePoint && app.protocol == dscp;
    });
    return found == own_.host.apps.end() ? std::nullopt : std::optional(found->priority);
  }

  void gather_hints() {
    const RoceSettings& roce = auditor_.health.roce;
    if (roce.priority) hints_.push_back({*roce.priority, "roce.priority names it"});
    if (const auto mapped =
            roce.dscp ? priority_of_dscp(static_cast<std::uint16_t>(*roce.dscp)) : std::nullopt)
      hints_.push_back({*mapped, fmt::format("DSCP {} maps to it", static_cast<unsigned>(*roce.dscp))});
    for (const DcbSide* side : {&own_.host, &own_.peer}) {
      for (const AppEntry& app : side->apps) {
        const bool v2 = app.protocol == roce_udp_port &&
                        (app.selector == AppSelector::Udp || app.selector == AppSelector::TcpOrUdp);
        if (v2 || (app.protocol == roce_v1_ethertype && app.selector == AppSelector::EtherType))
          hints_.push_back({app.priority, fmt::format("the {}'s application table puts {} on it",
                                                      side == &own_.host ? "host" : "switch",
                                                      v2 ? "UDP 4791" : "RoCE v1")});
      }
    }
    follow_bytes(counters::transmit_bytes, counters::priority_transmit_bytes, "sent");
    follow_bytes(counters::receive_bytes, counters::priority_receive_bytes, "received");
  }

  Priorities roce_priorities() const {
    Priorities found;
    for (const PriorityHint& hint : hints_) found.add(hint.priority);
    return hints_.empty() ? pfc_ : found;
  }

  bool pfc_differs() const { return own_.host.pfc && own_.peer.pfc && own_.host.pfc != own_.peer.pfc; }

  void pfc_agreement() {
    if (!own_.host.pfc)
      auditor_.audit.unknown.push_back(
          {own_.netdev, "the host's PFC settings, which this driver does not show"});
    if (!own_.peer.pfc)
      auditor_.audit.unknown.push_back(
          {own_.netdev, own_.lldp ? "the switch's PFC settings: no DCBX was heard"
                                  : "the switch's PFC settings: LLDP is not listened to"});
    if (pfc_differs()) {
      warn("pfc_mismatch",
           fmt::format(
               "PFC priorities differ: the switch has {}, the NIC {}. Traffic on {} is lost under load.",
               to_string(*own_.peer.pfc), to_string(pfc_),
               to_string(Priorities{static_cast<std::uint8_t>(pfc_.bits ^ own_.peer.pfc->bits)})),
           align_pfc);
    } else if (const auto expected = auditor_.expected(&Expectation::pfc);
               expected && own_.host.pfc && pfc_ != *expected) {
      warn("pfc_mismatch",
           fmt::format("PFC priorities differ: the NIC has {}, and {} is expected.", to_string(pfc_),
                       to_string(*expected)),
           align_pfc);
    }
  }

  void roce_priority() {
    constexpr std::string_view next_step =
        "Enable PFC for RoCE's priority, or move RoCE to one that has it. If RoCE is meant to be lossy, set "
        "roce.lossless to false.";
    // Link-level pause stops every priority.
    if (!own_.host.pfc || (pfc_.empty() && own_.link_pause == true)) return;
    const auto lossy =
        std::ranges::find_if(hints_, [&](const PriorityHint& hint) { return !pfc_.has(hint.priority); });
    if (lossy != hints_.end())
      return warn("roce_without_pfc",
                  fmt::format("RoCE is on priority {} ({}), but PFC is on {}.", to_string(lossy->priority),
                              lossy->reason, to_string(pfc_)),
                  next_step);
    if (pfc_.empty()) return warn("roce_without_pfc", "No priority has PFC, so RoCE is lossy.", next_step);
    if (!hints_.empty() || own_.trust != "dscp" || own_.host.apps.empty()) return;
    if (std::ranges::none_of(own_.host.apps,
                             [&](const AppEntry& app) {
                               return app.selector == AppSelector::CodePoint && pfc_.has(app.priority);
                             }) &&
        !pfc_.has({}))
      return warn(
          "roce_without_pfc",
          fmt::format("The NIC trusts DSCP, but no DSCP maps to a PFC priority ({}).", to_string(pfc_)),
          next_step);
    if (const auto customary = priority_of_dscp(customary_dscp); customary && !pfc_.has(*customary)) {
      warn("roce_without_pfc",
           fmt::format("If RoCE uses the customary DSCP {}, it is on priority {}, but PFC is on {}.",
                       customary_dscp, to_string(*customary), to_string(pfc_)),
           "Set roce.dscp to what your jobs use.", Severity::Info);
    }
  }

  void pfc_in_effect() {
    if (pfc_.list().size() == priority_count)
      warn("pfc_on_all",
           "PFC is on for all eight priorities, so a pause also stops management traffic and congestion "
           "notifications.",
           "Keep PFC to RoCE's priority.", Severity::Info);
    if (!pfc_.empty() && own_.link_pause == true)
      warn("pause_with_pfc",
           fmt::format("Link-level pause is on together with PFC ({}); the two exclude each other.",
                       to_string(pfc_)),
           "Turn it off: ethtool -A NETDEV rx off tx off.");
    if (pfc_.empty()) return;
    const auto discards = growth_by_priority(counters::priority_discards);
    for (const Priority priority : pfc_.list()) {
      if (own_.buffer_bytes && own_.buffer_bytes->at(static_cast<std::size_t>(priority)) == 0)
        warn("no_buffer",
             fmt::format("Priority {} has PFC, but its receive buffer has no bytes.", to_string(priority)),
             "Give it a buffer that suits the cable's length (dcb buffer set).");
      if (discards.contains(priority) && discards.at(priority) > 0) {
        warn("lossless_discards",
             fmt::format(
                 "Priority {} has PFC, yet dropped {} packets in the last {}: negotiated, but not in effect.",
                 to_string(priority), discards.at(priority), format_duration(audit_window)),
             "Check that the switch obeys pauses on this priority, and that the buffer suits the cable's "
             "length.");
      }
    }
  }

  // The priorities that are treated differently.
  Priorities ets_differences() const {
    const auto& theirs = own_.peer.recommended ? own_.peer.recommended : own_.peer.ets;
    Priorities differing;
    for (std::uint8_t number = 0; own_.host.ets && theirs && number < priority_count; ++number) {
      const Priority priority{number};
      const auto share = own_.host.ets->share_of(priority);
      if (share != theirs->share_of(priority) ||
          (share && own_.host.ets->classes.at(number) != theirs->classes.at(number)))
        differing.add(priority);
    }
    return differing;
  }

  void negotiation() {
    if (own_.host.willing == true && own_.peer.willing == true)
      warn("both_willing", "Host and switch are both willing, so neither sets the configuration.",
           "Make the switch not willing.", Severity::Info);
    if (own_.host.willing == false && own_.peer.willing == false &&
        (pfc_differs() || !ets_differences().empty())) {
      warn("neither_willing",
           "Neither host nor switch is willing, so DCBX will never settle their differences.",
           "Make the NIC willing, or set both sides alike by hand.",
           pfc_differs() ? Severity::Warning : Severity::Info);
    }
    if (own_.lldp && own_.lldp->dcbx_missing_for) {
      warn("dcbx_stopped",
           fmt::format("The switch has sent no DCBX for {}.", format_age(*own_.lldp->dcbx_missing_for)),
           "Check LLDP and DCBX on the switch port; a willing NIC falls back to its defaults without them. "
           "After a deliberate change, reload rdmawatch.");
    }
  }

  void ets() {
    if (!own_.host.ets) return;
    const Ets& own = *own_.host.ets;
    unsigned sum = 0;
    for (std::size_t index = 0; index < priority_count; ++index)
      sum += own.algorithms.at(index) == Scheduling::Ets ? own.shares.at(index) : 0;
    constexpr std::string_view set_shares = "Set the shares anew (dcb ets set).";
    if (sum != 100 && std::ranges::count(own.algorithms, Scheduling::Ets) > 0)
      warn("ets_sum", fmt::format("The ETS shares sum to {} %, not to 100.", sum), set_shares);
    for (const Priority priority : roce_priorities().list()) {
      if (const auto share = own.share_of(priority); share && sum > 0 && *share < least_roce_share)
        return warn("ets_starves_roce",
                    fmt::format("The class of RoCE's priority {} is granted {} % of the link.",
                                to_string(priority), *share),
                    set_shares);
    }
    if (const Priorities differing = ets_differences(); !differing.empty())
      warn("ets_mismatch",
           fmt::format("Host and switch give the priorities {} different ETS classes or shares.",
                       to_string(differing)),
           set_shares, Severity::Info);
  }

  void ecn() {
    const Priorities without{
        static_cast<std::uint8_t>(roce_priorities().bits & ~own_.ecn.value_or(Priorities{0xff}).bits)};
    if (!without.empty() || own_.ecn == Priorities{}) {
      warn("ecn_off",
           fmt::format("ECN is off for {}.",
                       without.empty() ? "every priority" : "priority " + to_string(without)),
           "Write 1 to /sys/class/net/NETDEV/ecn/roce_np/enable/PRIORITY, and the same under roce_rp.");
    }
  }

  Auditor& auditor_;
  const NetdevSettings& own_;
  Priorities pfc_;
  std::vector<PriorityHint> hints_;
};

}  // namespace

void audit_flow_control(Auditor& auditor, const NetdevSettings& settings) {
  FlowAudit(auditor, settings).run();
}

}  // namespace rdmawatch
