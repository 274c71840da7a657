"""Which port the fabric is seen from, why a port cannot be used, and how requests find their way from it."""

import contextlib
import errno
import json

import pytest

from lab import topology
from lab.fabric import Scan, complaints, guid, mentions
from lab.wait import wait_until

SMALL = topology.small()
HASTY = ["--timeout", "200ms", "--retries", 0]
NODE_RECORD, LINK_RECORD, PATH_RECORD = 0x11, 0x20, 0x35


@pytest.fixture
def ports(subnet, real_ports):
    return real_ports(subnet)


def seen_from(subnet, *args):
    return subnet.fabric("nodes", "--json", *args, check=False).json()["seen_from"]


def refusal(subnet, *args):
    result = subnet.fabric(*args, check=False)
    assert result.status != 0 and "Operation not permitted" not in complaints(result)
    return complaints(result)


def words(text):
    return " ".join(text.split())


def test_every_report_says_where_it_is_from(subnet, ports):
    folder = subnet.host.scratch()
    text = subnet.fabric("scan", "--interval", "10ms", "-o", folder, on="H3").text
    place = json.loads((folder / "scan.json").read_text())["seen_from"]
    assert (place["port"], guid(place["port_guid"]), place["manager_lid"], place["other_subnets"]) == (
        "ibsim0/1", SMALL["H3"].guid + 1, 11, [])
    assert mentions(place["manager"], "H1") and mentions(place["summary"], "ibsim0/1", "H1")
    for output in text, (folder / "report.html").read_text(), (folder / "scan.log").read_text():
        assert place["summary"] in words(output)
    for command in (["nodes"], ["links"], ["counters"], ["routes"], ["path", "H1", "H4"], ["sa", "nodes"],
                    ["sa", "groups"], ["diff", folder], ["cables"]):
        theirs = subnet.fabric(*command, "--json", on="H3", check=False).json()["seen_from"]
        assert (theirs["port"], theirs["manager_lid"]) == ("ibsim0/1", 11), command


def test_a_port_without_a_manager_says_so(simulate, real_ports):
    subnet = simulate()
    real_ports(subnet)
    place = seen_from(subnet)
    assert (place["manager"], place["manager_lid"]) == (None, None) and "no subnet manager" in place["summary"]


def test_the_daemon_says_it_once_and_again_for_a_new_master(subnet, manager, standby, ports, serve_fabric):
    ports.add_adapter("mlx5_9")
    daemon = serve_fabric(subnet, on="H2")
    scrape = daemon.wait_for_sweeps()
    (info,) = scrape.select("fabric_seen_from_info", own_port="ibsim0/1")
    (line,) = daemon.log_lines("Seen from")
    summary = json.loads(daemon.get("/api/v1/fabric").body)["seen_from"]["summary"]
    assert mentions(info.labels["manager"], "H1") and mentions(summary, "ibsim0/1", "H1", "mlx5_9/1")
    assert summary in line and summary in daemon.get("/").body.decode()
    manager.hand_over(standby)
    daemon.wait_for_log("Seen from .* H3")
    daemon.wait_until(lambda scrape: mentions(str(scrape.label_values("fabric_seen_from_info", "manager")), "H3"),
                      "the new master in the metric")


def test_other_subnets_are_named_and_left_alone(subnet, ports):
    ports.add_adapter("mlx5_8", active=False)
    ports.add_adapter("mlx5_9", manager_lid=30)
    ports.virtual_function("mlx5_10")
    (other,) = Scan(subnet).report["seen_from"]["other_subnets"]
    assert (other["port"], other["manager_lid"], other["nvswitch_bridge"]) == ("mlx5_9/1", 30, False)
    for command in "nodes", "links", "counters", "routes":
        assert mentions(subnet.fabric(command).text, "ibsim0/1", "mlx5_9/1", "--port"), command
    assert {request.device for request in ports.requests()} == {"ibsim0"}

    place = seen_from(subnet, "--port", "mlx5_9", *HASTY)
    assert (place["port"], place["manager_lid"], [other["port"] for other in place["other_subnets"]]) == (
        "mlx5_9/1", 30, ["ibsim0/1"])


def test_a_port_that_is_down_and_a_virtual_function_are_passed_over(subnet, ports):
    ports.add_adapter("hca0", active=False)
    ports.virtual_function("hca1")
    assert seen_from(subnet)["port"] == "ibsim0/1"


@pytest.mark.parametrize("known_by", ["board_id", "functions"])
def test_an_nvswitch_bridge_is_used_only_when_named(subnet, ports, known_by):
    bridges = ports.add_nvswitch_bridge(known_by)
    place = seen_from(subnet)
    assert place["port"] == "ibsim0/1" and "NVSwitch" in place["summary"]
    assert [other["nvswitch_bridge"] for other in place["other_subnets"]] == [True] * len(bridges)
    # Not even when it is the only port that works.
    ports.virtual_function()
    assert "virtual function" in refusal(subnet, "nodes")
    assert {request.device for request in ports.requests()} == {"ibsim0"}
    place = seen_from(subnet, "--port", bridges[0], *HASTY)
    assert (place["port"], place["nvswitch_bridge"]) == (f"{bridges[0]}/1", True)


@pytest.mark.parametrize("cause, told", [(errno.EACCES, "no access to /dev/infiniband"), (errno.ENOENT, "ib_umad"),
                                         (None, "virtual function")], ids=["EACCES", "ENOENT", "VF"])
def test_errors_name_their_cause(subnet, ports, cause, told):
    if cause:
        ports.deny(error=cause)
    else:
        ports.virtual_function()
    for command in ["scan"], ["nodes"], ["sa", "nodes"]:
        assert mentions(refusal(subnet, *command), "ibsim0/1", told), command


