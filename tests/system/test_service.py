"""What systemd hears from the daemon, and the unit that it ships with."""

import json
import re
import shutil
import time

import pytest

from lab import tools
from lab.notify import notifications


@pytest.fixture
def supervised(host, sysfs, serve):
    """A daemon with a 1 s watchdog, and a function that waits for one of its notifications."""
    path = host.scratch() / "notify"
    with notifications(path) as hear:
        port = sysfs.add_device("mlx5_0").port()
        launcher = ["env", f"NOTIFY_SOCKET={path}", "WATCHDOG_USEC=1000000"]
        yield serve({"rules": {"RdmaPortDown": {"for": "0s"}}}, launcher=launcher), port, hear


def test_the_watchdog_is_answered_whatever_the_links_do(supervised):
    daemon, port, hear = supervised
    hear("READY=1")
    assert hear("1 of 1 ports up").startswith("WATCHDOG=1\nSTATUS=ok")
    port.hang("counters/symbol_error")
    port.set_up(False)
    assert hear("RdmaPortDown").startswith("WATCHDOG=1\nSTATUS=critical")
    daemon.stop()
    hear("STOPPING=1")


def test_it_reaches_an_abstract_socket_and_takes_the_watchdog_of_its_own_process(host, serve):
    name = f"@{host.scratch()}"
    with notifications(name) as hear:
        serve(launcher=["sh", "-c", f'NOTIFY_SOCKET={name} WATCHDOG_USEC=20000 WATCHDOG_PID=$$ exec "$@"', "sh"])
        hear("READY=1")
        # At the usual 15 s apart these would take half an hour.
        deadline = time.monotonic() + 30
        for _ in range(120):
            assert hear("WATCHDOG=1") and time.monotonic() < deadline


@pytest.mark.parametrize("socket, watchdog", [("/no/such", "junk"), ("/" + "x" * 200, "9" * 19), ("@", "0")])
def test_it_serves_whatever_systemds_variables_hold(serve, socket, watchdog):
    daemon = serve(launcher=["env", f"NOTIFY_SOCKET={socket}", f"WATCHDOG_USEC={watchdog}"])
    assert daemon.get("/-/healthy").status == 200


@pytest.mark.parametrize("unit", ["rdmawatch", "rdmawatch-fabric"])
def test_a_unit_names_its_folders_for_a_systemd_that_would_not(unit):
    settings = dict(re.findall(r"^(\w+)=(.*)", (tools.ROOT / f"systemd/{unit}.service").read_text(), re.M))
    assert settings["Environment"].split() == [f"STATE_DIRECTORY=/var/lib/{settings['StateDirectory']}",
                                               f"RUNTIME_DIRECTORY=/run/{settings['RuntimeDirectory']}"]


def test_a_refused_reload_fails_the_command_but_leaves_the_daemon_ready(supervised):
    daemon, _, hear = supervised
    hear("READY=1")
    daemon.configure("intervls: {}\n")
    refused = daemon.ask("config", "reload", check=False)
    assert refused.status == 2 and b"config.yaml:1" in refused.stderr
    hear("RELOADING=1")
    hear("READY=1")


def test_json_log_lines_keep_device_text_as_text(host, sysfs, start_daemon):
    sysfs.add_device('a"b\\c').port().write("counters/symbol_error", "junk")
    daemon = start_daemon(host, "--sysfs-root", sysfs.root, "--log-format", "json")
    daemon.wait_for_log("not a number")
    lines = [json.loads(line) for line in daemon.log_lines()]
    assert any(line["level"] == "warning" and line["message"].startswith('a"b\\c: ') for line in lines)


def test_the_journal_gets_priorities_instead_of_times(serve):
    name_own_stderr = 'export JOURNAL_STREAM=$(stat -L -c %d:%i /proc/$$/fd/2); exec "$@"'
    daemon = serve(launcher=["sh", "-c", name_own_stderr, "sh"])
    assert daemon.log_lines("listening on")[0].startswith("<6>rdmawatch")
    daemon.wait_for_log("<4>no RDMA devices")


def test_the_unit_is_hardened(host):
    report = host.run([tools.installed("systemd-analyze"), "security", "--offline=true",
                       tools.ROOT / "systemd/rdmawatch.service"]).text
    assert float(re.search(r"Overall exposure level for \S+: ([\d.]+)", report)[1]) <= 2.0


@pytest.mark.parametrize("drop_in, opened", [
    ("lldp.conf", {"AmbientCapabilities", "CapabilityBoundingSet_CAP_NET_BIND_SERVICE_BROADCAST_RAW)",
                   "RestrictAddressFamilies_AF_PACKET"}),
    ("probe.conf", {"PrivateDevices"}), ("workloads.conf", {"ProtectProc"})])
def test_a_drop_in_opens_what_it_needs_and_takes_nothing_away(host, drop_in, opened):
    unit = shutil.copy(tools.ROOT / "systemd/rdmawatch.service", host.scratch())

    def protections():
        report = host.run([tools.installed("systemd-analyze"), "security", "--offline=true", "--json=short", unit])
        assert drop_in.encode() not in report.stderr, "systemd complains of a line"
        return {row["json_field"] for row in report.json() if row["set"]}

    before = protections()
    host.run(["install", "-D", "-m", "644", "-t", f"{unit}.d", tools.ROOT / "systemd/drop-ins" / drop_in])
    after = protections()
    assert (before - after, after - before) == (opened, set())
