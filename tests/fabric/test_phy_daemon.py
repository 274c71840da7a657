"""`fabric serve` with NVIDIA's registers, and the serials that it and `fabric diff` remember."""

import collections
import contextlib
import json
import sqlite3

import pytest

from lab import tools, topology
from lab.cables import BIT_ERRORS, HOSTILE_TEXT, MODULE, REGISTER, equip, plug
from lab.fabric import FabricDaemon, ends, mentions
from lab.prometheus import promtool_complaints
from lab.wait import wait_until

AT_ONCE = {rule: {"for": "0s", "clear_after": "0s"}
           for rule in ("RdmaSignalDegraded", "RdmaOptics", "RdmaFabricSwitchHardware")}
BITS = "fabric_port_phy_line_bytes_total"
SICK, HEALTHY = 1e-4, 4e-9
HOUR = 3600


def config(rules=AT_ONCE, **fabric):
    return {"fabric": {"phy": True, "phy_interval": "200ms", **fabric}, "rules": rules}


@pytest.fixture
def ports(subnet, real_ports):
    ports = equip(real_ports(subnet))
    yield ports
    assert ports.harm() == []


def wait_for_passes(daemon, count=3):
    """Returns a scrape after every port of the small subnet has been read that often."""
    def bits(scrape):
        return {frozenset(sample.labels.items()): sample.value for sample in scrape.select(BITS)}

    scrape = daemon.scrape()
    for _ in range(count):
        before = bits(scrape).items()
        scrape = daemon.wait_until(lambda now: len(bits(now).items() - before) == 12, "a pass over all ports")
    return scrape


def events(daemon, *words):
    return [event["message"] for event in daemon.ask("events", "--json").json()["events"]
            if mentions(event["message"], *words)]


def wait_for_event(daemon, *words):
    return wait_until(lambda: events(daemon, *words), f"an event with {words}", timeout=15)[0]


def cut(manager, command):
    with manager.reconfiguring():
        manager.subnet.console(command)


def replug(manager, daemon, ports, **module):
    """Puts another cable between S2/2 and H4."""
    cut(manager, 'Unlink "S2"[2]')
    daemon.wait_until(lambda scrape: len(scrape.select("fabric_link_info")) == 10, "the link to go")
    plug(ports, "S2", 2, **module)
    cut(manager, 'ReLink "S2"[2]')


def wait_for_serial(daemon, serial):
    daemon.wait_until(lambda scrape: len(scrape.select("fabric_cable_info", serial=serial)) == 2, f"serial {serial}")


def test_growth_fires_and_clears_but_old_totals_do_not(subnet, ports, serve_fabric):
    ports.phy.counts("S2", 4, raw_errors=10**14, effective_errors=10**9, symbol_errors=10**6)
    daemon = serve_fabric(subnet, config=config())
    wait_for_passes(daemon, 1)
    ports.phy.pass_time(HOUR)
    scrape = wait_for_passes(daemon)
    assert scrape.alerts() == [] and events(daemon, "RdmaSignalDegraded") == []
    assert scrape.value("fabric_port_phy_effective_errors_total", **daemon.labels("S2", 4)) == 10**9

    ports.phy.grow("H3", 1, raw=SICK)
    assert daemon.wait_for_alert("RdmaSignalDegraded") == {
        "rule": "RdmaSignalDegraded", "severity": "warning", "check": "signal_degraded", "device": "S2",
        **daemon.labels("S2", "1")}
    verdict = daemon.ask("check", "--json", check=False)
    assert verdict.status == 1 and mentions(verdict.json()["alerts"][0]["message"], "at H3/1", "raw", "5.0e-06")
    ports.phy.grow("H3", 1, raw=HEALTHY)
    daemon.wait_for_no_alert()
    assert len(events(daemon, "RdmaSignalDegraded")) == 2


def test_by_default_a_bad_signal_is_a_finding_long_before_it_is_an_alert(subnet, ports, serve_fabric):
    ports.phy.ratios("S2", 3, raw=SICK)
    daemon = serve_fabric(subnet, "--phy")
    daemon.wait_for_value("fabric_finding", 1, check="signal_degraded", severity="warning")
    assert daemon.wait_for_sweeps().alerts() == []


