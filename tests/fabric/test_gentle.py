"""What the fabric commands and the daemon cost a subnet: their pace, and their work after a change."""

import itertools
import json
import re
import signal
import time

import pytest

from lab import ib_diags, topology
from lab.fabric import Scan, cables
from lab.port_journal import FORWARDING_TABLE, PORT_INFO, SM_INFO
from lab.topology import End
from lab.wait import wait_until

TREE_CABLES = 8 * 8 + 8 * 4


def links(subnet, *args):
    report = subnet.fabric("links", "--json", *args).json()
    assert not report["partial"]
    return cables(report["links"])


def surveys(scrape):
    return scrape.value("fabric_discoveries_total")


def smps_beyond_the_routine(ports):
    """Each sweep asks the master, and this machine's own port."""
    return [request for request in ports.requests(kind="smp") if request.attribute != SM_INFO and request.node != "H1"]


def change(manager, command):
    with manager.reconfiguring():
        manager.subnet.console(command)


def wait_for_cables(daemon, count):
    return daemon.wait_until(
        lambda scrape: len(scrape.select("fabric_link_info")) == len(scrape.select("fabric_port_symbol_errors_total"))
        == 2 * count and all(sample.value == 1 for sample in scrape.select("fabric_port_up")),
        f"{count} cables with their counters", timeout=15)


@pytest.mark.parametrize("args, most", [([], 4), (["--smp-window", 1], 1), (["--smp-window", 8], 8)])
def test_smps_in_flight(managed, real_ports, args, most):
    subnet = managed(topology.fat_tree(leaves=4, spines=2, hosts_per_leaf=4))
    ports = real_ports(subnet)
    Scan(subnet, *args).assert_healthy()
    assert (ports.peak_smps(), ports.peak_at_node(kind="performance")) == (most, 1)
    assert ports.violations() == ports.harm() == []


def test_requests_that_hang_count_as_in_flight(managed, real_ports):
    subnet = managed(topology.fat_tree(leaves=2, spines=1, hosts_per_leaf=8))
    ports = real_ports(subnet)
    for number in range(9, 17):
        ports.silence(f"H{number}")
    report = subnet.fabric("nodes", "--json", "--timeout", "200ms", "--retries", 0, check=False).json()
    assert (len(report["nodes"]), ports.count(outcome="silent"), ports.peak_smps()) == (11, 8, 4)


@pytest.mark.parametrize("capacity", [1, 2])
def test_dropped_smps_lose_nothing_and_slow_it_down(simulate, real_ports, capacity):
    subnet = simulate(topology.fat_tree())
    _, theirs = ib_diags.discover(subnet)
    ports = real_ports(subnet)
    ports.limit_smps(capacity)
    assert links(subnet, "--timeout", "200ms") == theirs
    assert 0 < ports.count(outcome="vl15") < ports.count() / 25


def test_a_scan_with_dropped_smps_is_whole(managed, real_ports):
    subnet = managed(topology.fat_tree(leaves=4, spines=2, hosts_per_leaf=4))
    ports = real_ports(subnet)
    ports.limit_smps(1)
    scan = Scan(subnet, "--timeout", "200ms")
    scan.assert_healthy()
    assert len(scan.report["links"]) == 24 and ports.count(outcome="vl15")


@pytest.mark.parametrize("trouble", ["silence", "busy"])
def test_it_slows_down_after_trouble_and_speeds_up_again(simulate, real_ports, trouble):
    subnet = simulate(topology.fat_tree(leaves=20))
    ports = real_ports(subnet)
    # So that most of the subnet is still to do when the timeout comes.
    ports.delay(0.003)
    getattr(ports, trouble)("spine2", attribute=PORT_INFO, first=1)
    assert len(links(subnet, "--timeout", "200ms")) == 20 * 12
    smps = ports.requests(kind="smp")
    first = min(index for index, request in enumerate(smps) if request.outcome != "passed")
    slowed = "".join("-" if request.smps_open <= 2 else "+" for request in smps[first:])
    assert "-" * 100 in slowed and "+" in slowed.partition("-" * 100)[2]


def test_many_dead_agents_are_not_waited_for_one_by_one(managed, real_ports):
    subnet = managed(topology.fat_tree(leaves=8, spines=1, hosts_per_leaf=16))
    ports = real_ports(subnet)
    ports.silence(kind="performance", switches=False)
    report = subnet.fabric("counters", "--json", "--timeout", "200ms", check=False).json()
    assert sum(port["counters"] is None for port in report["ports"]) == 128
    # One at a time, a whole timeout would lie between each request and the next.
    times = [request.time for request in ports.requests(outcome="silent")]
    assert sum(later - earlier > 0.15 for earlier, later in zip(times, times[1:])) < len(times) / 8


