"""`check` and `diagnose` claim only what was seen, and use what was stored."""

import time

import pytest

from lab import tools
from lab.pci_tree import STORAGE
from lab.verdicts import answer, assert_alerts, diagnoses, prompt, settle
from lab.wait import wait_until


@pytest.fixture
def boot(host, serve):
    """Starts a daemon within its boot grace. A time namespace hides how long the machine has been up."""
    launcher = [tools.installed("unshare"), "--map-current-user", "--time", f"--monotonic=-{int(time.monotonic())}",
                f"--boottime=-{int(time.clock_gettime(time.CLOCK_BOOTTIME))}"]
    if host.run([*launcher, "true"], check=False).status != 0:
        tools.cannot_run("this machine allows no user and time namespaces")
    return lambda **config: serve(prompt(boot_grace="1d", **config), launcher=launcher)


def check_alone(daemon, *args):
    return daemon.ask("check", *daemon.args, "--config", daemon.config_path, "--state-dir", daemon.state_dir, *args,
                      check=False)


@pytest.mark.parametrize("late", ["expected", "kept its LID", "up in the last boot", "card without a driver"])
def test_check_is_unknown_while_a_port_may_yet_come_up(tree, boot, late):
    port = tree.rails(2)[1].port()
    expect = [{"match": "mlx5_*", "active_ports": 2}] if late == "expected" else []
    daemon = boot() if late == "up in the last boot" else None
    if daemon:
        daemon.stop()
    if late == "card without a driver":
        function = tree.function(driver=None)
    else:
        port.set_up(False)
        port.write("lid", "0x1a" if late == "kept its LID" else "0xffff")
    daemon = daemon.start() if daemon else boot(expect=expect)
    assert_alerts(daemon)
    result = daemon.ask("check", "--caller", "slurm", check=False)
    assert result.status == 3 and "booting" in result.text
    assert (function.address if late == "card without a driver" else "mlx5_1/1") in result.text

    if late == "card without a driver":
        tree.bind(function)
    port.set_up(True)
    wait_until(lambda: answer(daemon, "check")["status"] == "ok", "the node to be ok")


def test_a_boot_does_not_wait_for_ports_that_no_job_needs(tree, boot):
    tree.rails(1)
    spare, management = tree.infiniband("spare").port(), tree.roce("tcp", used=False, **STORAGE).port()
    spare.set_up(False)
    spare.write("lid", "0xffff")
    daemon = boot()
    settle(daemon)
    daemon.stop()
    management.set_up(False)
    settle(daemon.start())
    assert answer(daemon, "check")["status"] == "ok"


@pytest.mark.parametrize("counters, driver_counters, status", [
    ({}, {}, "unknown"), ({"symbol_error": "N/A (no PMA)", "port_rcv_data": "N/A (no PMA)"}, {}, "unknown"),
    ({"symbol_error": ""}, {"lifespan": 12}, "unknown"), ({}, {"out_of_sequence": 0}, "ok")],
    ids=["no files", "no PMA", "empty", "the driver's alone"])
def test_check_needs_a_counter_that_can_be_read(tree, serve, counters, driver_counters, status):
    for card in tree.rails(2):
        card.port().replace_folder("counters", counters)
        card.port().replace_folder("hw_counters", driver_counters)
    daemon = serve()
    settle(daemon)
    verdict = answer(daemon, "check")
    assert (verdict["status"], "no counter" in verdict["summary"]) == (status, status == "unknown")


def test_check_without_a_daemon_knows_what_the_store_knows_and_leaves_it_as_it_is(tree, sysfs, serve):
    cards = tree.rails(5)
    daemon = serve(prompt())
    cards[0].port().write("counters/port_rcv_errors", 70)
    for card in cards[1:3]:
        card.port().set_up(False)
    assert_alerts(daemon, ("RdmaLinkErrors", "mlx5_0", "warning"),
                  *[("RdmaPortDown", name, "critical") for name in ("mlx5_1", "mlx5_2")])
    daemon.ask("ack", "mlx5_1")
    daemon.stop()
    cards[2].port().set_up(True)
    sysfs.remove_device("mlx5_3")
    cards[4].port().set_up(False)
    cards[4].port().write("lid", "0x0")
    stored = {path.name: path.read_bytes() for path in daemon.state_dir.iterdir()}

    verdict = check_alone(daemon, "--json").json()
    assert (verdict["source"], verdict["store"]) == ("own_reading", str(daemon.state_dir))
    assert sorted((alert["device"], alert["rule"]) for alert in verdict["alerts"]) == [
        ("mlx5_0", "RdmaLinkErrors"), ("mlx5_3", "RdmaDeviceMissing"), ("mlx5_4", "RdmaPortDown")]
    assert {path.name: path.read_bytes() for path in daemon.state_dir.iterdir()} == stored


def test_check_says_so_when_the_store_cannot_be_read(tree, serve):
    tree.rails(1)
    daemon = serve()
    daemon.stop()
    (daemon.state_dir / "rdmawatch.db").write_bytes(b"not a database" * 500)
    assert "store unreadable" in check_alone(daemon).text


def test_a_long_window_reaches_back_past_a_restart_and_an_alert_that_has_ended(tree, serve):
    samples = {"symbols": ({"counters/symbol_error": 3000}, "bad_cable"),
               "damaged": ({"counters/port_rcv_errors": 400}, "bad_cable"),
               "dropped": ({"counters/link_downed": 1}, "link_dropped"),
               "given_up": ({"hw_counters/req_transport_retries_exceeded": 6}, "connections_given_up"),
               "clean": ({}, "idle")}
    ports = {name: tree.infiniband(name).port() for name in samples}
    for port in ports.values():
        port.write("hw_counters/req_transport_retries_exceeded", 0)
    rules = ["RdmaSymbolErrors", "RdmaLinkErrors", "RdmaLinkDowned"]
    daemon = serve(prompt({rule: {"window": "1s", "clear_after": "0s"} for rule in rules}
                          | {rules[0]: {"window": "1s", "long_window": "1s", "clear_after": "0s"}}))
    for name, (growth, _) in samples.items():
        ports[name].update(growth)
    for rule in rules:
        daemon.wait_for_log(f"firing: {rule}")
    assert_alerts(daemon)
    daemon.stop()
    settle(daemon.start())

    assert {port["cause"] for port in diagnoses(daemon).values()} == {"idle"}
    found = diagnoses(daemon, "?window=8h")
    assert {name: port["cause"] for name, port in found.items()} == {name: row[1] for name, row in samples.items()}
    assert all(0 < port["seen_seconds"] < port["window_seconds"] == 8 * 3600 for port in found.values())
    text = " ".join(daemon.ask("diagnose", "symbols", "--window", "8h").text.split())
    assert "3000" in text and "The readings cover only" in text and "Measured over" not in text