def test_a_burst_counts_from_the_least_count_on_and_ack_forgets_it(subnet, ports, serve_fabric):
    daemon = serve_fabric(subnet, config=config())
    wait_for_passes(daemon, 1)
    ports.phy.counts("S2", 3, effective_errors=19)
    assert wait_for_passes(daemon).alerts() == []
    ports.phy.counts("S2", 3, effective_errors=40)
    daemon.wait_for_alert("RdmaSignalDegraded")
    daemon.ask("ack", "S2/3")
    assert wait_for_passes(daemon).alerts() == []


def test_after_a_restart_an_alert_ends_only_when_enough_bits_came_without_errors(subnet, ports, serve_fabric):
    daemon = serve_fabric(subnet, config=config())
    wait_for_passes(daemon, 1)
    ports.phy.counts("S2", 3, effective_errors=500)
    alert = daemon.wait_for_alert("RdmaSignalDegraded")
    daemon.stop()
    assert wait_for_passes(daemon.start()).alerts() == [alert]
    ports.phy.pass_time(HOUR)
    daemon.wait_for_no_alert()


def test_counters_that_someone_clears_neither_raise_nor_end_an_alert(subnet, ports, serve_fabric):
    ports.phy.ratios("S2", 3, raw=SICK)
    ports.phy.counts("S2", 4, effective_errors=10**9)
    daemon = serve_fabric(subnet, config=config())
    alert = daemon.wait_for_alert("RdmaSignalDegraded")
    with ports.together():
        for port in 3, 4:
            ports.phy.clear("S2", port)
    scrape = wait_for_passes(daemon, 4)
    assert scrape.value("fabric_port_phy_effective_errors_total", **daemon.labels("S2", 4)) == 0
    assert scrape.alerts() == [alert] and len(events(daemon, "RdmaSignalDegraded")) == 1


@pytest.mark.parametrize("interruption", ["restart", "reload", "silence", "busy"])
def test_alerts_do_not_end_for_want_of_readings(subnet, ports, serve_fabric, interruption):
    ports.phy.ratios("S2", 3, raw=SICK)
    ports.phy.module("S2", 4, celsius=90)
    ports.phy.chassis("S2", slow_fans=[2])
    daemon = serve_fabric(subnet, "--timeout", "200ms", "--retries", 1, config=config())
    daemon.wait_until(lambda scrape: len(scrape.alerts()) == 3, "three alerts")
    if interruption == "restart":
        daemon.stop()
        daemon.start()
    elif interruption == "reload":
        daemon.ask("config", "reload")
    else:
        labels = daemon.labels("S2", 3)
        with getattr(ports, interruption)("S2", kind="vendor"):
            daemon.wait_until(lambda scrape: not scrape.select(BITS, **labels) and not scrape.select(
                "fabric_switch_fan_rpm", guid=labels["guid"]), "the readings of S2 to go")
            daemon.wait_for_sweeps(2)
    assert len(wait_for_passes(daemon).alerts()) == 3
    assert [len(events(daemon, rule)) for rule in AT_ONCE] == [1, 1, 1]


def test_optics_and_fans_fire_and_clear(subnet, ports, serve_fabric):
    daemon = serve_fabric(subnet, config=config())
    wait_for_passes(daemon, 1)
    ports.phy.module("H3", 1, rx_uw=[1000, 20, 1000, 1000])
    ports.phy.chassis("S1", slow_fans=[2])
    assert daemon.wait_for_alert("RdmaOptics", **daemon.labels("S2", 1))["severity"] == "critical"
    assert daemon.wait_for_alert("RdmaFabricSwitchHardware", device="S1")["severity"] == "warning"
    findings = json.loads(daemon.get("/api/v1/fabric").body)["findings"]
    assert mentions(findings[0]["message"], "H3/1", "lane 1") and "fibre" in findings[0]["next_step"]
    ports.phy.module("H3", 1, rx_uw=1000)
    ports.phy.chassis("S1", slow_fans=[])
    daemon.wait_for_no_alert()


def test_reads_are_spread_over_the_interval_and_over_the_nodes(managed, real_ports, serve_fabric):
    subnet = managed(topology.fat_tree())
    ports = equip(real_ports(subnet))
    daemon = serve_fabric(subnet, config=config(phy_interval="30s"))
    wait_until(lambda: ports.count(**BIT_ERRORS) >= 4, "the first ports to be read")
    daemon.stop()
    read = ports.requests(**BIT_ERRORS)
    assert len(read) < 96, "of 192"
    assert len({request.node for request in read[:4]}) == 4


