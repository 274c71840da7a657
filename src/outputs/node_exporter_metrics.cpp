// node_exporter's series, for dashboards that were written against it. Unlike ours, they follow files, not
// meanings.
#include <algorithm>

#include "sections.hpp"

namespace rdmawatch {
namespace {

struct FileMetric {
  Origin origin;
  std::string_view file;
  Metric metric;
  double multiplier;
};

constexpr std::string_view help = "The same as node_exporter's metric of this name.";

constexpr FileMetric file(Origin origin, std::string_view name, std::string_view metric,
                          double multiplier = 1) {
  return {origin, name, {metric, MetricType::Counter, "", help}, multiplier};
}

constexpr Metric info_metric{"node_infiniband_info", MetricType::Gauge, "", help};
constexpr Metric state_metric{"node_infiniband_state_id", MetricType::Gauge, "", help};
constexpr Metric physical_state_metric{"node_infiniband_physical_state_id", MetricType::Gauge, "", help};
constexpr Metric rate_metric{"node_infiniband_rate_bytes_per_second", MetricType::Gauge, "", help};

using enum Origin;

// clang-format off
constexpr std::array files{
  file(Pma, "excessive_buffer_overrun_errors", "node_infiniband_excessive_buffer_overrun_errors_total"),
  file(Pma, "link_downed", "node_infiniband_link_downed_total"),
  file(Pma, "link_error_recovery", "node_infiniband_link_error_recovery_total"),
  file(Pma, "local_link_integrity_errors", "node_infiniband_local_link_integrity_errors_total"),
  file(Pma, "multicast_rcv_packets", "node_infiniband_multicast_packets_received_total"),
  file(Pma, "multicast_xmit_packets", "node_infiniband_multicast_packets_transmitted_total"),
  file(Pma, "port_rcv_constraint_errors", "node_infiniband_port_constraint_errors_received_total"),
  file(Pma, "port_xmit_constraint_errors", "node_infiniband_port_constraint_errors_transmitted_total"),
  file(Pma, "port_rcv_data", "node_infiniband_port_data_received_bytes_total", 4),
  file(Pma, "port_xmit_data", "node_infiniband_port_data_transmitted_bytes_total", 4),
  file(Pma, "port_rcv_discards", "node_infiniband_port_discards_received_total"),
  file(Pma, "port_xmit_discards", "node_infiniband_port_discards_transmitted_total"),
  file(Pma, "port_rcv_errors", "node_infiniband_port_errors_received_total"),
  file(Pma, "port_rcv_packets", "node_infiniband_port_packets_received_total"),
  file(Pma, "port_xmit_packets", "node_infiniband_port_packets_transmitted_total"),
  file(Pma, "port_xmit_wait", "node_infiniband_port_transmit_wait_total"),
  file(Pma, "unicast_rcv_packets", "node_infiniband_unicast_packets_received_total"),
  file(Pma, "unicast_xmit_packets", "node_infiniband_unicast_packets_transmitted_total"),
  file(Pma, "port_rcv_remote_physical_errors", "node_infiniband_port_receive_remote_physical_errors_total"),
  file(Pma, "port_rcv_switch_relay_errors", "node_infiniband_port_receive_switch_relay_errors_total"),
  file(Pma, "symbol_error", "node_infiniband_symbol_error_total"),
  file(Pma, "VL15_dropped", "node_infiniband_vl15_dropped_total"),
  file(PmaExtended, "port_multicast_rcv_packets", "node_infiniband_legacy_multicast_packets_received_total"),
  file(PmaExtended, "port_multicast_xmit_packets", "node_infiniband_legacy_multicast_packets_transmitted_total"),
  file(PmaExtended, "port_rcv_data_64", "node_infiniband_legacy_data_received_bytes_total", 4),
  file(PmaExtended, "port_rcv_packets_64", "node_infiniband_legacy_packets_received_total"),
  file(PmaExtended, "port_unicast_rcv_packets", "node_infiniband_legacy_unicast_packets_received_total"),
  file(PmaExtended, "port_unicast_xmit_packets", "node_infiniband_legacy_unicast_packets_transmitted_total"),
  file(PmaExtended, "port_xmit_data_64", "node_infiniband_legacy_data_transmitted_bytes_total", 4),
  file(PmaExtended, "port_xmit_packets_64", "node_infiniband_legacy_packets_transmitted_total"),
  file(Driver, "duplicate_request", "node_infiniband_duplicate_requests_packets_total"),
  file(Driver, "implied_nak_seq_err", "node_infiniband_implied_nak_seq_errors_total"),
  file(Driver, "local_ack_timeout_err", "node_infiniband_local_ack_timeout_errors_total"),
  file(Driver, "np_cnp_sent", "node_infiniband_np_cnp_packets_sent_total"),
  file(Driver, "np_ecn_marked_roce_packets", "node_infiniband_np_ecn_marked_roce_packets_received_total"),
  file(Driver, "out_of_buffer", "node_infiniband_out_of_buffer_drops_total"),
  file(Driver, "out_of_sequence", "node_infiniband_out_of_sequence_packets_received_total"),
  file(Driver, "packet_seq_err", "node_infiniband_packet_sequence_errors_total"),
  file(Driver, "req_cqe_error", "node_infiniband_req_cqes_errors_total"),
  file(Driver, "req_cqe_flush_error", "node_infiniband_req_cqes_flush_errors_total"),
  file(Driver, "req_remote_access_errors", "node_infiniband_req_remote_access_errors_total"),
  file(Driver, "req_remote_invalid_request", "node_infiniband_req_remote_invalid_request_errors_total"),
  file(Driver, "resp_cqe_error", "node_infiniband_resp_cqes_errors_total"),
  file(Driver, "resp_cqe_flush_error", "node_infiniband_resp_cqes_flush_errors_total"),
  file(Driver, "resp_local_length_error", "node_infiniband_resp_local_length_errors_total"),
  file(Driver, "resp_remote_access_errors", "node_infiniband_resp_remote_access_errors_total"),
  file(Driver, "rnr_nak_retry_err", "node_infiniband_rnr_nak_retry_packets_received_total"),
  file(Driver, "roce_adp_retrans", "node_infiniband_roce_adp_retransmits_total"),
  file(Driver, "roce_adp_retrans_to", "node_infiniband_roce_adp_retransmits_timeout_total"),
  file(Driver, "roce_slow_restart", "node_infiniband_roce_slow_restart_used_total"),
  file(Driver, "roce_slow_restart_cnps", "node_infiniband_roce_slow_restart_cnps_total"),
  file(Driver, "roce_slow_restart_trans", "node_infiniband_roce_slow_restart_total"),
  file(Driver, "rp_cnp_handled", "node_infiniband_rp_cnp_packets_handled_total"),
  file(Driver, "rp_cnp_ignored", "node_infiniband_rp_cnp_ignored_packets_received_total"),
  file(Driver, "rx_atomic_requests", "node_infiniband_rx_atomic_requests_total"),
  file(Driver, "rx_dct_connect", "node_infiniband_rx_dct_connect_requests_total"),
  file(Driver, "rx_read_requests", "node_infiniband_rx_read_requests_total"),
  file(Driver, "rx_write_requests", "node_infiniband_rx_write_requests_total"),
  file(Driver, "rx_icrc_encapsulated", "node_infiniband_rx_icrc_encapsulated_errors_total"),
};
// clang-format on

void add_block(Families& families, const CounterBlock& block, const Labels& labels) {
  for (const FileMetric& known : files) {
    if (known.origin != block.origin) continue;
    const auto found = std::ranges::find(block.counters, known.file, &RawCounter::name);
    if (found != block.counters.end() && found->value)
      families.add_once(known.metric, labels, static_cast<double>(*found->value) * known.multiplier);
  }
}

}  // namespace

void add_node_exporter_metrics(Families& families, const Device& device, const Labels& labels, MonoTime now) {
  if (!device.info) return;
  families.add(info_metric,
               labels.with("board_id", device.info->board_id)
                   .with("firmware_version", device.info->firmware)
                   .with("hca_type", device.info->hca_type),
               1);
  for (const auto& [number, port] : device.ports) {
    const PortStatus* status = device.status_of(port, now);
    if (status == nullptr) continue;
    const Labels port_labels = labels.with("port", to_string(number));
    if (status->state) families.add(state_metric, port_labels, static_cast<int>(*status->state));
    if (status->physical_state)
      families.add(physical_state_metric, port_labels, static_cast<int>(*status->physical_state));
    if (status->link_rate) families.add(rate_metric, port_labels, status->link_rate->rate.bytes_per_second());
  }
  for (const Source source : {Source::Counters, Source::DriverCounters}) {
    const auto* blocks = device.latest<CounterBlocks>(source, now);
    if (blocks == nullptr) continue;
    for (const CounterBlock& block : *blocks) {
      if (block.port) add_block(families, block, labels.with("port", to_string(*block.port)));
    }
  }
}

}  // namespace rdmawatch