def test_a_calm_subnet_costs_only_counters(subnet, real_ports, serve_fabric):
    ports = real_ports(subnet)
    daemon = serve_fabric(subnet)
    ports.forget()
    assert surveys(daemon.wait_for_sweeps(5)) == 1
    assert smps_beyond_the_routine(ports) == ports.requests(kind="sa") == ports.requests(kind="vendor") == []


def test_a_masters_own_polling_is_no_change(managed, real_ports, serve_fabric):
    subnet = managed(topology.fat_tree(), "--sweep", 1)
    ports = real_ports(subnet)
    daemon = serve_fabric(subnet)

    def activity():
        return int(re.search(r"activity count (\d+)", subnet.tool("sminfo").text)[1])

    ports.forget()
    before = activity()
    wait_until(lambda: activity() > before, "the master to poll its switches")
    assert surveys(daemon.wait_for_sweeps(5)) == 1
    assert smps_beyond_the_routine(ports) == ports.requests(kind="sa") == []


def test_a_host_that_drops_while_the_master_is_mute_costs_no_survey(manager, real_ports, serve_fabric):
    ports = real_ports(manager.subnet)
    daemon = serve_fabric(manager.subnet, "--timeout", "200ms", config={"fabric": {"manager_patience": "5m"}})
    ports.forget()
    with ports.hold_master(3600):
        change(manager, 'Unlink "S2"[2]')
        wait_until(lambda: ports.count(attribute=SM_INFO, outcome="late") >= 3, "questions to the master")
    wait_for_cables(daemon, 5)
    assert surveys(daemon.wait_for_sweeps(5)) == 1
    assert "RdmaFabricSubnetManager" not in daemon.ask("events").text


def test_a_host_that_drops_and_returns_costs_little(simulate, real_ports, serve_fabric):
    manager = simulate(topology.fat_tree()).start_manager()
    ports = real_ports(manager.subnet)
    daemon = serve_fabric(manager.subnet)
    assert ports.count(kind="smp") > 500
    for command, count in ('Unlink "leaf5"[3]', TREE_CABLES - 1), ('ReLink "leaf5"[3]', TREE_CABLES):
        ports.forget()
        change(manager, command)
        wait_for_cables(daemon, count)
        scrape = daemon.wait_for_sweeps(12)
        assert (surveys(scrape), ports.count(kind="smp", attribute=FORWARDING_TABLE)) == (1, 0), command
        assert len(smps_beyond_the_routine(ports)) < 100, command
        assert scrape.select("fabric_finding") == []
    assert ports.violations() == ports.harm() == []


def test_a_host_that_flaps_between_sweeps_is_all_that_is_read(subnet, real_ports, serve_fabric):
    ports = real_ports(subnet)
    daemon = serve_fabric(subnet)
    ports.forget()
    for drops in range(1, 5):
        subnet.set_counters("S2", 2, LinkDownedCounter=drops)
        daemon.wait_for_value("fabric_port_link_downed_total", drops, **daemon.labels("S2", 2))
    assert surveys(daemon.wait_for_sweeps()) == 1
    assert {request.node for request in smps_beyond_the_routine(ports)} == {"S2", "H4"}
    assert ports.count(kind="smp", attribute=FORWARDING_TABLE) == 0


def test_a_new_host_is_seen_without_a_survey(simulate, real_ports, serve_fabric):
    subnet = simulate(topology.fat_tree(leaves=4, spines=2, hosts_per_leaf=4))
    ports = real_ports(subnet)
    subnet.console('Unlink "leaf4"[4]')
    manager = subnet.start_manager()
    daemon = serve_fabric(subnet)
    ports.forget()
    change(manager, 'ReLink "leaf4"[4]')
    assert "H16" in wait_for_cables(daemon, 24).label_values("fabric_node_info", "name")
    scrape = daemon.wait_for_sweeps(12)
    assert (surveys(scrape), scrape.select("fabric_finding")) == (1, [])
    assert ports.count(kind="smp", attribute=FORWARDING_TABLE) == 0


