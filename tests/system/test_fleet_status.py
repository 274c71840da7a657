"""`fleet status`, on what real daemons said of their faults, in a real Prometheus."""

import contextlib

import pytest

from lab.remote_write import Receiver
from lab.recorded_cluster import RecordedCluster
from lab.host import Host
from lab.prometheus import PROMETHEUS
from lab.victoria_metrics import VICTORIA_1_79

EXIT_STATUS = {"ok": 0, "warning": 1, "critical": 2, "unknown": 3}
HOUR = 3600


@pytest.fixture(scope="module")
def server():
    with contextlib.closing(Host()) as host:
        yield Receiver(host)


@pytest.fixture
def cluster(server):
    with RecordedCluster(server) as cluster:
        yield cluster


@pytest.fixture(params=[PROMETHEUS, VICTORIA_1_79], ids=lambda release: release.split("/")[0])
def release(request):
    """tests/release/ has others."""
    return request.param


def build(cluster, nodes, fabric_daemons=0):
    cluster.build(nodes, fabric_daemons)
    cluster.record(240, 180)


def wait_for_alerts(rule, *daemons, count=1):
    for daemon in daemons:
        daemon.wait_until(lambda scrape: len(scrape.alerts(rule)) >= count, rule)


def of(nodes):
    return [node.daemon for node in nodes]


def status(cluster, expected):
    cluster.record(120, 60, 1)
    result = cluster.fleet("status", "--json", check=False)
    assert result.stdout, result.stderr
    print(cluster.fleet("status", check=False).text)
    assert (result.json()["status"], result.status) == (expected, EXIT_STATUS[expected])
    return result.json()


def causes(report, *fields):
    return [tuple(cause[field] for field in fields) for cause in report["causes"]]


def test_a_healthy_cluster_is_ok(cluster):
    build(cluster, 2, fabric_daemons=1)
    assert status(cluster, "ok")["causes"] == []
    assert cluster.fleet("status").text == "ok: no alert. Answering: 2 nodes, 1 fabric daemon.\n"


def test_a_dead_leaf_is_one_cause_and_another_cable_a_second(host, release):
    with RecordedCluster(Receiver(host, release=release)) as cluster:
        build(cluster, 3, fabric_daemons=2)
        cluster.set_leaf(0, up=False)
        cluster.set_links(1, cluster.nodes[1:2], up=False)
        wait_for_alerts("RdmaFabricSwitchDown", *cluster.fabrics)
        wait_for_alerts("RdmaPortDown", *of(cluster.nodes))
        wait_for_alerts("RdmaPortDown", cluster.nodes[1].daemon, count=2)
        assert causes(status(cluster, "critical"), "cause", "switch", "switch_port", "nodes") == [
            ("switch_down", "leaf0", None, ["gpu-n0", "gpu-n1", "gpu-n2"]), ("link_down", "leaf1", "2", ["gpu-n1"])]


def test_without_a_fabric_daemon_a_dead_leaf_is_its_rail(cluster):
    build(cluster, 3)
    cluster.set_leaf(0, up=False)
    wait_for_alerts("RdmaPortDown", *of(cluster.nodes))
    assert causes(status(cluster, "critical"), "cause", "device", "nodes") == [
        ("switch_down", "mlx5_0", ["gpu-n0", "gpu-n1", "gpu-n2"])]


def test_ports_of_a_rail_that_died_on_different_days_are_no_dead_leaf(cluster):
    cluster.build(3)
    for days, node in zip((3, 2, 1), cluster.nodes):
        cluster.set_links(0, [node], up=False)
        wait_for_alerts("RdmaPortDown", node.daemon)
        cluster.record(*range(24 * HOUR * days, 24 * HOUR * (days - 1) + 120, -240))
    assert causes(status(cluster, "critical"), "cause", "node") == [("link_down", f"gpu-n{n}") for n in range(3)]


