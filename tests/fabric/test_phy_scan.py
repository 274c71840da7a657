"""`fabric cables` and `fabric scan --phy`: what is planted in the registers is shown, and judged by NVIDIA's limits."""

import csv
import html
import io
import json
import os
import random
import re
import shlex
from pathlib import Path

import pytest

from lab import tools, topology
from lab.cables import HOSTILE_TEXT, Cables, equip, plug
from lab.fabric import Scan, complaints, ends, guid, mentions

CAPTURES = os.environ.get("RDMAWATCH_CAPTURES")
STAGES = {"raw": "Pre-FEC", "effective": "Post-FEC", "symbol": "Symbol"}
DAY = 86400
SICK = 2e-5


@pytest.fixture
def ports(subnet, real_ports):
    return equip(real_ports(subnet))


@pytest.fixture
def planted(ports):
    """Every value of S2/3 differs from that of any other port."""
    ports.phy.ratios("S2", 3, raw=3e-7, effective=2e-14, symbol=1e-15)
    ports.phy.counts("S2", 3, corrected_blocks=1 << 40, uncorrectable_blocks=12, resent=60, retry_events=70)
    ports.phy.histogram("S2", 3, range(100, 116))
    ports.phy.module("S2", 3, medium="optical", vendor="Acme", part="P-1", serial="SN42", celsius=61.5, volts=3.25,
                     rx_uw=[900, 800, 1100, 700], tx_uw=1600, bias_ma=8, celsius_limits=(-5, 75))
    ports.phy.module("S1", 3, medium="optical", serial="SN41")
    ports.phy.went_down("S2", 3, "remote", local_reason=3, remote_reason=23)


def rows(subnet, *args):
    return list(csv.DictReader(io.StringIO(subnet.fabric("cables", "--csv", *args).text)))


def test_planted_values_as_json(subnet, planted):
    cables = Cables(subnet)
    assert (cables.status, cables.report["partial"]) == (0, False)
    assert [cable["status"] for cable in cables.all] == ["ok"] * 6
    end = cables.end("S2/3")
    errors, module = end["bit_errors"], end["module"]
    assert [errors[stage]["ratio"] for stage in STAGES] == pytest.approx([3e-7, 2e-14, 1e-15], rel=0.01, abs=0)
    assert errors["seconds"] == pytest.approx(10 * DAY, rel=0.01)
    assert [end[key] for key in ("fec", "fec_corrected_blocks", "fec_uncorrectable_blocks", "retransmitted_codewords",
                                 "retransmission_events")] == ["RS(544,514)", 1 << 40, 12, 60, 70]
    assert end["fec_histogram"] == [{"errors": str(count), "codewords": 100 + count} for count in range(16)]
    assert [module[key] for key in ("vendor", "part", "serial", "medium")] == ["Acme", "P-1", "SN42", "optical"]
    assert module["temperature_celsius"] == {"values": [61.5], "low_alarm": -5, "high_alarm": 75}
    assert module["supply_volts"] == {"values": [3.25], "low_alarm": 3.1, "high_alarm": 3.5}
    assert module["receive_power_watts"]["values"] == pytest.approx([900e-6, 800e-6, 1100e-6, 700e-6])
    assert module["transmit_power_watts"]["values"] == pytest.approx([1600e-6] * 4)
    assert module["bias_amperes"]["values"] == pytest.approx([0.008] * 4)
    assert "unplugged" in end["last_down"]["reason"] and end["last_down"]["blame"] == "S1/3"

    far = cables.end("S1/3")
    assert (far["module"]["serial"], far["last_down"]) == ("SN41", None)
    assert far["bit_errors"]["raw"]["ratio"] == pytest.approx(4e-9, rel=0.01)


