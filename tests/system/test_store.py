"""A store that is corrupt, newer or taken costs history at most. Full and read-only disks are in vm/test_store.py."""

import contextlib
import sqlite3

import pytest

RULES = {"rules": {"RdmaPortDown": {"for": "0s"}}}


@pytest.fixture
def port(sysfs):
    return sysfs.add_device("mlx5_0").port()


@pytest.fixture
def stopped(port, serve):
    daemon = serve(RULES)
    daemon.stop()
    return daemon


def files(daemon):
    return {file.name: file.read_bytes() for file in daemon.state_dir.iterdir()}


@pytest.mark.parametrize("kept", [0, 4096], ids=["all of it", "all but the first page"])
def test_a_corrupt_store_is_set_aside_every_time_and_a_new_one_works(stopped, kept):
    database, ruins = stopped.state_dir / "rdmawatch.db", []
    for filler in [b"\xa5", b"\x5a"]:
        sound = database.read_bytes()
        ruins.append(sound[:kept].ljust(len(sound), filler))
        database.write_bytes(ruins[-1])
        daemon = stopped.start()
        daemon.ask("baseline", "save", "fresh")
        assert "set aside" in daemon.ask("events").text
        assert daemon.wait_for_polls("counters", "mlx5_0").alerts() == []
        daemon.stop()
    assert all(ruin in files(stopped).values() for ruin in ruins)


def test_a_newer_store_is_left_untouched_while_monitoring_goes_on(port, stopped):
    with contextlib.closing(sqlite3.connect(stopped.state_dir / "rdmawatch.db")) as database:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        database.execute(f"PRAGMA user_version = {version + 1}")
    before = files(stopped)
    daemon = stopped.start()
    daemon.wait_until(lambda s: s.alerts("RdmaStoreFailing"), "the store's alert")
    port.set_up(False)
    daemon.wait_until(lambda s: s.alerts("RdmaPortDown"), "the port's alert")
    refused = daemon.ask("baseline", "save", "lost", check=False)
    assert refused.status == 1 and b"newer" in refused.stderr
    daemon.stop()
    assert files(stopped) == before


@pytest.mark.parametrize("shared", ["--state-dir", "--socket"])
def test_a_second_daemon_is_refused_and_the_first_goes_on(host, sysfs, port, serve, shared):
    daemon, folder = serve(), host.scratch()
    taken = daemon.state_dir if shared == "--state-dir" else daemon.socket
    paths = {"--state-dir": folder / "state", "--socket": folder / "socket", shared: taken}
    second = host.cli("serve", "--config", daemon.config_path, "--sysfs-root", sysfs.root, "--listen", "127.0.0.1:0",
                      *(part for pair in paths.items() for part in pair), check=False)
    assert second.status == 1 and str(taken).encode() in second.stderr
    daemon.ask("baseline", "save", "still-here")


def test_a_killed_daemon_leaves_what_it_confirmed_and_no_lock(port, serve):
    daemon = serve()
    daemon.ask("baseline", "save", "confirmed")
    daemon.process.kill()
    assert "confirmed" in daemon.start().ask("baseline", "list").text
