"""Reading NVIDIA's registers is off by default, does no harm, and believes no nonsense."""

import pytest

from lab import topology
from lab.cables import BIT_ERRORS, REGISTER, Cables, equip
from lab.fabric import Scan, complaints, mentions
from lab.wait import wait_until

PHY = {"fabric": {"phy": True, "phy_interval": "200ms"}}
IMPATIENT = "--timeout", "200ms", "--retries", 1
KEY, OTHER_KEY = 0x1122334455667788, 0x0fedcba987654321
DAY = 86400
SICK = 2e-5


@pytest.fixture
def ports(subnet, real_ports):
    ports = equip(real_ports(subnet))
    yield ports
    assert ports.harm() == []


def assert_unchecked(scan, *words):
    """The scan raises nothing, and does not call itself whole."""
    assert [finding for finding in scan.findings if finding["severity"] != "info"] == []
    assert scan.report["partial"] and scan.status != 0
    assert mentions(" ".join(gap["reason"] for gap in scan.report["unchecked"]), *words)


def wait_for_passes(ports, count=3):
    target = ports.count(node="H2", **BIT_ERRORS) + count
    wait_until(lambda: ports.count(node="H2", **BIT_ERRORS) >= target, "more passes over the registers")


def wait_for_reading(daemon, node, port):
    labels = daemon.labels(node, port)
    daemon.wait_until(lambda scrape: scrape.select("fabric_port_phy_line_bytes_total", **labels),
                      f"the bit errors of {node}/{port}", timeout=15)


def test_no_register_is_read_unless_asked(subnet, ports, serve_fabric):
    ports.phy.ratios("S2", 3, raw=SICK)
    ports.phy.abilities(None, fec_counters=True)
    Scan(subnet).assert_healthy()
    state = "--state-dir", subnet.host.scratch()
    for command in ["nodes"], ["links"], ["counters"], ["diff", "--save", *state], ["diff", *state]:
        subnet.fabric(*command)
    daemon = serve_fabric(subnet, config={"fabric": {"phy_interval": "100ms"}})
    subnet.set_counters("S1", 3, LinkDownedCounter=1, SymbolErrorCounter=9)
    daemon.wait_for_alert("RdmaLinkDowned")
    daemon.wait_for_sweeps()
    assert ports.requests(**REGISTER) == ports.requests(kind="performance", attribute=0x1f) == []


def test_every_request_is_a_plain_get_and_each_node_has_one_at_a_time(manager, subnet, ports, serve_fabric):
    ports.delay(0.001, kind="vendor")
    ports.phy.abilities("S1", fec_counters=True, microwatts=False)
    Scan(subnet, "--phy")
    Cables(subnet, "--save-replies", subnet.file(""))
    subnet.fabric("diff", "--phy", "--save", "--state-dir", subnet.host.scratch())
    serve_fabric(subnet, config=PHY)
    wait_for_passes(ports, 2)
    with manager.reconfiguring():
        subnet.console('Unlink "S1"[4]')
    wait_until(lambda: ports.count(**REGISTER, modifier=0x5031, page=1), "the question why the link is down")
    assert {(request.method, request.attribute) for request in ports.requests(kind="vendor")} == {(1, 0x17), (1, 0x51)}
    assert len({(request.modifier, request.page) for request in ports.requests(**REGISTER)}) > 15
    assert ports.peak_at_node(kind="vendor") == 1
    assert ports.violations() == []


def test_other_vendors_get_nothing_of_nvidias_class(subnet, ports, serve_fabric):
    for node in "S2", "H4":
        ports.identity(node, vendor_id=0x1175)
    ports.phy.ratios("H3", 1, raw=SICK)
    cables = Cables(subnet, "--save-replies", subnet.file(""))
    assert cables.unread() == {"S2", "H4"} and mentions(cables.unchecked, "S2", "H4")
    assert [cables.at(port)["status"] for port in ("S1/1", "S1/3", "H3/1")] == ["ok", "unknown", "warning"]
    Scan(subnet, "--phy").expect("signal_degraded", "warning", "H3/1")
    daemon = serve_fabric(subnet, config=PHY)
    subnet.set_counters("S2", 2, LinkDownedCounter=1)
    wait_for_passes(ports)
    daemon.wait_for_value("fabric_phy_unread_nodes", 2)
    assert {request.node for request in ports.requests(kind="vendor")} == {"S1", "H1", "H2", "H3"}