def test_planted_values_as_csv(subnet, planted):
    table = rows(subnet)
    assert len(table) == 6 and all(None not in (*row, *row.values()) for row in table)
    wanted = {"status": "ok", "speed": "HDR", "a_name": "S1", "a_serial": "SN41", "b_name": "S2", "b_port": "3",
              "b_vendor": "Acme", "b_serial": "SN42", "b_fec": "RS(544,514)", "b_raw_ratio": "3e-07",
              "b_effective_ratio": "2e-14", "b_uncorrectable_blocks": "12", "b_retransmitted_codewords": "60",
              "b_celsius": "61.5", "b_last_down_blame": "S1/3"}
    assert {key: table[0][key] for key in wanted} == wanted


def test_planted_values_as_text(subnet, planted):
    assert [line.split() for line in subnet.fabric("cables").text.splitlines()[1:3]] == [
        ["ok", "S1/3", "4X", "HDR", "SN41", "4e-09", "0", "0"], ["S2/3", "optical", "SN42", "3e-07", "2e-14", "1e-15"]]
    in_full = subnet.fabric("cables", "S2/3").text.partition("\nS2/3\n")[2]
    assert mentions(in_full, "Acme P-1", "61.5 °C", "3.25 V", "0.9, 0.8, 1.1, 0.7 mW", "15: 115", "unplugged", "S1/3")


def test_one_node_or_one_cable_is_read_alone(subnet, ports):
    assert [ends(cable) for cable in Cables(subnet, "H3").all] == [{"S2/1", "H3/1"}]
    assert {request.node for request in ports.requests(kind="vendor")} == {"S2", "H3"}
    of_switch = Cables(subnet, "S2")
    assert (len(of_switch.all), set(of_switch.switches), of_switch.unread()) == (4, {"S2"}, set())
    for nothing in "S2/7", "S9":
        refused = subnet.fabric("cables", nothing, check=False)
        assert refused.status != 0 and nothing in complaints(refused)


def test_the_managers_own_cable_can_be_read_alone(subnet, ports):
    assert Cables(subnet, "H1", on="H2").unread() == set()


def test_the_worst_comes_first(subnet, ports):
    ports.phy.module("H4", 1, celsius=90)
    ports.phy.ratios("H2", 1, effective=1e-10)
    ports.phy.ratios("S2", 4, raw=SICK)
    ports.phy.ratios("S2", 1, effective=4e-14)
    ports.phy.ratios("S1", 3, raw=1e-6)
    order = [("critical", "S2", 2), ("warning", "S1", 2), ("warning", "S1", 4), ("ok", "S2", 1), ("ok", "S1", 3),
             ("ok", "S1", 1)]
    assert [(cable["status"], cable["a"]["name"], cable["a"]["port"]) for cable in Cables(subnet).all] == order
    assert [(row["status"], row["a_name"], int(row["a_port"])) for row in rows(subnet)] == order
    assert [line.split()[:2] for line in subnet.fabric("cables").text.splitlines()[1:13:2]] == [
        [status, f"{name}/{port}"] for status, name, port in order]


@pytest.mark.parametrize("chips, mode, fec, medium, stage, limit", [
    ("16nm", "HDR", 7, "active", "raw", 5e-6),
    ("7nm", "HDR", 7, "active", "raw", 5e-8),
    ("7nm", "NDR", 12, "optical", "raw", 5e-6),
    ("7nm", "NDR", 12, "copper", "raw", 5e-7),
    ("7nm", "NDR", 7, "copper", "raw", 5e-8),
    ("7nm", "NDR split", 12, "active", "effective", 5e-12),
    ("7nm", "NDR", 7, "active", "effective", 5e-14),
    ("7nm", "NDR", 12, "active", "symbol", 5e-15),
    ("16nm", "EDR", 2, "copper", "raw", 5e-10)])