def test_a_new_cable_is_seen_before_the_survey_that_reads_its_routes(simulate, real_ports, serve_fabric):
    layout = topology.small()
    layout.connect(End("S1", 5), End("S2", 5))
    subnet = simulate(layout)
    ports = real_ports(subnet)
    subnet.console('Unlink "S1"[5]')
    manager = subnet.start_manager()
    daemon = serve_fabric(subnet)
    ports.forget()
    change(manager, 'ReLink "S1"[5]')
    wait_for_cables(daemon, 7)
    daemon.wait_until(lambda scrape: surveys(scrape) > 1, "a survey")
    assert not json.loads(daemon.get("/api/v1/fabric").body)["partial"]
    assert {request.node for request in ports.requests(kind="smp", attribute=FORWARDING_TABLE)} == {"S1", "S2"}
    assert next(request.port for request in ports.requests(node="S1", attribute=PORT_INFO) if request.port) == 5


def test_surveys_that_events_cause_are_spaced_and_the_last_event_gets_one(subnet, real_ports, serve_fabric):
    ports = real_ports(subnet)
    daemon = serve_fabric(subnet)
    port = daemon.labels("S1", 3)

    def readings():
        return [request.time for request in ports.requests(kind="smp", attribute=FORWARDING_TABLE, node="S1")]

    ports.forget()
    for drops in range(1, 16):
        last_drop = time.monotonic()
        subnet.set_counters("S1", 3, LinkDownedCounter=drops)
        daemon.wait_for_value("fabric_port_link_downed_total", drops, **port)
    times = wait_until(lambda: (found := readings()) and found[-1] > last_drop and found, "the last survey")
    # At most one in ten sweep intervals. A slow machine only stretches the span.
    assert len(times) <= 2 + times[-1] - times[0]


def test_the_discovery_interval_holds_on_a_calm_subnet_and_on_a_restless_one(subnet, real_ports, serve_fabric):
    ports = real_ports(subnet)
    daemon = serve_fabric(subnet, config={"fabric": {"discovery_interval": "300ms"}})
    ports.mode("H4", 1, "EDR")
    ports.mode("S2", 2, "EDR")
    daemon.wait_for_value("fabric_port_rate_bytes_per_second", 100e9 / 8, **daemon.labels("H4", 1))

    target = surveys(daemon.scrape()) + 3
    drops = itertools.cycle(range(1, 200))

    def flap(scrape):
        subnet.set_counters("S2", 1, LinkDownedCounter=next(drops))
        return surveys(scrape) >= target

    daemon.wait_until(flap, "surveys while a host flaps", timeout=15)


def tables(layout, routes):
    return "".join(
        f"Unicast lids [0x0-0xe] of switch Lid {layout[name].lid} guid {layout[name].guid:#018x} ({name}):\n"
        + "".join(f"{lid:#06x} {port:03}\n" for lid, port in table.items()) for name, table in routes.items())


def test_new_routes_without_a_change_of_cables_are_noticed(simulate, real_ports, serve_fabric):
    layout = topology.small()
    routes = {"S1": {1: 0, 2: 3, 11: 1, 12: 2, 13: 3, 14: 4}, "S2": {1: 3, 2: 0, 11: 3, 12: 4, 13: 1, 14: 2}}
    subnet = simulate(layout)
    file = subnet.file(tables(layout, routes))
    manager = subnet.start_manager("-R", "file", "--lfts_file", file)
    real_ports(subnet)
    daemon = serve_fabric(subnet)
    # The way to H2, which the daemon's own requests do not take.
    routes["S2"][12] = 7
    file.write_text(tables(layout, routes))
    with manager.reconfiguring():
        manager.process.signal(signal.SIGHUP)
    assert daemon.wait_for_alert("RdmaFabricRouting")["check"] == "forwarding_hole"


def test_new_partitions_are_noticed(simulate, real_ports, serve_fabric):
    layout = topology.small()
    subnet = simulate(layout)
    default = "Default=0x7fff: ALL=full;\n"
    file = subnet.file(default)
    manager = subnet.start_manager("-P", file)
    real_ports(subnet)
    daemon = serve_fabric(subnet)
    file.write_text(f"{default}A=0x5: {layout['H2'].guid + 1:#x}=limited, {layout['H3'].guid + 1:#x}=limited;\n")
    with manager.reconfiguring():
        manager.process.signal(signal.SIGHUP)
    daemon.wait_until(lambda scrape: scrape.select("fabric_finding", check="pkey_mismatch"), "the finding", timeout=10)
