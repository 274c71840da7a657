"""What a release stored opens whole in every later one. The files in tests/released are never rewritten."""

import contextlib
import sqlite3

from lab import tools

RELEASED = tools.ROOT / "tests/released"


def test_a_store_of_version_1(host, sysfs, start_daemon):
    """Its daemon saw 2 receive errors, saved the baseline `recabled`, saw 5 more, and then saw mlx5_1 go down."""
    state = host.scratch()
    with contextlib.closing(sqlite3.connect(state / "rdmawatch.db")) as database:
        database.executescript((RELEASED / "store-1.sql").read_text())
        # As if it had been written just now, since the past is kept only so long.
        (age,) = database.execute("SELECT unixepoch() * 1000 - max(at) FROM events").fetchone()
        age -= age % 300_000
        for table, column in [("events", "at"), ("history", "start"), ("totals", "seen")]:
            database.executescript(f"UPDATE {table} SET {column} = {column} + {age}")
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


def test_a_recording_of_version_1(host, start_daemon):
    daemon = start_daemon(host, "--replay", RELEASED / "recording-1.jsonl")
    daemon.wait_for_log("the recording has ended")
    scrape = daemon.scrape()
    assert [scrape.value("port_up", device=name) for name in ("mlx5_0", "mlx5_1")] == [1, 0]
    recorded = {"port_symbol_errors_total": 100, "out_of_sequence_total": 0, "pcie_link_lanes": 16,
                "temperature_celsius": 61.5}
    assert {metric: scrape.value(metric, device="mlx5_0") for metric in recorded} == recorded
    assert daemon.log_lines("error:") == []
