"""What each driver calls its counters, and the metric that each must become.

Written from the drivers' sources and kept apart from the daemon's catalog, so that a slip in either one shows.
An entry is the driver's name, the metric without `_total`, and then any of `*FACTOR` and `LABEL=VALUE`.
"""

from decimal import Decimal


def table(text):
    return {name.strip(): target.split() for name, target in (line.split(" -> ") for line in text.strip().splitlines())}


def numbered(spellings):
    """A different value for each counter."""
    return {name: 1000 + 7 * place for place, name in enumerate(spellings)}


def expected_series(spellings):
    values = numbered(spellings)
    return {name: float(values[name] * next((Decimal(word[1:]) for word in target if word[0] == "*"), 1))
            for name, target in spellings.items()}


def exported_series(scrape, spellings, **labels):
    def exported(metric, *rest):
        value = scrape.value(f"{metric}_total", **labels, **dict(word.split("=") for word in rest if "=" in word))
        return value and round(value, 9)

    return {name: exported(*target) for name, target in spellings.items()}


PMA = {name: metric for name, (metric,) in table("""
    symbol_error -> port_symbol_errors
    link_error_recovery -> port_link_error_recoveries
    link_downed -> port_link_downed
    port_rcv_errors -> port_receive_errors
    port_rcv_remote_physical_errors -> port_receive_remote_physical_errors
    port_rcv_switch_relay_errors -> port_receive_switch_relay_errors
    port_xmit_discards -> port_transmit_discards
    port_xmit_constraint_errors -> port_transmit_constraint_errors
    port_rcv_constraint_errors -> port_receive_constraint_errors
    local_link_integrity_errors -> port_local_link_integrity_errors
    excessive_buffer_overrun_errors -> port_excessive_buffer_overrun_errors
    VL15_dropped -> port_vl15_dropped
    port_xmit_wait -> port_transmit_wait_ticks
    port_xmit_data -> port_transmit_bytes
    port_rcv_data -> port_receive_bytes
    port_xmit_packets -> port_transmit_packets
    port_rcv_packets -> port_receive_packets
    unicast_xmit_packets -> port_transmit_unicast_packets
    unicast_rcv_packets -> port_receive_unicast_packets
    multicast_xmit_packets -> port_transmit_multicast_packets
    multicast_rcv_packets -> port_receive_multicast_packets
""").items()}

PLAIN_TRAFFIC = table("""
    rx_pkts -> port_receive_packets
    tx_pkts -> port_transmit_packets
    rx_bytes -> port_receive_bytes
    tx_bytes -> port_transmit_bytes
""")
MLX5_NAMES = table("""
    np_ecn_marked_roce_packets -> ecn_marked_packets
    rp_cnp_handled -> cnp_handled
    local_ack_timeout_err -> ack_timeouts
    packet_seq_err -> sequence_naks_received
    implied_nak_seq_err -> implied_naks
    out_of_sequence -> out_of_sequence
    duplicate_request -> duplicate_requests
    rnr_nak_retry_err -> rnr_naks_received
    out_of_buffer -> out_of_buffer
""")
BNXT_ALWAYS = PLAIN_TRAFFIC | table("""
    max_retry_exceeded -> transport_retries_exceeded
    rx_roce_discards -> port_receive_discards
    tx_roce_discards -> port_transmit_discards
""")
IRDMA_ALWAYS = table("""
    RxECNMrkd -> ecn_marked_packets
    cnpSent -> cnp_sent
    cnpHandled -> cnp_handled
    cnpIgnored -> cnp_ignored
""")