def test_both_ends_of_a_cable_with_trouble_go_first(subnet, ports, serve_fabric):
    daemon = serve_fabric(subnet, config=config(phy_interval="24h"))
    daemon.wait_for_sweeps()
    assert ports.requests(**BIT_ERRORS) == []
    subnet.set_counters("S2", 4, SymbolErrorCounter=1)
    daemon.wait_until(lambda scrape: len(scrape.select(BITS)) == 2, "two ports to be read")
    daemon.wait_for_sweeps()
    assert sorted((request.node, request.port) for request in ports.requests(**BIT_ERRORS)) == [("S1", 4), ("S2", 4)]


def test_copper_is_asked_who_it_is_only_after_its_link_comes_up(manager, subnet, ports, serve_fabric):
    def asked():
        return collections.Counter((request.node, request.port) for request in ports.requests(**MODULE))

    ports.phy.module(None, None, medium="copper")
    daemon = serve_fabric(subnet, config=config(discovery_interval="300ms"))
    wait_for_passes(daemon)
    daemon.wait_until(lambda scrape: scrape.value("fabric_discoveries_total") >= 3, "more discoveries")
    assert list(asked().values()) == [1] * 12
    ports.forget()
    replug(manager, daemon, ports, serial="NEW")
    wait_for_serial(daemon, "NEW")
    wait_for_passes(daemon, 2)
    assert set(asked()) == {("S2", 2), ("H4", 1)}


@pytest.mark.parametrize("node, port, far", [("S1", 4, "S2/4"), ("S2", 2, "H4/1")], ids=["switches", "host"])
def test_a_drops_event_has_its_reason(manager, subnet, ports, serve_fabric, node, port, far):
    daemon = serve_fabric(subnet, config=config(phy_interval="24h"))
    ports.phy.went_down(node, port, "remote", local_reason=3, remote_reason=25)
    ports.phy.link(node, port, status=57, status_text="Signal not detected")
    cut(manager, f'Unlink "{node}"[{port}]')
    message = wait_for_event(daemon, f"{node}/{port}", "heat")
    assert mentions(message, f"to blame is {far}", "Signal not detected")
    daemon.wait_for_sweeps()
    assert events(daemon, "heat") == [message]


@pytest.mark.parametrize("pace", [{}, {"sweep_interval": "1h", "discovery_interval": "100ms"}],
                         ids=["at a sweep", "at a discovery"])
def test_so_has_a_drop_that_only_a_counter_shows(subnet, ports, serve_fabric, pace):
    ports.phy.module(None, None, medium="copper")
    daemon = serve_fabric(subnet, config=config(**pace))
    wait_for_passes(daemon, 1)
    ports.phy.went_down("S2", 2, "local", local_reason=23)
    plug(ports, "S2", 2, serial="NEW")
    subnet.set_counters("S2", 2, LinkDownedCounter=1)
    assert mentions(wait_for_event(daemon, "unplugged"), "H4/1", "to blame is S2/2")
    wait_for_event(daemon, "replaced", "NEW")


def test_a_changed_serial_is_one_event(manager, subnet, ports, serve_fabric):
    plug(ports, "S2", 2, serial="OLD")
    daemon = serve_fabric(subnet, config=config())
    wait_for_passes(daemon, 1)
    replug(manager, daemon, ports, serial="OLD")
    wait_for_passes(daemon, 2)
    assert events(daemon, "replaced") == []
    replug(manager, daemon, ports, serial="NEW")
    wait_for_passes(daemon, 2)
    (message,) = events(daemon, "replaced")
    assert mentions(message, "S2/2", "H4/1", "OLD", "NEW")


def test_so_is_one_that_changed_while_the_daemon_was_stopped(subnet, ports, serve_fabric):
    plug(ports, "S2", 2, serial="OLD")
    plug(ports, "S1", 3, serial=HOSTILE_TEXT)
    slowly = config(phy_interval="1s")
    daemon = serve_fabric(subnet, config=slowly)
    wait_for_passes(daemon, 1)
    daemon.stop()
    plug(ports, "S2", 2, serial="NEW")
    wait_for_passes(daemon.start(), 1)
    daemon.stop()
    wait_for_passes(daemon.start(), 1)
    (message,) = events(daemon, "replaced")
    assert mentions(message, "S2/2", "H4/1", "OLD", "NEW") and events(daemon, "afresh") == []


