// What a port shows without any traffic: requests that failed, and errors from before the window.
#include <algorithm>

#include "examiner.hpp"
#include "rdmawatch/node/audit.hpp"

namespace rdmawatch {
namespace {

// One connection's tries.
constexpr std::uint64_t least_unanswered = 7;

const Finding* warning_of(const Symptoms& found, std::initializer_list<std::string_view> checks) {
  const auto first = std::ranges::find_if(found.audit_warnings, [&](const Finding& finding) {
    return std::ranges::count(checks, finding.subject.part.check) > 0;
  });
  return first == found.audit_warnings.end() ? nullptr : &*first;
}

std::string dead_peer_or_broken_path(const PortView& view) {
  return fmt::format(
      "If a peer's process or node died first, as its log would show, that is the cause and this port is "
      "fine. If the "
      "peer lived, the path is broken: run 'rdmawatch diagnose' there and 'rdmawatch probe' between the two, "
      "and check {}.",
      view.is_ethernet() ? "the GID index, the routes and the MTU" : "the P_Keys and the routes");
}

}  // namespace

void Examiner::old_errors() {
  using namespace counters;
  for (const auto& [counter, what] :
       {std::pair{symbol_errors, "symbol errors"}, std::pair{phy_symbol_errors, "PHY symbol errors"},
        std::pair{receive_errors, "receive errors"}, std::pair{phy_crc_errors, "CRC errors"},
        std::pair{fec_uncorrectable, "uncorrectable FEC blocks"},
        std::pair{integrity_errors, "link integrity errors"}, std::pair{link_downed, "link drops"},
        std::pair{phy_link_downs, "PHY link drops"}, std::pair{retrainings, "retrainings"},
        std::pair{retries_exceeded, "connections given up"},
        std::pair{pcie_correctable, "correctable PCIe errors"},
        std::pair{pcie_nonfatal, "uncorrectable PCIe errors"}, std::pair{pcie_fatal, "fatal PCIe errors"}}) {
    ErrorCount old{what};
    auto observed = view_.observe(*counter);
    if (observed.empty() && counter->name.starts_with("pcie"))
      observed = CounterView(view_.device, view_.device.counters, view_.now).observe(*counter);
    for (const Observed& seen : observed) {
      old.count += seen.series.raw - std::min(seen.series.raw, view_.growth(seen.series, window_).count);
      found_.has_gaps |= window_ > history_step && view_.growth(seen.series, window_).span < window_ * 7 / 8;
      if (seen.series.saturated) old.what = fmt::format("or more {} (stuck)", what);
    }
    if (old.count > 0) found_.old_errors.push_back(old);
  }
  for (const HealthReporter& reporter : view_.device.reporters) {
    if (reporter.errors > 0 && is_fatal(reporter, family_of_driver(view_.device.entry.driver)))
      found_.old_errors.push_back({"fatal firmware errors", reporter.errors});
  }
  for (const ErrorCount& old : found_.old_errors)
    add({"earlier", Outcome::Fine, clause(old), static_cast<double>(old.count)});
}

void Examiner::failures() {
  using namespace counters;
  const auto counted = [&](Counters from, std::uint64_t events) -> std::optional<Growth> {
    const auto growth = view_.growth(from, window_);
    return growth ? std::optional(Growth{events, growth->span}) : std::nullopt;
  };
  const std::uint64_t given_up = connections_given_up(view_, window_);
  found_.given_up = count("connections given up", {retries_exceeded, unresponsive_peers, failed_requests},
                          counted({retries_exceeded, unresponsive_peers, failed_requests}, given_up), 1);
  const std::uint64_t failed = failed_work_requests(view_, window_);
  const std::uint64_t bad_receives = view_.count({failed_receives}, window_);
  const std::uint64_t otherwise = failed - std::min(failed, given_up) + bad_receives -
                                  std::min(bad_receives, view_.count({flushed_receives}, window_));
  // Not every driver counts these as completion errors too.
  const std::uint64_t refused = view_.count({remote_access_errors, rnr_retries_exceeded}, window_);
  found_.failed_requests = count(
      "work requests failed otherwise", {failed_requests},
      counted({failed_requests, remote_access_errors, rnr_retries_exceeded}, std::max(otherwise, refused)),
      1);
  if (!view_.is_ethernet())
    found_.refused_for_partition =
        count("packets refused for their P_Key", {refused_outbound, refused_inbound}, 1);

  // What a job sent before it hung says nothing of now.
  const auto sending = view_.observe(*transmit_packets);
  const Duration lately =
      sending.empty() ? window_ : std::min(window_, 2 * sending.front().series.last_span + 1s);
  const auto sent = view_.growth({transmit_packets}, lately);
  const bool quiet = !sent || sent->per_second() < rule(RuleId::Retransmits).min_packet_rate;
  if (quiet && view_.count({ack_timeouts}, window_) > 0)
    found_.unanswered = count("requests timed out", {ack_timeouts}, least_unanswered);

  found_.audit_warnings = audit_port(context_, view_).findings;
  std::erase_if(found_.audit_warnings,
                [](const Finding& finding) { return finding.severity == Severity::Info; });
}

std::string given_up_sentence(const Symptoms& found) {
  return fmt::format("Connections given up after their last retry: {}. NCCL reports this as error 12.",
                     found.given_up->count);
}

std::optional<Conclusion> failure_cause(const PortView& view, const Symptoms& found) {
  const bool unheard = found.given_up || found.unanswered;
  if (!unheard && !found.failed_requests && !found.refused_for_partition) return std::nullopt;
  const Finding* setting = unheard || found.refused_for_partition
                               ? warning_of(found, {"gid_moved", "odd_gid_index", "odd_mtu", "shared_subnet",
                                                    "pkey_order", "pkey_mismatch"})
                               : warning_of(found, {"acs_redirect"});
  if (setting != nullptr) {
    return Conclusion{"misconfiguration", "loss", false,
                      fmt::format("{} Seen here: {}.", describe(*setting),
                                  clauses(found.unanswered, found.failed_requests,
                                          found.refused_for_partition, found.given_up)),
                      setting->next_step};
  }
  if (found.refused_for_partition) {
    return Conclusion{
        "partition_mismatch", "loss", false,
        fmt::format("This port and a peer do not share a partition: {}.",
                    clauses(found.refused_for_partition)),
        "Compare the P_Keys of both with 'rdmawatch audit', and check which index the job uses."};
  }
  if (found.given_up) {
    return Conclusion{"connections_given_up", "loss", false,
                      "Requests went unanswered. " + given_up_sentence(found),
                      dead_peer_or_broken_path(view)};
  }
  if (found.unanswered) {
    return Conclusion{"unanswered_requests", "loss", false,
                      fmt::format("A peer does not answer: {}, with almost no traffic. When the retries run "
                                  "out, NCCL reports error 12.",
                                  clauses(found.unanswered)),
                      dead_peer_or_broken_path(view)};
  }
  return Conclusion{"failed_requests", "loss", false,
                    fmt::format("Work requests that ended in an error other than a timeout: {}.",
                                found.failed_requests->count),
                    "The job's log has the status. Protection and access errors come from the application, "
                    "from a peer that is exiting, or from ACS or the IOMMU between NIC and GPU."};
}

}  // namespace rdmawatch