# A title to the driver that device/driver names, and its hw_counters.
HW_COUNTERS = {
    "mlx5": ("mlx5_core", MLX5_NAMES | table("""
        np_cnp_sent -> cnp_sent
        rp_cnp_ignored -> cnp_ignored
        roce_adp_retrans -> adaptive_retransmits
        roce_adp_retrans_to -> adaptive_retransmit_timeouts
        req_transport_retries_exceeded -> transport_retries_exceeded
        req_rnr_retries_exceeded -> rnr_retries_exceeded
        rx_icrc_encapsulated -> icrc_errors
    """)),
    "mlx4": ("mlx4_core", table("""
        sq_num_to -> ack_timeouts
        sq_num_oos -> sequence_naks_received
        rq_num_oos -> out_of_sequence
        rq_num_dup -> duplicate_requests
        sq_num_rnr -> rnr_naks_received
        rq_num_rnr -> rnr_naks_sent
        sq_num_tree -> transport_retries_exceeded
        sq_num_rree -> rnr_retries_exceeded
    """)),
    "bnxt_re, old": ("bnxt_en", BNXT_ALWAYS | table("""
        rx_ecn_marked_pkts -> ecn_marked_packets
        tx_cnp_pkts -> cnp_sent
        rx_cnp_pkts -> cnp_handled
        to_retransmits -> ack_timeouts
        seq_err_naks_rcvd -> sequence_naks_received
        missing_resp -> implied_naks
        oos_drop_count -> out_of_sequence
        dup_req -> duplicate_requests
        rnr_naks_rcvd -> rnr_naks_received
        rx_out_of_buffer -> out_of_buffer
    """)),
    "bnxt_re, new": ("bnxt_en", BNXT_ALWAYS | MLX5_NAMES | table("np_cnp_pkts -> cnp_sent")),
    "bnxt_re, Broadcom's": ("bnxt_en", BNXT_ALWAYS | MLX5_NAMES | table("np_cnp_sent -> cnp_sent")),
    "irdma, old": ("ice", IRDMA_ALWAYS | table("tcpRetransSegs -> retransmitted_packets")),
    "irdma, new": ("idpf", IRDMA_ALWAYS | table("""
        RetransSegs -> retransmitted_packets
        RTO -> ack_timeouts
        Nak Sequence Error -> sequence_naks_received
        Nak Sequence Error Implied -> implied_naks
        Rcvd Out of order packets -> out_of_sequence
        RNR sent -> rnr_naks_sent
        RNR received -> rnr_naks_received
        CRC errors -> icrc_errors
    """)),
    "efa": ("efa", PLAIN_TRAFFIC | table("""
        rx_drops -> port_receive_discards
        retrans_pkts -> retransmitted_packets
        retrans_timeout_events -> ack_timeouts
    """)),
    "hns": ("hns3", table("""
        rx_pkt -> port_receive_packets
        tx_pkt -> port_transmit_packets
        rx_cnp_pkt -> cnp_handled
        tx_cnp_pkt -> cnp_sent
        rx_err_pkt -> port_receive_errors
    """)),
    "erdma": ("erdma", table("""
        rx_packets_cnt -> port_receive_packets
        tx_packets_cnt -> port_transmit_packets
        rx_bytes_cnt -> port_receive_bytes
        tx_bytes_cnt -> port_transmit_bytes
    """)),
    "ionic": ("ionic", table("""
        rx_rdma_ucast_pkts -> port_receive_packets
        tx_rdma_ucast_pkts -> port_transmit_packets
        rx_rdma_ecn_pkts -> ecn_marked_packets
        rx_rdma_cnp_pkts -> cnp_handled
        tx_rdma_cnp_pkts -> cnp_sent
        req_rx_pkt_seq_err -> sequence_naks_received
        req_rx_impl_nak_seq_err -> implied_naks
        resp_rx_outouf_seq -> out_of_sequence
        resp_rx_dup_request -> duplicate_requests
        req_rx_rnr_retry_err -> rnr_naks_received
        req_tx_retry_excd_err -> transport_retries_exceeded
        resp_rx_outof_buf -> out_of_buffer
        tx_rdma_retx_pkts -> retransmitted_packets
        tx_rdma_ack_timeout -> ack_timeouts
    """)),
    "hfi1": ("hfi1", table("""
        RxPkt -> port_receive_packets
        TxPkt -> port_transmit_packets
        RxWords -> port_receive_bytes *4
        TxWords -> port_transmit_bytes *4
        RcResend -> retransmitted_packets
        RcTimeOut -> ack_timeouts
        SeqNak -> sequence_naks_received
        RcSeqNak -> out_of_sequence
        RnrNak -> rnr_naks_received
    """)),
}