def test_serials_outlast_a_run_without_phy_and_an_ack(subnet, ports, serve_fabric):
    ports.phy.module("H4", 1, medium="optical", serial="OLD")
    ports.phy.module("S2", 2, medium="optical")
    daemon = serve_fabric(subnet, config=config())
    wait_for_passes(daemon, 2)
    daemon.stop()
    daemon.configure({})
    daemon.start().ask("ack", "*")
    daemon.stop()
    ports.phy.module("H4", 1, serial="NEW")
    daemon.configure(config())
    wait_for_event(daemon.start(), "replaced", "OLD", "NEW")


def test_diff_knows_serials(subnet, ports):
    def changes(*args):
        result = subnet.fabric("diff", "--json", *args, *state, check=False)
        assert (result.status, result.json()["skipped_lines"]) == (1 if result.json()["changes"] else 0, [])
        return result.json()["changes"]

    state, folder = ["--state-dir", subnet.host.scratch()], subnet.host.scratch()
    plug(ports, "S2", 2, serial="OLD")
    plug(ports, "S1", 3, serial=HOSTILE_TEXT)
    subnet.fabric("diff", "--phy", "--save", *state)
    subnet.fabric("diff", "plain", "--save", *state)
    subnet.fabric("scan", "--phy", "--interval", "100ms", "-o", folder)
    assert changes("--phy") == changes("--phy", folder) == []

    plug(ports, "S2", 2, serial="NEW")
    for baseline in "initial", folder:
        (change,) = changes("--phy", baseline)
        assert (change["change"], ends(change["after"])) == ("replaced", {"S2/2", "H4/1"})
        assert mentions(change["message"], "OLD", "NEW")
    assert changes() == changes("--phy", "plain") == []
    assert ports.requests(node="S1", **MODULE)


def test_diff_does_not_call_a_cable_unchanged_whose_serial_it_could_not_read(subnet, ports):
    state = "--state-dir", subnet.host.scratch()
    subnet.fabric("diff", "--phy", "--save", *state)
    plug(ports, "S1", 3, serial="NEW")
    ports.busy(switches=True, **REGISTER)
    result = subnet.fabric("diff", "--phy", "--json", "--timeout", "200ms", "--retries", 0, *state, check=False)
    assert (result.status, result.json()["partial"], result.json()["changes"]) == (2, True, [])


@pytest.mark.parametrize("silent", [False, True], ids=["between two readings", "with a silence"])
def test_a_switch_that_restarted_is_an_event(subnet, ports, serve_fabric, silent):
    daemon = serve_fabric(subnet, "--timeout", "200ms", "--retries", 1, config=config())
    daemon.wait_until(lambda scrape: len(scrape.select("fabric_switch_uptime_seconds")) == 2, "both uptimes")
    if silent:
        with ports.silence("S2", kind="vendor"):
            daemon.wait_for_value("fabric_phy_unread_nodes", 1)
            ports.phy.chassis("S2", uptime=60)
    else:
        ports.phy.chassis("S2", uptime=60)
    message = wait_for_event(daemon, "S2", "restarted")
    wait_for_passes(daemon)
    assert events(daemon, "restarted") == [message]


def series_by_port(scrape):
    return collections.Counter((sample.labels["guid"], sample.labels["port"]) for sample in scrape.samples
                               if "port" in sample.labels and "guid" in sample.labels)