def test_a_node_that_offers_no_registers_is_asked_for_none(subnet, ports):
    ports.phy.abilities("S2", registers=False)
    assert_unchecked(Scan(subnet, "--phy"), "S2")
    assert ports.requests(node="S2", **REGISTER) == []


def test_a_switch_that_numbers_its_ports_otherwise_is_not_believed(subnet, ports):
    ports.phy.abilities("S2", ignores_pnat=True)
    ports.phy.ratios("S2", 3, raw=SICK)
    ports.phy.ratios("S1", 1, raw=SICK)
    scan = Scan(subnet, "--phy")
    scan.expect("signal_degraded", "warning", "S1/1")
    assert mentions(scan.report["unchecked"][0]["reason"], "S2", "port 4")


def test_nor_is_one_whose_ports_all_look_alike(managed, real_ports):
    """Only the serials show it: a cable that is of one piece has the same at both ends."""
    subnet = managed(topology.fat_tree(leaves=2, spines=2, hosts_per_leaf=2))
    ports = equip(real_ports(subnet))
    ports.phy.abilities("leaf2", ignores_pnat=True)
    ports.phy.ratios("leaf2", 3, raw=SICK)
    assert_unchecked(Scan(subnet, "--phy"), "leaf2")


def test_nothing_is_shown_of_a_node_whose_bits_come_at_the_wrong_rate(subnet, ports):
    ports.phy.link("S2", 3, bit_rate=100e9)
    ports.phy.ratios("S2", 4, raw=SICK)
    ports.phy.chassis("S2", slow_fans=[0])
    cables = Cables(subnet)
    assert cables.unread() == {"S2"} and mentions(cables.unchecked, "S2", "port 3", "100 Gb/s")
    assert (cables.at("S2/4")["status"], cables.end("S2/4")["module"]) == ("unknown", None)
    assert set(cables.switches) == {"S1"}


def test_the_daemon_neither_exports_nor_judges_nonsense(subnet, ports, serve_fabric):
    ports.phy.link("H3", 1, bit_rate=800e9)
    ports.phy.ratios("H3", 1, raw=SICK)
    daemon = serve_fabric(subnet, config=PHY | {"rules": {"RdmaSignalDegraded": {"for": "0s"}}})
    daemon.wait_for_value("fabric_phy_unread_nodes", 1)
    wait_for_passes(ports, 2)
    assert daemon.scrape().select("fabric_port_phy_line_bytes_total", **daemon.labels("H3", 1)) == []
    verdict = daemon.ask("check", check=False)
    assert verdict.status == 3 and mentions(verdict.text, "H3")
    assert "RdmaSignalDegraded" not in daemon.ask("events").text


def test_a_link_that_was_down_for_long_is_no_nonsense(subnet, ports):
    for node in "S2", "H3":
        ports.phy.was_down(node, 1, 100 * DAY)
    ports.phy.ratios("S2", 1, raw=SICK)
    scan = Scan(subnet, "--phy")
    scan.expect("signal_degraded", "warning", "S2/1", "2.0e-05")
    assert scan.report["unchecked"] == []


def test_nor_is_a_link_that_drops_during_a_scan(manager, subnet, ports):
    def drop():
        with manager.reconfiguring():
            subnet.console('Unlink "S1"[4]')

    ports.phy.ratios("S2", 3, raw=SICK)
    scan = Scan(subnet, "--phy", meanwhile=drop)
    assert "signal_degraded" in scan.checks()
    assert "contradict" not in str(scan.report["unchecked"])


