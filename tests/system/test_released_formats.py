"""What a release stored opens whole in every later one. The files in tests/released are never rewritten."""

import contextlib
import sqlite3

import pytest

from lab.pci_tree import STORAGE, TRAFFIC
from lab.released import RELEASED, restore
from lab.verdicts import answer, assert_alerts, prompt, roles


def test_a_store_of_version_1(host, sysfs, start_daemon):
    """Its daemon saw 2 receive errors, saved the baseline `recabled`, saw 5 more, and then saw mlx5_1 go down."""
    state = restore(host, "store-1.sql")
    sysfs.add_device("mlx5_0", counters={"symbol_error": 100, "port_rcv_errors": 8})
    sysfs.add_device("mlx5_1", up=False)
    daemon = start_daemon(host, "--sysfs-root", sysfs.root, state_dir=state)

    daemon.wait_for_value("baseline_delta", 6, device="mlx5_0", counter="port_receive_errors")
    alerts = daemon.ask("check", "--json", check=False).json()["alerts"]
    assert [(alert["rule"], alert["device"], alert["since"]) for alert in alerts] == [
        ("RdmaPortDown", "mlx5_1", "2026-12-25T19:33:21Z")]
    baselines = daemon.ask("baseline", "list", "--json").json()["baselines"]
    assert {"initial", "recabled"} <= {baseline["name"] for baseline in baselines}
    assert "firing: RdmaPortDown" in daemon.ask("events", "mlx5_1").text
    (series,) = daemon.ask("history", "mlx5_0/1", "port_receive_errors", "--json").json()["series"]
    assert sum(point["growth"] for point in series["points"]) == 7
    daemon.ask("baseline", "save", "upgraded")


def add_mixed_cards(tree):
    """Two XDR cards with their planes, two more InfiniBand cards, a RoCE port in use and one that carries TCP."""
    devices = {f"mlx5_{number}": card for number, card in enumerate(tree.rails(2, gbps=800, hca_type="MT4131"))}
    devices |= {f"smi{number}": tree.planes(f"smi{number}", devices[f"mlx5_{number}"]) for number in range(2)}
    devices |= {name: tree.infiniband(name) for name in ("retired", "long_retired")}
    devices["roce"] = tree.roce("roce")
    devices["tcp"] = tree.roce("tcp", gbps=25, used=False, **STORAGE)
    # Few counters keep the samples short.
    for name, device in devices.items():
        for number in range(1, 5 if name.startswith("smi") else 2):
            device.port(number).replace_folder("hw_counters", {})
            device.port(number).replace_folder("counters", {"port_rcv_errors": 0})
            device.port(number).update(dict.fromkeys(TRAFFIC, 0) if name == "tcp" else TRAFFIC)
    devices["long_retired"].port().set_up(False)
    return devices


@pytest.fixture
def mixed_cards(tree):
    devices = add_mixed_cards(tree)
    devices["retired"].port().set_up(False)
    return devices


@pytest.fixture(params=["store-1-mixed.sql", "store-2.sql", "store-3.sql"])
def upgrade(request, host, mixed_cards, serve):
    """Starts a daemon on such a store. The one that wrote it found `long_retired` down, saved the baseline
    `recabled`, saw 4 receive errors on mlx5_0 and saw `retired` go down. Both down ports were then acknowledged."""
    return lambda **config: serve(prompt(**config), state_dir=restore(host, request.param))


def test_an_upgrade_raises_nothing_and_keeps_the_past_of_xdr_cards(upgrade):
    daemon = upgrade()
    assert_alerts(daemon)
    assert answer(daemon, "check")["status"] == "ok"
    daemon.stop()
    assert_alerts(daemon.start())
    growth = daemon.ask("baseline", "diff", "recabled", "--json").json()["growth"]
    assert [(row["device"], row["counter"], row["growth"]) for row in growth] == [("mlx5_0", "port_receive_errors", 4)]
    (series,) = daemon.ask("history", "mlx5_0/1", "port_receive_errors", "--json").json()["series"]
    assert sum(point["growth"] for point in series["points"]) == 4


