"""The responder of tests/ports/: NVIDIA's mstreg must print what was planted."""

import re
import statistics

import pytest

from lab import topology
from lab.port_tools import client, mstreg

S2, H3 = 2, 13
GET, SET = 1, 2
IN_MICROWATTS = "--op", "module_info_ext=1"
PPCNT, PDDR, MTMP, MCIA, MGIR = 0x5008, 0x5031, 0x900a, 0x9014, 0x9020


@pytest.fixture
def ports(subnet, real_ports):
    ports = real_ports(subnet)
    ports.mode(None, None, "HDR")
    return ports


def counters(subnet, group, port=3, lid=S2, pnat=1):
    return mstreg(subnet, lid, "PPCNT", local_port=port, pnat=pnat, grp=group)


def page(subnet, number, *options, port=3):
    return mstreg(subnet, S2, "PDDR", *options, local_port=port, pnat=1, page_select=number)


def has(register, **fields):
    assert {name: register[name] for name in fields} == fields


def raw_errors(register):
    return [register.counter(f"phy_raw_errors_lane{lane}") for lane in range(8)]


def ask(subnet, *requests):
    """Each is the LID, the key, the method, the register and its contents in hex."""
    return client(subnet, "registers", *("{:x}:{:x}:{:x}:{:x}:{}".format(*request) for request in requests))


def test_ratios(subnet, ports):
    ports.phy.ratios("S2", 3, raw=2e-6, effective=3e-12, bad_lane=2)
    ports.phy.counts("S2", 3, symbol_errors=7)
    read = counters(subnet, 0x16)
    bits = read.counter("phy_received_bits")
    assert bits == pytest.approx(read.counter("time_since_last_clear") / 1000 * 200e9, rel=1e-4)
    assert raw_errors(read) == pytest.approx([0, 0, 2e-6 * bits, 0, 0, 0, 0, 0])
    assert read.counter("phy_effective_errors") == pytest.approx(3e-12 * bits, abs=1)
    assert read.counter("phy_symbol_errors") == 7
    has(read, raw_ber_coef=2, raw_ber_magnitude=6, effective_ber_coef=3, effective_ber_magnitude=12)
    assert not ports.count(attribute=0x51, harm="stray_bytes")


def test_errors_grow_from_now_on(subnet, ports):
    ports.phy.counts("H3", 1, effective_errors=5)
    before = counters(subnet, 0x16, 1, H3)
    ports.phy.grow("H3", 1, effective=1e-6)
    after = counters(subnet, 0x16, 1, H3)
    assert before.counter("phy_effective_errors") == 5
    has(before, symbol_ber_coef=15, symbol_ber_magnitude=255)
    bits = after.counter("phy_received_bits") - before.counter("phy_received_bits")
    assert 0 < after.counter("phy_effective_errors") - 5 <= 1e-6 * bits


def test_blocks_retransmissions_and_histogram(subnet, ports):
    ports.phy.counts("S2", 3, corrected_blocks=1 << 40, uncorrectable_blocks=12, link_downs=3, recoveries=4,
                     rejected=50, resent=60, retry_events=70)
    ports.phy.histogram("S2", 3, range(100, 116))
    blocks, retries, bins = (counters(subnet, group) for group in (0x12, 0x22, 0x23))
    has(blocks, rs_fec_corrected_blocks_high=256, rs_fec_uncorrectable_blocks_low=12, link_down_events=3,
        successful_recovery_events=4)
    has(retries, plr_rcv_code_err_low=50, plr_xmit_retry_codes_low=60, plr_xmit_retry_events_low=70)
    assert [bins[f"hist[{index}]_lo"] for index in range(16)] == list(range(100, 116))
    has(mstreg(subnet, S2, "PPHCR", local_port=3, pnat=1), active_hist_type=1, num_of_bins=16, low_val_9=9,
        high_val_15=15)


def test_the_link_as_it_is_and_as_it_went_down(manager, subnet, ports):
    ports.cable("S2", 3, "NDR split")
    has(page(subnet, 0), phy_mngr_fsm_state=3, link_width_active=0b10, link_speed_active=1 << 7, fec_mode_active=12)
    ports.phy.link("S2", 3, status=15, status_text="Bad signal integrity")
    status = page(subnet, 1)
    assert (status["monitor_opcode"], status.text("status_message")) == (15, "Bad signal integrity")
    ports.phy.went_down("S2", 3, "remote", local_reason=2, remote_reason=23)
    has(page(subnet, 6), down_blame=2, local_reason_opcode=2, remote_reason_opcode=23)
    with manager.reconfiguring():
        subnet.console('Unlink "S2"[1]')
    has(page(subnet, 0, port=1), phy_mngr_fsm_state=2, link_speed_active=0)