def test_a_port_that_does_not_exist_is_answered_with_those_that_do(subnet, ports):
    ports.add_adapter("mlx5_9")
    assert mentions(refusal(subnet, "nodes", "--port", "mlx5_1"), "mlx5_1", "ibsim0/1", "mlx5_9/1")


def test_the_daemon_names_the_cause_and_starts_when_access_is_given(subnet, ports, serve_fabric):
    ports.deny()
    daemon = serve_fabric(subnet, ready=False)
    daemon.wait_for_log("no access to /dev/infiniband")
    ports.deny(error=0)
    daemon.wait_for_value("fabric_up", 1)


@pytest.mark.parametrize("args", [[], ["--port", "ibsim0/1"], ["--port", "smi0"]], ids=["default", "data", "smi"])
def test_a_multi_plane_adapter(subnet, ports, args):
    ports.multi_plane()
    scan = Scan(subnet, *args)
    scan.assert_healthy()
    assert (scan.report["seen_from"]["port"], scan.report["seen_from"]["other_subnets"]) == ("ibsim0/1", [])
    assert {(request.device, request.kind) for request in ports.requests()} == {
        ("smi0", "smp"), ("ibsim0", "sa"), ("ibsim0", "performance"), ("ibsim0", "vendor")}


def test_the_daemon_on_a_multi_plane_adapter(subnet, ports, serve_fabric):
    ports.multi_plane()
    scrape = serve_fabric(subnet).wait_for_sweeps()
    assert (len(scrape.select("fabric_port_symbol_errors_total")), scrape.alerts()) == (12, [])


@pytest.mark.parametrize("where", [{}, {"lid": 99, "sl": 3}, {"p_key": 0x8005}], ids=["QP", "LID and SL", "P_Key"])
def test_a_redirect_is_followed_and_remembered(subnet, ports, where):
    for name in "H1", "S2":
        ports.p_keys(name, [0xffff, 0x8005])
    subnet.set_counters("S2", 2, SymbolErrorCounter=5)
    ports.redirect("S2", **where)
    (port,) = subnet.fabric("counters", "--nonzero", "--json").json()["ports"]
    assert (port["name"], port["port"], port["counters"]) == ("S2", 2, {"port_symbol_errors": 5})
    assert (ports.count(outcome="redirected"), ports.violations()) == (1, [])


def test_the_daemon_follows_an_agent_that_moves_and_moves_back(subnet, ports, serve_fabric):
    daemon = serve_fabric(subnet, "--timeout", "200ms")
    for value, move in enumerate([lambda: ports.redirect("S2"), lambda: ports.redirect("S2", qp=0x99),
                                  lambda: ports.end_redirect("S2")], start=1):
        move()
        subnet.set_counters("S2", 1, PortXmitWait=value)
        daemon.wait_for_value("fabric_port_transmit_wait_ticks_total", value, **daemon.labels("S2", 1))
    assert "firing" not in daemon.ask("events").text


@pytest.mark.parametrize("layout, far", [(SMALL, "S2"), (topology.fat_tree(leaves=4), "leaf4")],
                         ids=["few paths", "a table of paths"])
def test_requests_take_the_service_level_of_the_path(managed, real_ports, layout, far):
    subnet = managed(layout)
    ports = real_ports(subnet)
    ports.service_level(None, 2)
    ports.service_level(far, 5)
    Scan(subnet).assert_healthy()
    for command in ["counters"], ["counters", far], ["nodes"], ["path", "H2", "H4"]:
        subnet.fabric(*command)
    assert ports.violations() == []
    assert {request.sl for request in ports.requests(node=far, kind="performance")} == {5}


def test_a_node_is_not_called_silent_for_want_of_its_service_level(subnet, ports):
    ports.service_level("S2", 5)
    ports.busy(kind="sa", attribute=PATH_RECORD)
    scan = Scan(subnet, *HASTY)
    assert (scan.findings, scan.report["partial"]) == ([], True)


@pytest.mark.parametrize("why", ["the SA was busy", "it has changed"])
def test_the_daemon_learns_a_service_level_later(subnet, ports, serve_fabric, why):
    with contextlib.ExitStack() as faults:
        if why == "the SA was busy":
            ports.service_level("S2", 5)
            faults.enter_context(ports.busy(kind="sa", attribute=PATH_RECORD))
        daemon = serve_fabric(subnet, *HASTY)
    ports.service_level("S2", 5)
    wait_until(lambda: ports.count(node="S2", kind="performance", sl=5), "the new level", timeout=10)
    daemon.wait_for_value("fabric_unread_ports", 0)
    daemon.wait_for_no_alert()


def test_whole_tables_cost_one_request_each(managed, real_ports):
    layout = topology.fat_tree()
    subnet = managed(layout)
    ports = real_ports(subnet)
    nodes = subnet.fabric("sa", "nodes", "--json").json()["records"]
    assert {(node["name"], node["lid"]) for node in nodes} == {(node.name, node.lid) for node in layout.nodes.values()}
    links = subnet.fabric("sa", "links", "--json").json()["records"]
    assert sorted(tuple(link.values()) for link in links) == sorted(
        (node.lid, port, layout[far.node].lid, far.port)
        for node in layout.nodes.values() for port, far in node.peers.items())
    assert [request.attribute for request in ports.requests(kind="sa")] == [NODE_RECORD, LINK_RECORD]
    ports.forget()
    Scan(subnet).assert_healthy()
    assert [request.attribute for request in ports.requests(kind="sa")] == [NODE_RECORD, PATH_RECORD]