def test_an_upgrade_in_a_reboot_pages_for_the_ports_that_carried_rdma(mixed_cards, sysfs, upgrade):
    for name in ("mlx5_0", "roce", "tcp"):
        mixed_cards[name].port().set_up(False)
        mixed_cards[name].port().update({"lid": "0x0", **dict.fromkeys(TRAFFIC, 0)})
    for name in ("mlx5_1", "smi1"):
        sysfs.remove_device(name)
    daemon = upgrade()
    assert_alerts(daemon, ("RdmaPortDown", "mlx5_0", "critical"), ("RdmaPortDown", "roce", "critical"),
                  ("RdmaPortDown", "tcp", "warning"), ("RdmaDeviceMissing", "mlx5_1", "critical"))
    assert roles(daemon.scrape())["tcp/1"] == "no_rdma"


def test_an_upgrade_with_an_xdr_card_that_has_a_new_name(mixed_cards, sysfs, upgrade):
    sysfs.rename_device("mlx5_1", "ibp19s0")
    sysfs.rename_device("smi1", "smi5")
    assert_alerts(upgrade())


@pytest.mark.parametrize("sample, version", [("store-1-mixed.sql", 1), ("store-2.sql", 2)])
def test_a_migration_keeps_the_old_store_for_a_rollback(host, mixed_cards, serve, sample, version):
    state = restore(host, sample)
    old = (state / "rdmawatch.db").read_bytes()
    daemon = serve(state_dir=state)
    daemon.ask("baseline", "save", "upgraded")
    daemon.stop()
    daemon.start().stop()
    assert {copy.name: copy.read_bytes() for copy in state.glob("*.format-*")} == {
        f"rdmawatch.db.format-{version}": old}


def test_without_that_copy_nothing_is_migrated_until_it_can_be_made(host, mixed_cards, serve):
    state = restore(host, "store-1-mixed.sql")
    old = (state / "rdmawatch.db").read_bytes()
    obstacle = state / "rdmawatch.db.format-1"
    obstacle.mkdir()
    daemon = serve(prompt(), state_dir=state)
    daemon.wait_until(lambda scrape: scrape.alerts("RdmaStoreFailing"), "the store's alert")
    assert "rollback" in daemon.ask("check", "--json", check=False).text
    daemon.stop()
    assert (state / "rdmawatch.db").read_bytes() == old and not list(state.glob("*.new"))
    obstacle.rmdir()
    assert "recabled" in daemon.start().ask("baseline", "list").text and obstacle.read_bytes() == old


def test_maintenance_in_a_store_of_version_3(host, mixed_cards, serve):
    """Its daemon was also told of 30 days of work on long_retired/1."""
    state = restore(host, "store-3.sql")
    with contextlib.closing(sqlite3.connect(state / "rdmawatch.db")) as database:
        database.executescript("UPDATE documents SET text = json_replace(text, '$.work[0].end', unixepoch() + 3600)")
    (work,) = answer(serve(state_dir=state), "maintenance")["maintenance"]
    assert (work["subject"], work["by"], work["reason"]) == ("long_retired/1", "root", "new optics")


# Version 0.1.0 counted planes as ports.
EXPECTATIONS_MET = [
    {"match": "mlx5_*", "active_ports": 2, "rate": "800Gb/s"},
    {"match": "smi*", "active_ports": 8},
    {"match": {"link_layer": "InfiniBand"}, "active_ports": 10},
    {"match": {"link_layer": "Ethernet"}, "active_ports": 2},
    {"match": "*", "active_ports": 12}]


def test_what_was_expected_and_met_before_an_upgrade_still_is(upgrade):
    daemon = upgrade(expect=EXPECTATIONS_MET)
    assert_alerts(daemon)
    assert answer(daemon, "check")["status"] == "ok"


def test_a_count_that_includes_planes_still_misses_a_card(mixed_cards, sysfs, serve):
    for name in ("mlx5_1", "smi1", "retired", "long_retired"):
        sysfs.remove_device(name)
    assert_alerts(serve(prompt(expect=[{"match": {"link_layer": "InfiniBand"}, "active_ports": 10}])),
                  ("RdmaDeviceMissing", "link_layer=InfiniBand", "critical"))


def test_a_recording_of_version_1(host, start_daemon):
    daemon = start_daemon(host, "--replay", RELEASED / "recording-1.jsonl")
    daemon.wait_for_log("the recording has ended")
    scrape = daemon.scrape()
    assert [scrape.value("port_up", device=name) for name in ("mlx5_0", "mlx5_1")] == [1, 0]
    recorded = {"port_symbol_errors_total": 100, "out_of_sequence_total": 0, "pcie_link_lanes": 16,
                "temperature_celsius": 61.5}
    assert {metric: scrape.value(metric, device="mlx5_0") for metric in recorded} == recorded
    assert daemon.log_lines("error:") == []
