#pragma once

#include <array>

#include "rdmawatch/outputs/families.hpp"

// Every metric that is not a counter of the catalog.
namespace rdmawatch::metrics {

inline constexpr auto gauge = MetricType::Gauge;
inline constexpr auto counter = MetricType::Counter;

// clang-format off
inline constexpr auto table = std::to_array<Metric>({
  {"rdmawatch_build_info", gauge, "version", "The version of rdmawatch."},
  {"rdmawatch_config_last_reload_successful", gauge, "", "0 if the daemon refused the last change of its config or web config, and so runs on the old one."},
  {"rdmawatch_config_last_reload_success_timestamp_seconds", gauge, "", "When the daemon last took up its config."},
  {"rdmawatch_log_lines_dropped_total", counter, "", "Log lines that were lost because their reader stalled or went away."},
  {"rdmawatch_simulated", gauge, "", "1 if the readings are simulated or replayed, not this machine's."},
  {"rdmawatch_devices", gauge, "", "RDMA devices being watched."},
  {"rdmawatch_device_info", gauge, "device, driver, firmware, node_guid, system_image_guid, pci_address, function, parent_pci_address, node_type, hca_type, board_id, description", "A device's identity. Labels that the device has no value for are left out."},
  {"rdmawatch_port_info", gauge, "device, port, link_layer, netdev, generation", "A port's link layer and netdev."},
  {"rdmawatch_port_role_info", gauge, "device, port, role", "What the port is: rail, shared, plane, representor, nvswitch_bridge, virtual_function or no_rdma."},
  {"rdmawatch_port_up", gauge, "device, port", "1 if the port is ACTIVE and LinkUp."},
  {"rdmawatch_port_state_id", gauge, "device, port", "Logical state: 1 DOWN, 2 INIT, 3 ARMED, 4 ACTIVE, 5 ACTIVE_DEFER."},
  {"rdmawatch_port_physical_state_id", gauge, "device, port", "Physical state: 1 Sleep, 2 Polling, 3 Disabled, 4 Training, 5 LinkUp, 6 LinkErrorRecovery, 7 PhyTest."},
  {"rdmawatch_port_rate_bytes_per_second", gauge, "device, port", "Nominal rate of the link in one direction, before encoding overhead. Absent without a link."},
  {"rdmawatch_port_lanes", gauge, "device, port", "Active width of an InfiniBand link."},
  {"rdmawatch_port_lid", gauge, "device, port", "Base LID of an InfiniBand port."},
  {"rdmawatch_port_subnet_manager_lid", gauge, "device, port", "LID of the subnet manager that an InfiniBand port knows."},
  {"rdmawatch_bond_member_up", gauge, "device, port, netdev", "1 if this member of the port's bond has a link."},
  {"rdmawatch_fec_info", gauge, "device, port, netdev, mode", "The forward error correction in use: rs, baser, llrs or off."},
  {"rdmawatch_link_down_reason_info", gauge, "device, port, netdev, reason", "Why the driver says that the link is down."},
  {"rdmawatch_device_numa_node", gauge, "device", "The NUMA node that the device is attached to."},
  {"rdmawatch_pcie_link_transfers_per_second", gauge, "device", "Speed of each lane of the PCIe link."},
  {"rdmawatch_pcie_link_lanes", gauge, "device", "Width of the PCIe link."},
  {"rdmawatch_pcie_card_transfers_per_second", gauge, "device", "The highest PCIe speed of the card."},
  {"rdmawatch_pcie_card_lanes", gauge, "device", "The greatest PCIe width of the card."},
  {"rdmawatch_pcie_slot_transfers_per_second", gauge, "device", "The highest PCIe speed of the bridge above the card."},
  {"rdmawatch_pcie_slot_lanes", gauge, "device", "The greatest PCIe width of the bridge above the card."},
  {"rdmawatch_temperature_celsius", gauge, "device, sensor", "A temperature on the card."},
  {"rdmawatch_temperature_limit_celsius", gauge, "device, sensor, limit", "The card's own limits: high_warning and high_alarm."},
  {"rdmawatch_module_info", gauge, "device, port, netdev, standard, vendor, part, serial", "The transceiver or cable that is plugged in."},
  {"rdmawatch_module_temperature_celsius", gauge, "device, port, netdev", "Temperature of the module."},
  {"rdmawatch_module_temperature_limit_celsius", gauge, "device, port, netdev, limit", "The module's own limits: low_alarm, low_warning, high_warning and high_alarm."},
  {"rdmawatch_module_supply_volts", gauge, "device, port, netdev", "Supply voltage of the module."},
  {"rdmawatch_module_supply_limit_volts", gauge, "device, port, netdev, limit", "The module's own limits for its supply voltage."},
  {"rdmawatch_module_receive_power_watts", gauge, "device, port, netdev, lane", "Light received on a lane; lanes count from 0."},
  {"rdmawatch_module_receive_power_limit_watts", gauge, "device, port, netdev, limit", "The module's own limits for light received."},
  {"rdmawatch_module_transmit_power_watts", gauge, "device, port, netdev, lane", "Light sent on a lane."},
  {"rdmawatch_module_transmit_power_limit_watts", gauge, "device, port, netdev, limit", "The module's own limits for light sent."},
  {"rdmawatch_module_bias_amperes", gauge, "device, port, netdev, lane", "Bias current of a lane's laser. It rises as the laser ages."},
  {"rdmawatch_module_bias_limit_amperes", gauge, "device, port, netdev, limit", "The module's own limits for bias current."},
  {"rdmawatch_audit_finding", gauge, "device, port, netdev, check, severity", "1 while the audit finds this."},
  {"rdmawatch_dcb_info", gauge, "device, port, netdev, pfc, trust", "The host's PFC priorities, as 3,4 or none, and whether it trusts dscp or pcp."},
  {"rdmawatch_pfc_enabled", gauge, "device, port, netdev, side, priority", "1 if the host, or the switch, has PFC on for the priority."},
  {"rdmawatch_ets_share_ratio", gauge, "device, port, netdev, side, class", "The share of the link that ETS grants a class. Classes without one are left out."},
  {"rdmawatch_netdev_mtu_bytes", gauge, "device, port, netdev", "The MTU of a RoCE port's netdev."},
  {"rdmawatch_port_pkeys_info", gauge, "device, port, pkeys", "The P_Keys of an InfiniBand port that is up, sorted."},
  {"rdmawatch_neighbor_info", gauge, "device, port, netdev, neighbor, neighbor_port", "The other end of the cable, from LLDP."},
  {"rdmawatch_lldp_frames_total", counter, "device, port, netdev", "Well-formed LLDP frames heard."},
  {"rdmawatch_lldp_malformed_frames_total", counter, "device, port, netdev", "LLDP frames dropped as malformed."},
  {"rdmawatch_probe_up", gauge, "device, port, peer", "1 if the peer answers probes. Device and port are left out while none leads there."},
  {"rdmawatch_probe_round_trip_seconds", MetricType::Histogram, "device, port, peer, transport", "Round trips of probes, over rc and ud."},
  {"rdmawatch_probe_usual_round_trip_seconds", gauge, "device, port, peer", "The usual median round trip over RC, once it is learned."},
  {"rdmawatch_probe_sent_total", counter, "device, port, peer, transport", "Probes sent while there was a connection."},
  {"rdmawatch_probe_lost_total", counter, "device, port, peer, transport", "Probes that got no answer in time."},
  {"rdmawatch_probe_connections", gauge, "", "Callers that the responder serves."},
  {"rdmawatch_probe_refused_total", counter, "", "Callers that the responder turned away."},
  {"rdmawatch_resources", gauge, "device, resource", "RDMA objects in use: qp, cq, mr, pd, srq, ctx and cm_id."},
  {"rdmawatch_driver_notices_total", counter, "device, notice", "Verbs events by name, and kernel messages as kernel_warning or kernel_fatal, if those sources are on."},
  {"rdmawatch_health_reporter_failed", gauge, "device, reporter", "1 while this devlink health reporter is in its error state."},
  {"rdmawatch_health_reporter_errors_total", counter, "device, reporter", "Errors that a devlink health reporter has counted."},
  {"rdmawatch_health_reporter_recoveries_total", counter, "device, reporter", "Recoveries that a devlink health reporter has counted."},
  {"rdmawatch_saturated", gauge, "those of the counter, counter", "1 while a counter is stuck at its maximum, and so no longer shows growth."},
  {"rdmawatch_baseline_delta", gauge, "those of the counter, counter", "Growth of an error or congestion counter since the active baseline, across resets and restarts."},
  {"rdmawatch_baseline_timestamp_seconds", gauge, "baseline", "When the active baseline was taken."},
  {"rdmawatch_alert", gauge, "rule, severity, device, port, netdev, priority, direction, peer; from the fabric, check and guid", "1 while an alert is firing."},
  {"rdmawatch_source_up", gauge, "source, device", "1 if the source's last reading succeeded and is fresh. Readings are polled in the background, never by a scrape."},
  {"rdmawatch_source_last_success_timestamp_seconds", gauge, "source, device", "When the source was last read."},
  {"rdmawatch_source_duration_seconds", gauge, "source, device", "How long the source's last reading took."},
  {"rdmawatch_source_errors_total", counter, "source, device", "Failed readings, and values missing from a reading because they could not be read."},
  {"rdmawatch_fabric_up", gauge, "", "1 if the fabric daemon's last sweep succeeded and is fresh. If not, it serves no port."},
  {"rdmawatch_fabric_seen_from_info", gauge, "own_port, manager", "The port that the fabric daemon asks from, and the port of its subnet manager."},
  {"rdmawatch_fabric_node_info", gauge, "guid, type, name, firmware", "A switch, adapter or router of the subnet."},
  {"rdmawatch_fabric_link_info", gauge, "guid, port, name, peer_guid, peer_port, peer_name, width, speed", "A cable, once from each end."},
  {"rdmawatch_fabric_port_up", gauge, "guid, port", "1 if a linked port of the subnet is ACTIVE. A port without a link has no series."},
  {"rdmawatch_fabric_port_rate_bytes_per_second", gauge, "guid, port", "Nominal rate of that port's own link in one direction, before encoding overhead."},
  {"rdmawatch_fabric_saturated", gauge, "guid, port, counter", "1 while a counter of the subnet is stuck at its maximum."},
  {"rdmawatch_fabric_finding", gauge, "check, severity", "How many findings the check has now, however new. Absent when it has none."},
  {"rdmawatch_fabric_unread_ports", gauge, "", "Linked ports that gave no counters in the last sweep."},
  {"rdmawatch_fabric_sweep_duration_seconds", gauge, "", "How long the last reading of all counters took."},
  {"rdmawatch_fabric_discovery_duration_seconds", gauge, "", "How long the last reading of the topology and tables took."},
  {"rdmawatch_fabric_sweeps_total", counter, "", "Readings of all counters."},
  {"rdmawatch_fabric_discoveries_total", counter, "", "Readings of the topology and tables."},
  {"rdmawatch_fabric_partial_discoveries_total", counter, "", "Readings of only those ports that had changed or had not settled."},
  {"rdmawatch_fabric_requests_total", counter, "", "Management datagrams sent."},
  {"rdmawatch_fabric_timeouts_total", counter, "", "Management datagrams that got no answer."},
});
// clang-format on

// The name without "rdmawatch_". A typo does not compile.
consteval const Metric& named(std::string_view name) {
  std::size_t index = 0;
  while (table.at(index).name.substr(std::string_view("rdmawatch_").size()) != name) ++index;
  return table.at(index);
}

}  // namespace rdmawatch::metrics