# The driver that device/driver names, to its ethtool statistics.
ETHTOOL = {
    "mlx5_core": table("""
        rx_prio3_pause -> pfc_pause_frames_received priority=3
        tx_prio3_pause -> pfc_pause_frames_sent priority=3
        rx_prio3_pause_duration -> pfc_pause_received_seconds priority=3 *1e-6
        tx_global_pause_duration -> link_pause_sent_seconds *1e-6
        tx_pause_storm_error_events -> pause_storm_errors
        rx_prio0_bytes -> priority_receive_bytes priority=0
        rx_prio7_discards -> priority_receive_discards priority=7
        rx_crc_errors_phy -> phy_crc_errors
        rx_corrected_bits_phy -> fec_corrected_errors
        link_down_events_phy -> phy_link_down_events
        rx_discards_phy -> phy_receive_discards
    """),
    "mlx4_core": table("""
        rx_pause_prio_3 -> pfc_pause_frames_received priority=3
        tx_pause_prio_4 -> pfc_pause_frames_sent priority=4
        rx_pause -> link_pause_frames_received
        tx_prio_5_bytes -> priority_transmit_bytes priority=5
        rx_crc_errors -> phy_crc_errors
    """),
    "bnxt_en": table("""
        rx_pfc_ena_frames_pri3 -> pfc_pause_frames_received priority=3
        tx_pfc_ena_frames_pri4 -> pfc_pause_frames_sent priority=4
        pfc_pri3_rx_duration_us -> pfc_pause_received_seconds priority=3 *1e-6
        pfc_pri3_tx_duration_us -> pfc_pause_sent_seconds priority=3 *1e-6
        pfc_pri3_rx_transitions -> pfc_pause_transitions_received priority=3
        rx_pause_frames -> link_pause_frames_received
        tx_pause_frames -> link_pause_frames_sent
        rx_bytes_pri3 -> priority_receive_bytes priority=3
        tx_packets_pri0 -> priority_transmit_packets priority=0
        rx_fcs_err_frames -> phy_crc_errors
        rx_pcs_symbol_err -> phy_symbol_errors
        rx_corrected_bits -> fec_corrected_errors
        rx_fec_corrected_blocks -> fec_corrected_blocks
        rx_fec_uncorrectable_blocks -> fec_uncorrectable_blocks
        link_down_events -> phy_link_down_events
        rx_stat_discard -> phy_receive_discards
        rx_total_frames -> phy_receive_packets
    """),
    "ice": table("""
        rx_priority_3_xoff.nic -> pfc_pause_frames_received priority=3
        tx_priority_4_xoff.nic -> pfc_pause_frames_sent priority=4
        link_xoff_rx.nic -> link_pause_frames_received
        link_xoff_tx.nic -> link_pause_frames_sent
        rx_crc_errors.nic -> phy_crc_errors
        rx_dropped.nic -> phy_receive_discards
    """),
    "hns3": table("""
        mac_rx_pfc_pri3_pkt_num -> pfc_pause_frames_received priority=3
        mac_tx_pfc_pri4_pkt_num -> pfc_pause_frames_sent priority=4
        mac_rx_mac_pause_num -> link_pause_frames_received
        mac_tx_mac_pause_num -> link_pause_frames_sent
        mac_rx_fcs_err_pkt_num -> phy_crc_errors
        mac_rx_total_pkt_num -> phy_receive_packets
    """),
    "qede": table("""
        rx_pfc_frames -> pfc_any_priority_frames_received
        tx_pfc_frames -> pfc_any_priority_frames_sent
        rx_pause_frames -> link_pause_frames_received
        tx_pause_frames -> link_pause_frames_sent
        rx_crc_errors -> phy_crc_errors
        brb_discards -> phy_receive_discards
    """),
    "ionic": table("""
        frames_rx_pripause -> pfc_any_priority_frames_received
        frames_tx_pripause -> pfc_any_priority_frames_sent
        rx_pripause_3_1us_count -> pfc_pause_received_seconds priority=3 *1e-6
        tx_pripause_4_1us_count -> pfc_pause_sent_seconds priority=4 *1e-6
        frames_rx_pause -> link_pause_frames_received
        rx_pause_1us_count -> link_pause_received_seconds *1e-6
        frames_rx_pri_3 -> priority_receive_packets priority=3
        frames_rx_bad_fcs -> phy_crc_errors
        frames_rx_dropped -> phy_receive_discards
        frames_rx_all -> phy_receive_packets
    """),
}