@pytest.mark.parametrize("missing", [["PPHCR"], ["MTCAP", "MFCR", "FORE", "MGIR", "MTMP"], ["MFSM"], ["PDDR"]],
                         ids=" ".join)
def test_what_a_node_has_is_read_though_it_lacks_other_registers(subnet, ports, missing):
    ports.phy.abilities("S2", missing=missing)
    ports.phy.ratios("S2", 3, raw=1e-6)
    cables = Cables(subnet)
    assert cables.end("S2/3")["bit_errors"]["raw"]["ratio"] == pytest.approx(1e-6)
    assert (cables.end("S2/3")["fec_histogram"] == []) == ("PPHCR" in missing)
    assert (cables.end("S2/3")["module"] is None) == ("PDDR" in missing)
    assert (cables.switches["S2"]["status"] == "unknown") == ("MTMP" in missing)
    assert 0 not in [fan["rpm"] for fan in cables.switches["S2"]["fans"]]


def test_silence_about_a_sensor_costs_no_bit_errors(subnet, ports, serve_fabric):
    ports.silence("S2", **REGISTER, modifier=0x900a)
    ports.phy.ratios("S2", 1, raw=SICK)
    Scan(subnet, "--phy", *IMPATIENT).expect("signal_degraded", "warning", "at S2/1")
    daemon = serve_fabric(subnet, *IMPATIENT, config=PHY)
    daemon.wait_for_value("fabric_finding", 1, check="signal_degraded", severity="warning")


@pytest.mark.parametrize("missing", ["PPCNT", "PDDR"])
def test_a_scan_that_could_not_judge_a_node_says_so(subnet, ports, missing):
    """Without PDDR, neither the modules nor the FEC mode are known, and so no limit is."""
    ports.phy.abilities("S2", missing=[missing])
    ports.phy.ratios("S2", 3, raw=SICK)
    assert_unchecked(Scan(subnet, "--phy"), "S2")


def test_a_node_that_is_busy_for_a_moment_is_read_whole(subnet, ports):
    ports.phy.ratios("S2", 1, raw=SICK)
    for attribute in 0x17, 0x51:
        ports.busy("S2", kind="vendor", attribute=attribute, first=2)
    cables = Cables(subnet)
    assert (cables.unchecked, cables.unread(), cables.at("S2/1")["status"]) == ("", set(), "warning")
    assert ports.count(outcome="status") == 4


@pytest.mark.parametrize("attribute", [0x17, 0x51], ids=["from the start", "for registers"])
def test_a_node_that_stays_busy_is_unchecked(subnet, ports, attribute):
    ports.busy("H3", kind="vendor", attribute=attribute)
    scan = Scan(subnet, "--phy", *IMPATIENT)
    assert_unchecked(scan, "H3")
    assert "key" not in str(scan.report["unchecked"])


def test_one_vendor_key_for_the_subnet(subnet, ports):
    ports.keys(None, vendor_key=KEY)
    Scan(subnet, "--phy", "--vs-key-file", subnet.file(f"{KEY:#x}\n")).assert_healthy()
    assert ports.violations() == []


def test_each_node_gets_its_own_key_and_no_key_is_saved_or_shown(subnet, ports):
    ports.keys("S2", vendor_key=KEY)
    ports.keys("H3", vendor_key=OTHER_KEY)
    replies = subnet.file("")
    keys = "--vs-key-file", ports.write_key_files() / "guid2vskey"
    cables = Cables(subnet, *keys, "--save-replies", replies)
    folder = subnet.host.scratch()
    Scan(subnet, "--phy", *keys, "-o", folder).assert_healthy()
    assert cables.unread() == set() and ports.violations() == []
    assert {(request.node, request.key) for request in ports.requests(kind="vendor") if request.key} == {
        ("S2", KEY), ("H3", OTHER_KEY)}
    written = " ".join([str(cables.report), *(file.read_text() for file in (replies, *folder.iterdir()))]).lower()
    assert not any(form in written for key in (KEY, OTHER_KEY) for form in (f"{key:x}", str(key)))