def test_the_limit_goes_by_chip_speed_fec_and_medium(subnet, real_ports, chips, mode, fec, medium, stage, limit):
    ports = equip(real_ports(subnet), chips, mode)
    ports.phy.link(None, None, fec_mode=fec)
    ports.phy.module(None, None, medium=medium)
    for node, port, share in ("S2", 3, 1.2), ("H2", 1, 1.2), ("S2", 4, 0.8), ("H3", 1, 0.8):
        ports.phy.ratios(node, port, **{stage: share * limit})
    scan = Scan(subnet, "--phy")
    for port in "S2/3", "H2/1":
        scan.expect("signal_degraded", "warning", f"at {port}", stage, f"{limit:.1e}", count=2)


@pytest.mark.skipif(not CAPTURES, reason="NOT RUN: RDMAWATCH_CAPTURES is not set")
def test_every_limit_is_the_one_in_nvidias_table(managed, real_ports):
    with open(Path(CAPTURES, "ber-limits-ufm/Field_BER_Thresholds.csv"), newline="") as file:
        media = {"DACs": "copper", "Active": "optical"}
        table = [row for row in csv.DictReader(file) if row["Protocol"] == "IB" and row["Media Type"] in media]
    subnet = managed(topology.fat_tree(leaves=4, spines=1, hosts_per_leaf=10))
    ports = equip(real_ports(subnet))
    hosts = {f"H{number}": row for number, row in enumerate(table, start=1)}
    assert len(hosts) > 30
    with ports.together():
        for host, row in hosts.items():
            ports.identity(host, device_id={"16nm": 0x101b, "7nm": 0x1021}[row["ASIC"]])
            ports.cable(host, 1, row["Speed"])
            ports.phy.link(host, 1, fec_mode=int(row["FEC OPCODE"]))
            plug(ports, host, 1, medium=media[row["Media Type"]])
    cables = Cables(subnet)
    for host, row in hosts.items():
        errors = cables.end(f"{host}/1")["bit_errors"]
        assert [errors[stage]["limit"] for stage in STAGES] == [
            float(row[f"{heading} BER Warning"]) for heading in STAGES.values()], row


def test_each_end_has_the_limit_of_its_own_chip(subnet, ports):
    ports.identity("H3", device_id=0x1021)
    for node in "H3", "S2":
        ports.phy.ratios(node, 1, raw=1e-6 if node == "H3" else 3e-6)
    Scan(subnet, "--phy").expect("signal_degraded", "warning", "at H3/1", "5.0e-08")


@pytest.mark.parametrize("chips, mode, fec", [("unlisted", "HDR", 7), ("7nm", "XDR", 12), ("16nm", "HDR", 99)])
def test_without_a_limit_a_ratio_is_only_shown(subnet, real_ports, chips, mode, fec):
    ports = equip(real_ports(subnet), chips, mode)
    ports.phy.link(None, None, fec_mode=fec)
    ports.phy.ratios("S2", 3, raw=5e-4, effective=5e-8)
    Scan(subnet, "--phy").assert_healthy()
    errors = Cables(subnet).all[0]["b"]["bit_errors"]
    assert (errors["raw"]["ratio"], errors["raw"]["limit"]) == (pytest.approx(5e-4), None)


def test_a_site_may_set_its_own_limits_or_none(subnet, ports):
    ports.phy.ratios("S2", 3, raw=SICK)
    for rule in {"warning": 1e-4}, {"enabled": False}:
        Scan(subnet, "--phy", config={"rules": {"RdmaSignalDegraded": rule}}).assert_healthy()
    strict = {"fabric": {"phy": True}, "rules": {"RdmaSignalDegraded": {"warning": 1e-7, "critical": 1e-5}}}
    Scan(subnet, config=strict).expect("signal_degraded", "critical", "S2/3", "1.0e-05")


def test_the_nodes_default_in_a_config_does_not_replace_nvidias_limit(subnet, ports):
    """A printed config has it."""
    ports.phy.ratios("S2", 3, raw=8e-6)
    scan = Scan(subnet, "--phy", config={"rules": {"RdmaSignalDegraded": {"warning": 1e-5}}})
    scan.expect("signal_degraded", "warning", "S2/3", "5.0e-06")