def test_a_module(subnet, ports):
    ports.phy.module("S2", 3, medium="optical", vendor="Acme", part="P-1", serial="SN42", celsius=61.5, volts=3.25,
                     rx_uw=[1000, 100, 2000, 500], tx_uw=1600, bias_ma=8, celsius_limits=(-5, 75),
                     rx_uw_limits=(40, 4000))
    read = page(subnet, 3)
    assert [read.text(f"vendor_{name}") for name in ("name", "pn", "sn")] == ["Acme", "P-1", "SN42"]
    has(read, cable_type=2, temperature=61.5 * 256, voltage=32500, rx_power_lane1=-10 & 0xffff, rx_power_lane2=3,
        tx_bias_lane3=4000, temperature_low_th=-5 * 256 & 0xffff, temperature_high_th=75 * 256, rx_power_high_th=6)
    has(page(subnet, 3, *IN_MICROWATTS), rx_power_lane1=100, tx_power_lane0=1600, rx_power_low_th=40)
    ports.phy.abilities("S2", microwatts=False)
    has(page(subnet, 3, *IN_MICROWATTS), rx_power_high_th=6)


def test_a_switch(subnet, ports):
    ports.phy.chassis("S2", celsius=[71.5, 28], peak_celsius=90, fan_rpm=[6000, 900, 6100], slow_fans=[1],
                      fast_fans=[2], uptime=5000, serial="MT1234", part="MQM9790", product="Gorilla")
    ports.identity("S2", device_id=0xd2f2, firmware="31.2010.4100", psid="MT_0000000579")
    has(mstreg(subnet, S2, "MTMP", sensor_index=0), temperature=572, max_temperature=720, temperature_threshold_hi=840)
    has(mstreg(subnet, S2, "MTCAP"), sensor_count=2, sensor_map_lo=0b11)
    has(mstreg(subnet, S2, "MFCR"), tacho_active=0b111)
    has(mstreg(subnet, S2, "MFSM", tacho=1), rpm=900)
    has(mstreg(subnet, S2, "FORE"), fan_under_limit=0b010, fan_over_limit=0b100)
    general, names = mstreg(subnet, S2, "MGIR"), mstreg(subnet, S2, "MSGI")
    has(general, device_id=0xd2f2, extended_major=31, extended_minor=2010, extended_sub_minor=4100)
    assert general.text("psid", 1) == "MT_0000000579" and general["uptime"] // 1000 == 5
    assert list(map(names.text, ("serial_number", "part_number", "product_name"))) == ["MT1234", "MQM9790", "Gorilla"]


def test_a_local_port_is_another_port(subnet, ports):
    for port in 3, 4:
        ports.phy.counts("S2", port, link_downs=port)
    has(mstreg(subnet, S2, "PLIB", local_port=3), ib_port=4)
    has(counters(subnet, 0x12, pnat=0), link_down_events=4)
    ports.phy.abilities("S2", ignores_pnat=True)
    has(counters(subnet, 0x12), link_down_events=4, local_port=3)


def test_refusals(subnet, ports):
    ports.phy.abilities("S1", registers=False)
    ports.phy.abilities("S2", missing=["MGIR"])
    ports.keys("H3", vendor_key=0x77)
    answers = ask(subnet, (1, 0, GET, MGIR, ""), (S2, 0, GET, MGIR, ""), (S2, 0, GET, PPCNT, "00094016"),
                  (H3, 0x77, GET, MGIR, ""), (H3, 0x78, GET, MGIR, ""))
    assert [answer.partition(":")[0] for answer in answers] == ["12", "20", "28", "0", "timeout"]
    assert [request.outcome for request in ports.violations()] == ["wrong_vendor_key"]
    assert ports.harm() == []


def test_harm_is_recorded(subnet, ports):
    requests = {"set": (SET, MGIR, ""), "clears_counters": (GET, PPCNT, "00034016 80"),
                "resets_peak": (GET, MTMP, "00000000 00000000 40"), "latched_page": (GET, PDDR, "00034000 00000009"),
                "module_bus": (GET, MCIA, ""), "stray_bytes": (GET, PPCNT, "00034016 00000000 01"),
                None: (GET, PDDR, "00034000 20000003")}
    ask(subnet, *((S2, 0, *request) for request in requests.values()))
    assert [request.harm for request in ports.requests()] == list(requests)


def test_the_standard_fec_counters(subnet, ports):
    ports.phy.abilities("S2", fec_counters=True)
    ports.phy.counts("S2", 3, raw_errors=1 << 33, uncorrectable_blocks=9)
    output = subnet.tool("perfquery", "-T", S2, 3).stdout.decode()
    assert re.search(r"UncorrectableBlockCtr:\.+9\nPortFECCorrectedSymbolCtr:\.+4294967295\n", output)
    assert ports.harm() == []


def test_the_spread_of_healthy_ratios(managed, real_ports):
    layout = topology.fat_tree()
    subnet = managed(layout)
    real_ports(subnet).phy.spread(seed=1, raw_at_most=4e-8)
    answers = ask(subnet, *((node.lid, 0, GET, PPCNT, f"00{port:02x}4016")
                            for node in layout.nodes.values() for port in node.peers))
    reads = [bytes.fromhex(answer[2:]) for answer in answers]
    ratios = [4 * int.from_bytes(read[0x28:0x30], "big") / int.from_bytes(read[0x10:0x18], "big") for read in reads]
    assert 2e-9 < statistics.median(ratios) < 8e-9 and min(ratios) < 4e-10
    assert max(ratios) == pytest.approx(4e-8)