def test_metrics_have_the_planted_values(subnet, ports, serve_fabric):
    ports.phy.counts("S2", 3, raw_errors=5000, effective_errors=40, symbol_errors=3, uncorrectable_blocks=12, resent=60)
    ports.phy.module("S2", 3, medium="optical", vendor="Acme", part="P-1", serial="SN42", celsius=61.5,
                     rx_uw=[900, 700, 1100, 800])
    ports.phy.module("S1", 3, medium="optical", serial=HOSTILE_TEXT)
    ports.phy.chassis("S2", celsius=[71.5, 28], fan_rpm=[6000, 6100], uptime=5000)
    daemon = serve_fabric(subnet, config=config(phy_detail=["*"]))
    scrape, port = wait_for_passes(daemon, 2), daemon.labels("S2", 3)
    assert promtool_complaints(scrape) == ""
    wanted = {"port_fec_corrected_errors_total": 5000, "port_phy_effective_errors_total": 40,
              "port_phy_symbol_errors_total": 3, "port_fec_uncorrectable_blocks_total": 12,
              "port_phy_retransmitted_codewords_total": 60, "module_temperature_celsius": 61.5,
              "module_lowest_receive_power_watts": 700e-6, "module_supply_volts": 3.3}
    assert {name: scrape.value(f"fabric_{name}", **port) for name in wanted} == pytest.approx(wanted)
    assert scrape.value(BITS, **port) == pytest.approx(10 * 86400 * 200e9 / 8, rel=0.01)
    assert scrape.value("fabric_cable_info", **port, vendor="Acme", part="P-1", serial="SN42", medium="optical") == 1
    assert scrape.value("fabric_module_receive_power_watts", **port, lane=2) == pytest.approx(1100e-6)
    assert scrape.value("fabric_port_phy_error_limit_ratio", **port, stage="raw") == 5e-6
    assert scrape.value("fabric_switch_temperature_celsius", guid=port["guid"], sensor="chip") == 71.5
    assert scrape.value("fabric_switch_fan_rpm", guid=port["guid"], fan=1) == 6100
    assert 5000 <= scrape.value("fabric_switch_uptime_seconds", guid=port["guid"]) < 6000


def test_reloads_turn_it_on_add_detail_and_turn_it_off(subnet, ports, serve_fabric):
    daemon = serve_fabric(subnet)
    plain = daemon.wait_for_sweeps()
    daemon.reload(config())
    added = series_by_port(wait_for_passes(daemon, 1)) - series_by_port(plain)
    assert len(added) == 12 and max(added.values()) <= 10

    daemon.reload(config(phy_detail=["*3"]))
    daemon.wait_until(lambda scrape: scrape.select("fabric_port_fec_info"), "the detail")
    added = series_by_port(wait_for_passes(daemon, 2)) - series_by_port(plain)
    assert {port for port, count in added.items() if count > 10} == {(daemon.labels("H3", 1)["guid"], "1")}

    ports.phy.module("H3", 1, celsius=90)
    daemon.wait_for_alert("RdmaOptics")
    daemon.configure({"rules": AT_ONCE})
    daemon.ask("config", "reload")
    daemon.wait_for_no_alert()
    assert series_by_port(daemon.wait_for_sweeps()) == series_by_port(plain)
    ports.forget()
    assert daemon.wait_for_sweeps().types == plain.types
    assert ports.requests(**REGISTER) == [] and daemon.ask("check").status == 0


def test_a_store_of_the_first_release_opens_whole_and_learns_serials(managed, real_ports):
    """Its daemon knew the small subnet at QDR, with the master on H1, had S1/3 acknowledged, and saw S1/4 go."""
    layout = topology.small()
    del layout["S1"].peers[4], layout["S2"].peers[4]
    for host in "H1", "H2", "H3", "H4":
        layout.set_rate(host, 1, "4xDDR")
    subnet = managed(layout, on="H2")
    real_ports(subnet)
    rules = {"RdmaFabricLinkLost": {"for": "1h"}}
    with contextlib.closing(FabricDaemon(subnet, config=config(rules))) as daemon:
        daemon.state_dir.mkdir()
        with contextlib.closing(sqlite3.connect(daemon.state_dir / "rdmawatch.db")) as database:
            database.executescript((tools.ROOT / "tests/released/fabric-store-1.sql").read_text())
            # The past is kept only so long.
            database.executescript("UPDATE events SET at = unixepoch() * 1000")
        daemon.start().wait_until(lambda scrape: len(scrape.select("fabric_cable_info")) == 10, "all serials")
        assert daemon.wait_for_alert("RdmaFabricSubnetManager")["check"] == "sm_failover"
        daemon.stop()
        daemon.start().wait_for_sweeps()
        alerts = {alert["subject"]: alert for alert in daemon.ask("check", "--json", check=False).json()["alerts"]}
        assert alerts["S1/4 lost_link"]["since"] == "2026-12-29T20:38:57Z"
        assert {"S2/1 slow_link", "S2/2 slow_link"} <= set(alerts)
        assert events(daemon, "acknowledged", "S1/3") and len(events(daemon, "firing", "RdmaFabricLinkLost")) == 1
        assert events(daemon, "replaced") == events(daemon, "afresh") == []