def test_a_few_errors_soon_after_a_clearing_are_no_verdict(subnet, ports):
    ports.phy.clear("S2", 3, seconds_ago=5)
    ports.phy.counts("S2", 3, effective_errors=19)
    errors = Cables(subnet).end("S2/3")["bit_errors"]["effective"]
    assert errors["ratio"] > errors["limit"]
    Scan(subnet, "--phy").assert_healthy()
    ports.phy.counts("S2", 3, effective_errors=20)
    Scan(subnet, "--phy").expect("signal_degraded", "warning", "S2/3", "effective")


def test_a_cable_that_is_bad_in_every_way_is_one_finding(subnet, ports):
    for node in "S1", "S2":
        ports.phy.ratios(node, 3, raw=SICK, effective=1e-10)
    ports.phy.module("S2", 3, rx_uw=[1000, 20, 1000, 1000])
    scan = Scan(subnet, "--phy")
    assert scan.expect("optics", "critical", "S1/3", "S2/3")["also"] == ["signal_degraded"]


@pytest.mark.parametrize("medium, near, far, words", [
    ("optical", {"rx_uw": [1000, 200, 1000, 1000]}, {}, ["dirt", "Clean"]),
    ("optical", {"rx_uw": 200}, {}, ["fibre", "every lane"]),
    ("active", {"rx_uw": [1000, 200, 1000, 1000]}, {}, ["fibre", "replace the cable"]),
    ("optical", {"rx_uw": [1000, 150, 1000, 1000]}, {"tx_uw": [1250, 160, 1250, 1250], "bias_ma": [7, 11.5, 7, 7]},
     ["laser", "S1/3", "module"]),
    ("optical", {"rx_uw": [1000, 150, 1000, 1000]}, {"tx_uw": [1250, 160, 1250, 1250]}, ["laser", "S1/3"]),
    ("optical", {}, {"celsius": 76}, ["heat", "S1/3", "76 °C"]),
    ("optical", {}, {}, ["normal"]),
    ("copper", {}, {}, ["Reseat"])],
    ids=["dirt", "fibre", "sealed fibre", "worn laser", "one weak laser", "heat", "no symptom", "copper"])
def test_advice_goes_by_the_symptoms(subnet, ports, medium, near, far, words):
    ports.phy.ratios("S2", 3, raw=SICK)
    ports.phy.module("S2", 3, medium=medium, **near)
    ports.phy.module("S1", 3, medium=medium, **far)
    advice = Scan(subnet, "--phy").expect("signal_degraded", "warning", "S2/3")["next_step"]
    assert mentions(advice, *words)
    assert set(re.findall("dirt|fibre|laser|heat", advice)) <= set(words)
    assert Cables(subnet).at("S2/3")["next_step"] == advice


@pytest.mark.parametrize("module, words", [
    ({"rx_uw": [1000, 1000, 20, 1000]}, ["light received", "lane 2", "below"]),
    ({"tx_uw": 6000}, ["light sent", "above"]),
    ({"celsius": 66, "celsius_limits": (0, 65)}, ["temperature", "66 °C", "65 °C"]),
    ({"volts": 2.9}, ["supply", "2.9 V"]),
    ({"bias_ma": 13}, ["bias", "13 mA"])], ids=["dim", "bright", "hot", "supply", "bias"])
def test_a_module_is_held_to_its_own_limits(subnet, ports, module, words):
    ports.phy.module("H3", 1, serial="SN7", medium="optical", **module)
    ports.phy.module("S2", 1, medium="optical")
    Scan(subnet, "--phy").expect("optics", "critical", "at H3/1", "SN7", *words)


def test_lanes_that_a_narrow_link_does_not_use_may_be_dark(subnet, real_ports):
    ports = equip(real_ports(subnet), mode="HDR split")
    ports.phy.module(None, None, rx_uw=[1000, 1000, 0, 0], tx_uw=[1250, 1250, 0, 0], bias_ma=[7, 7, 0, 0])
    Scan(subnet, "--phy").assert_healthy()


