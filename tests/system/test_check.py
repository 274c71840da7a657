"""`check`, under each caller's contract."""

import json
import signal

import pytest

PROMPT = {"rules": {"RdmaPortDown": {"for": "0s"}}}
CALLERS = ["nagios", "npd", "slurm"]


def statuses(run, *args):
    results = [run("check", "--caller", caller, *args, check=False) for caller in CALLERS]
    assert [len(result.text.splitlines()) for result in results] == [1, 1, 1]
    assert len(results[1].stdout.rstrip()) <= 80
    return [result.status for result in results]


@pytest.fixture
def alone(host, sysfs):
    """Runs a command where no daemon answers."""
    folder = host.scratch()

    def run(*args, config=None, **options):
        host.write(folder / "config.yaml", json.dumps({"boot_grace": "0s", **(config or {})}))
        return host.cli(*args, "--socket", folder / "socket", "--sysfs-root", sysfs.root,
                        "--config", folder / "config.yaml", **options)

    return run


def test_healthy(sysfs, serve):
    sysfs.add_device("mlx5_0", counters={"symbol_error": 500})
    sysfs.add_device("unused", up=False)
    daemon = serve(PROMPT)
    assert statuses(daemon.ask) == [0, 0, 0]
    verdict = daemon.ask("check", "--json").json()
    assert (verdict["status"], verdict["alerts"]) == ("ok", [])
    assert "daemon" not in daemon.ask("check").text


def test_a_warning_fails_a_node_only_when_asked_to(sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    daemon = serve()
    port.write("counters/port_rcv_errors", 50)
    daemon.wait_until(lambda s: s.alerts("RdmaLinkErrors", severity="warning"), "the alert")
    assert daemon.ask("check", "--json", check=False).json()["status"] == "warning"
    assert statuses(daemon.ask) == [1, 0, 0]
    assert statuses(daemon.ask, "--fail-on", "warning")[1:] == [1, 1]


def test_critical_names_the_port_and_stays_within_each_limit(sysfs, serve):
    ports = [sysfs.add_device(f"mlx5_{number}").port() for number in range(8)]
    daemon = serve(PROMPT)
    for port in ports:
        port.set_up(False)
    daemon.wait_until(lambda s: len(s.alerts("RdmaPortDown")) == 8, "the alerts")
    assert statuses(daemon.ask) == [2, 1, 1]
    assert "RdmaPortDown mlx5_" in daemon.ask("check", "--caller", "npd", check=False).text
    result = daemon.ask("check", "--json", check=False)
    assert (result.status, result.json()["status"]) == (2, "critical")
    assert sorted((a["rule"], a["severity"], a["device"], a["port"]) for a in result.json()["alerts"]) == [
        ("RdmaPortDown", "critical", f"mlx5_{number}", 1) for number in range(8)]
    assert all(alert["message"] for alert in result.json()["alerts"])


def test_info_is_no_fault(sysfs, serve):
    sysfs.add_device("mlx5_0", counters={"symbol_error": 65535})
    daemon = serve()
    daemon.wait_until(lambda s: s.alerts("RdmaCounterSaturated", severity="info"), "the alert")
    assert statuses(daemon.ask, "--fail-on", "warning") == [0, 0, 0]


def test_a_node_without_devices_is_unknown(serve):
    daemon = serve()
    assert daemon.ask("check", "--json", check=False).json()["status"] == "unknown"
    assert statuses(daemon.ask) == [3, 3, 3]


def test_without_a_daemon_it_reads_for_itself_and_says_so(sysfs, alone):
    sysfs.add_device("mlx5_0", counters={"symbol_error": 500})
    assert statuses(alone) == [0, 0, 0]
    assert "no daemon" in alone("check").text.lower()


def test_without_a_daemon_an_expected_port_that_is_down_is_critical(sysfs, alone):
    sysfs.add_device("mlx5_0", ports=2).port(2).set_up(False)
    config = {"expect": [{"match": "mlx5_*", "active_ports": 2}]}
    assert statuses(lambda *args, **options: alone(*args, config=config, **options)) == [2, 1, 1]


@pytest.mark.parametrize("args, config", [(["--no-such-flag"], {}), ([], {"no_such_key": 1})], ids=["flag", "config"])
def test_a_mistake_of_the_caller_is_not_a_fault_of_the_node(sysfs, alone, args, config):
    sysfs.add_device("mlx5_0")
    assert alone("check", *args, config=config, check=False).status == 3
    assert alone("check", "--caller", "npd", *args, config=config, check=False).status not in (0, 1)


def test_a_stalled_daemon_is_never_passed_off_as_healthy(sysfs, serve):
    sysfs.add_device("mlx5_0")
    daemon = serve()
    daemon.process.signal(signal.SIGSTOP)
    try:
        checked = daemon.ask("check", "--caller", "slurm", "--sysfs-root", sysfs.root, check=False)
    finally:
        daemon.process.signal(signal.SIGCONT)
    assert checked.status == 3 and "does not answer" in checked.text


def test_a_peer_that_does_not_answer_drains_no_node(host, sysfs, start_daemon):
    sysfs.add_device("mlx5_0")
    config = {"boot_grace": "0s", "probe": {"peers": ["127.0.0.1"]}, "rules": {"RdmaProbeFailing": {"for": "0s"}}}
    daemon = start_daemon(host, "--sysfs-root", sysfs.root, config=config)
    daemon.wait_until(lambda s: s.alerts("RdmaProbeFailing"), "the alert")
    assert daemon.ask("check", check=False).status == 1
    assert daemon.ask("check", "--caller", "slurm", "--fail-on", "warning").status == 0