def test_a_lost_subnet_manager_is_one_cause(cluster):
    build(cluster, 2, fabric_daemons=1)
    cluster.manager.kill()
    for node in cluster.nodes:
        node.ports[0].write("state", "2: INIT")
    wait_for_alerts("RdmaNoSubnetManager", *of(cluster.nodes))
    wait_for_alerts("RdmaFabricSubnetManager", *cluster.fabrics)
    report = status(cluster, "critical")
    assert causes(report, "message", "nodes") == [("No subnet manager activates the ports.", ["gpu-n0", "gpu-n1"])]


def test_a_cable_that_both_daemons_see_is_one_cause(cluster):
    build(cluster, 1, fabric_daemons=1)
    cluster.nodes[0].ports[0].write("counters/symbol_error", 5000)
    for end in ("leaf0", 1), ("n0r0", 1):
        cluster.subnet.set_counters(*end, SymbolErrorCounter=5000)
    wait_for_alerts("RdmaSymbolErrors", cluster.nodes[0].daemon, *cluster.fabrics)
    report = status(cluster, "critical")
    assert causes(report, "message") == [("gpu-n0 mlx5_0/1 <-> leaf0/1 has RdmaSymbolErrors.",)]
    assert report["causes"][0]["also"] and report["causes"][0]["next_step"]


def test_a_node_that_lost_all_its_ports_is_one_cause(cluster):
    build(cluster, 2, fabric_daemons=1)
    cluster.set_node_links(cluster.nodes[0], up=False)
    wait_for_alerts("RdmaPortDown", cluster.nodes[0].daemon, count=2)
    assert causes(status(cluster, "critical"), "message") == [("gpu-n0 has lost all its ports.",)]


def test_work_that_the_fabric_daemon_knows_excuses_the_nodes_alerts(cluster):
    build(cluster, 2, fabric_daemons=1)
    cluster.fabrics[0].ask("maintenance", "start", "leaf0", "--for", "1h", "--reason", "new firmware")
    cluster.set_leaf(0, up=False)
    wait_for_alerts("RdmaPortDown", *of(cluster.nodes))
    assert status(cluster, "ok")["in_maintenance"] == ["leaf0"]


def test_a_repair_that_the_node_verified_ends_the_fabrics_alert_and_a_returning_leaf_does_not_renew_it(cluster):
    build(cluster, 1, fabric_daemons=1)
    (node,), (fabric,) = cluster.nodes, cluster.fabrics
    cluster.subnet.set_counters("leaf0", 1, SymbolErrorCounter=5000)
    wait_for_alerts("RdmaSymbolErrors", fabric)
    node.daemon.ask("verify", "mlx5_0/1", "--for", "1s", "--clear")
    cluster.subnet.console('Unlink "leaf0"[2]')
    wait_for_alerts("RdmaFabricSwitchDown", fabric)
    cluster.subnet.console('ReLink "leaf0"[2]')
    fabric.wait_for_no_alert("RdmaFabricSwitchDown")
    assert fabric.wait_for_sweeps().alerts("RdmaSymbolErrors")
    status(cluster, "ok")


def test_a_silent_node_makes_it_unknown_unless_work_was_announced(cluster):
    cluster.build(3)
    cluster.nodes[1].daemon.ask("maintenance", "start", "--for", "1h", "--reason", "new cables")
    cluster.record(240, 180)
    for node in cluster.nodes[1:]:
        node.switch_off()
    report = status(cluster, "unknown")
    assert (report["nodes"], report["in_maintenance"], report["not_answering"]) == (1, ["gpu-n1"], ["gpu-n2"])


def test_a_silent_fabric_daemon_makes_it_unknown(cluster):
    build(cluster, 1, fabric_daemons=1)
    cluster.fabrics[0].stop()
    cluster.fabrics[0].process = None
    assert status(cluster, "unknown")["not_answering"] == ["gpu-admin0"]


def test_a_node_label_that_no_node_has_is_refused(cluster):
    build(cluster, 1)
    for command in "status", "cables":
        result = cluster.fleet(command, "--node-label", "hostname", check=False)
        assert result.status != 0 and b"no node's series have the label 'hostname'" in result.stderr