@pytest.mark.parametrize("microwatts, dim", [(True, 22e-6), (False, 10**-1.7 / 1000)], ids=["microwatts", "dBm"])
def test_light_in_either_unit(subnet, ports, microwatts, dim):
    ports.phy.abilities(None, microwatts=microwatts)
    ports.phy.module("S2", 3, rx_uw=[1000, 22, 100, 1000])
    light = Cables(subnet).end("S2/3")["module"]["receive_power_watts"]
    assert light["values"] == pytest.approx([1e-3, dim, 1e-4, 1e-3])
    assert light["low_alarm"] == pytest.approx(50e-6, rel=0.01)
    Scan(subnet, "--phy").expect("optics", "critical", "S2/3", "lane 1")


def test_copper_has_a_serial_and_no_sensors(subnet, ports):
    plug(ports, "S2", 1, medium="copper", serial="CU1")
    module = Cables(subnet).end("H3/1")["module"]
    assert {key for key, value in module.items() if value is not None} == {"vendor", "part", "serial", "medium"}
    assert (module["serial"], module["medium"]) == ("CU1", "copper")
    Scan(subnet, "--phy").assert_healthy()


def test_a_switchs_sensors_are_shown(subnet, ports):
    ports.phy.chassis("S2", celsius=[71.5, -2], fan_rpm=[6000, 6100], uptime=3 * DAY)
    switches = Cables(subnet).switches
    assert set(switches) == {"S1", "S2"} and switches["S2"]["status"] == "ok"
    assert [(one["sensor"], one["celsius"]) for one in switches["S2"]["temperatures"]] == [
        ("chip", 71.5), ("ambient1", -2)]
    assert [fan["rpm"] for fan in switches["S2"]["fans"]] == [6000, 6100]
    assert switches["S2"]["uptime_seconds"] == pytest.approx(3 * DAY, rel=0.01)
    assert mentions(subnet.fabric("cables").text.splitlines()[-1], "S2", "72 -2", "6000 6100", "3d")


@pytest.mark.parametrize("chassis, words", [
    ({"fan_rpm": [7000, 0], "slow_fans": [1]}, ["Fan 1", "slow", "0 rpm"]),
    ({"fast_fans": [5]}, ["Fan 5", "fast"]),
    ({"celsius": [110, 30]}, ["chip", "110 °C", "105 °C"])], ids=["stopped fan", "racing fan", "hot chip"])
def test_a_switch_past_its_own_limits(subnet, ports, chassis, words):
    ports.phy.chassis("S2", **chassis)
    Scan(subnet, "--phy").expect("switch_hardware", "warning", "S2", *words)
    assert {name: switch["status"] for name, switch in Cables(subnet).switches.items()} == {"S1": "ok", "S2": "warning"}


@pytest.mark.parametrize("vendor", [0x2c9, 0x1175], ids=["NVIDIA", "another vendor"])
def test_the_standard_fec_counters_are_used_where_offered(subnet, ports, vendor):
    ports.identity("S2", vendor_id=vendor)
    ports.phy.abilities("S2", fec_counters=True)
    ports.phy.counts("S2", 3, corrected_blocks=500, uncorrectable_blocks=9)
    ports.phy.counts("S2", 4, corrected_blocks=1 << 33)
    cables = Cables(subnet)
    assert [cables.end("S2/3")[f"fec_{kind}_blocks"] for kind in ("corrected", "uncorrectable")] == [500, 9]
    assert cables.end("S2/4")["fec_corrected_blocks"] != 0xffffffff, "a counter that is full is no count"
    assert {request.node for request in ports.requests(kind="performance", attribute=0x1f)} == {"S2"}
    assert ports.harm() == []