def test_a_missing_key_is_named_as_the_cause(subnet, ports):
    ports.keys("S2", vendor_key=KEY)
    assert_unchecked(Scan(subnet, "--phy", *IMPATIENT), "S2", "vendor key", "--vs-key-file")
    assert 0 < len(ports.violations()) <= 2


def test_a_key_that_failed_is_not_repeated_until_the_file_has_another(subnet, ports, serve_fabric):
    ports.keys("S2", vendor_key=OTHER_KEY)
    file = ports.write_key_files() / "guid2vskey"
    ports.keys("S2", vendor_key=KEY)
    daemon = serve_fabric(subnet, *IMPATIENT, "--vs-key-file", file, config=PHY)
    daemon.wait_for_value("fabric_phy_unread_nodes", 1)
    subnet.set_counters("S2", 3, LinkDownedCounter=1)
    daemon.wait_for_value("fabric_discoveries_total", 2)
    wait_for_passes(ports)
    assert 0 < len(ports.violations()) <= 2
    ports.write_key_files()
    wait_for_reading(daemon, "S2", 3)
    daemon.wait_for_value("fabric_phy_unread_nodes", 0)


@pytest.mark.parametrize("choice", [{"kind": "vendor"}, REGISTER], ids=["the class", "registers only"])
def test_a_switch_that_fell_silent_is_read_again(subnet, ports, serve_fabric, choice):
    """It has answered before, so no key is to blame."""
    daemon = serve_fabric(subnet, *IMPATIENT, config=PHY)
    wait_for_reading(daemon, "S2", 3)
    with ports.silence("S2", **choice):
        daemon.wait_for_value("fabric_phy_unread_nodes", 1)
        wait_for_passes(ports)
        assert daemon.scrape().select("fabric_port_phy_line_bytes_total", **daemon.labels("S2", 3)) == []
    wait_for_reading(daemon, "S2", 3)


def test_saved_replies_have_what_a_bug_report_needs(subnet, ports):
    ports.identity("S2", firmware="27.2010.5042")
    ports.phy.module("S2", 3, serial="SN42", medium="optical")
    ports.phy.abilities("S2", missing=["FORE"])
    file = subnet.file("")
    Cables(subnet, "--save-replies", file)
    lines = [line.split() for line in file.read_text().splitlines()]
    node = f"{ports.nodes['S2'].guid:#018x}"
    replies = {tuple(line[2:4]): line[4:] for line in lines if line[:2] == ["reply", node]}
    assert ["node", node, "0xd2f0", "27.2010.5042", "S2"] in lines and ["port", node, "5", "down"] in lines
    assert b"SN42" in bytes.fromhex(replies["PDDR.3", "3"][1]) and int(replies["FORE", "0"][0], 16) == 20
    assert sum(line[0] == "reply" for line in lines) == ports.count(**REGISTER)


def test_replies_that_cannot_be_saved_are_not_asked_for(subnet, ports):
    result = subnet.fabric("cables", "--save-replies", subnet.file("") / "replies", check=False)
    assert result.status != 0 and "file" in complaints(result) and ports.requests(**REGISTER) == []


def test_where_no_firmware_answers_the_subnet_manager_lives_on(manager, subnet, serve_fabric):
    """The simulator hands a class that it does not know to the programs on that host, as a driver would."""
    assert_unchecked(Scan(subnet, "--phy", *IMPATIENT, on="H2"), "S1", "S2")
    assert len(Cables(subnet, *IMPATIENT, "--save-replies", subnet.file(""), on="H2").unread()) == 6
    serve_fabric(subnet, *IMPATIENT, on="H2", config=PHY).wait_for_value("fabric_phy_unread_nodes", 6)
    with manager.reconfiguring():
        subnet.console('Unlink "S1"[4]')