def test_hostile_text_in_a_module_stays_text(subnet, ports):
    plug(ports, "S2", 3, vendor=HOSTILE_TEXT, part="\u202e\x9b31m", serial=HOSTILE_TEXT)
    ports.phy.ratios("S2", 3, raw=SICK)
    assert Cables(subnet).end("S2/3")["module"]["serial"].startswith('=<b>",')
    table = rows(subnet)
    assert len(table) == 6 and table[0]["b_medium"] == "active"
    assert "<b>" in table[0]["b_serial"] and not any(field.startswith("=") for field in table[0].values())
    folder = subnet.host.scratch()
    for command in ["cables"], ["cables", "S2/3"], ["cables", "--csv"], [
            "scan", "--phy", "--interval", "100ms", "-o", folder]:
        text = subnet.fabric(*command, check=False).text
        assert "<b>" in text and set(text) & set("\x1b\x9b\t\u202e") == set(), command
    (page,) = folder.glob("*.html")
    assert "=<b>" in html.unescape(page.read_text()) and "=<b>" not in page.read_text()


def test_a_scan_shows_its_progress_through_the_registers_on_a_terminal(subnet, ports):
    command = [*subnet.launcher(), str(subnet.host.rdmawatch), "fabric", "scan", "--phy", "--interval", "100ms"]
    shown = subnet.host.run([tools.installed("script"), "-qec", shlex.join(command), "/dev/null"]).text
    assert re.search(r"\r\[[# ]+\] Reading cables \d+/\d+", shown)
    assert complaints(subnet.host.run(command)) == ""


@pytest.mark.skipif(not CAPTURES, reason="NOT RUN: RDMAWATCH_CAPTURES is not set")
def test_the_37_sick_cables_among_5007_nodes(managed, real_ports):
    """As in a table of 30,458 real ports: 28 past the raw limit, 15 past the effective one, 33 on switches."""
    subnet = managed(Path(CAPTURES, "topo-selene-compute/ibnetdiscover.txt"))
    ports = real_ports(subnet)
    nodes = {name: node for name, node in ports.nodes.items() if "Aggregation" not in node.description}
    cables = [((node, port), (nodes[far], far_port)) for node in nodes.values() if node.is_switch
              for port, (far, far_port) in node.peers.items()
              if far in nodes and (node.name < far or not nodes[far].is_switch)]
    chance = random.Random(1)
    sick = chance.sample([cable[::-1] for cable in cables if not cable[1][0].is_switch], 4)
    sick += chance.sample([cable for cable in cables if cable[::-1] not in sick], 33)
    chance.shuffle(sick)
    with ports.together():
        ports.phy.spread(seed=1)
        for index, ((node, port), _) in enumerate(sick):
            ports.phy.ratios(node.name, port, raw=10 ** chance.uniform(-5, -3.3) if index < 28 else None,
                             effective=10 ** chance.uniform(-13, -7.3) if index >= 37 - 15 else None)

    # OpenSM's default routes have a credit loop on this topology.
    config = subnet.file(json.dumps({"rules": {"RdmaFabricRouting": {"enabled": False}}}))
    page = subnet.host.scratch() / "report.html"
    report = subnet.host.run([*subnet.launcher(), subnet.host.rdmawatch, "fabric", "scan", "--phy", "--json",
                              "--interval", "100ms", "--config", config, "-o", page], check=False, timeout=600).json()
    assert page.stat().st_size < 3_000_000 and page.read_text().count('class="neighbourhood"') == 37
    assert report["unchecked"] == []
    assert [finding["check"] for finding in report["findings"]] == ["signal_degraded"] * 37
    messages = {(guid(finding["guid"]), finding["port"]): finding["message"] for finding in report["findings"]}
    for cable in sick:
        (message,) = (messages[node.guid, port] for node, port in cable if (node.guid, port) in messages)
        node, port = cable[0]
        assert f"at {node.description.strip()}/{port} is" in message
