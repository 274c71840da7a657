"""`status`, `counters` and the command line itself."""

import contextlib
import json
import os

import pytest

from lab.report import rows
from lab.wait import wait_until


@pytest.fixture
def cli(host, sysfs):
    return lambda *args, **options: host.cli(*args, "--sysfs-root", sysfs.root, **options)


def by_counter(report):
    return {entry["counter"]: entry for entry in report["counters"]}


@pytest.mark.parametrize("command", ["", "serve", "status", "counters", "metrics", "config check", "config print"])
def test_help_has_an_example(host, command):
    assert f"Example:\n  rdmawatch {command}" in host.cli(*command.split(), "--help").text


@pytest.mark.parametrize("args, named", [
    (["status", "--bogus"], b"--bogus"), (["counters", "--interval", "soon"], b"soon"),
    (["status", "mlx5_7/1"], b"mlx5_7")])
def test_mistakes_are_named(sysfs, cli, args, named):
    sysfs.add_device("mlx5_0")
    result = cli(*args, check=False)
    assert result.status > 0 and named in result.stderr and result.stdout == b""


def test_status_shows_what_ibstat_shows_of_an_infiniband_port(sysfs, cli):
    sysfs.add_device("mlx5_0").port().write("lid_mask_count", 2)
    text = cli("status").text
    expected = {
        "CA type": "MT4129", "Ports": "1", "Firmware": "28.41.1000", "Hardware version": "0x0",
        "Node GUID": "0x0002c90300a10001", "System image GUID": "0x0002c90300a10001", "State": "ACTIVE (4)",
        "Physical state": "LinkUp (5)", "Rate": "100 Gb/s (4X EDR)", "Base LID": "26 (0x1a)", "LMC": "2",
        "SM LID": "3 (0x3)", "Capability mask": "0xa751e848", "Port GUID": "0x0002c90300a10001",
        "Link layer": "InfiniBand", "Default GID": "fe80:0000:0000:0000:0002:c903:00a1:0001"}
    assert {label: rows(text)[label][0] for label in expected} == expected
    assert "\x1b" not in text


def test_status_explains_a_port_without_a_subnet_manager(sysfs, cli):
    sysfs.add_device("mlx5_0")
    sysfs.add_device("mlx5_1", ports=2).port(2).write("state", "2: INIT")
    (device,) = cli("status", "mlx5_1/2", "--json").json()["devices"]
    (port,) = device["ports"]
    assert (device["device"], port["port"], port["up"]) == ("mlx5_1", 2, False)
    assert "subnet manager" in port["meaning"].lower()


@pytest.mark.parametrize("command", ["status", "counters"])
def test_no_devices(cli, command):
    assert "No RDMA devices" in cli(command).text


@pytest.mark.parametrize("command", ["status", "counters"])
def test_demo_is_marked(host, command):
    assert "simulated" in host.cli(command, "--demo").text.lower()
    assert host.cli(command, "--demo", "--json").json()["simulated"] is True


def test_counters_are_exact_and_flag_saturation(sysfs, cli):
    sysfs.add_device("mlx5_0", counters={"port_rcv_data": 2**60 + 1, "link_downed": 255})
    counters = by_counter(cli("counters", "--json", "--nonzero").json())
    assert {name: (entry["value"], entry["saturated"]) for name, entry in counters.items()} == {
        "port_receive_bytes": (2**62 + 4, False), "port_link_downed": (255, True)}
    text = cli("counters").text
    assert rows(text)["port_link_downed"] == ["255", "link_downed"] and "port_link_downed is saturated" in text


@pytest.mark.parametrize("second, growth", [(1250, 1000), (5, 20)], ids=["grew", "reset"])
def test_counters_interval_shows_growth_and_rate(host, sysfs, second, growth):
    port = sysfs.add_device("mlx5_0").port()
    # A FIFO tells when the first reading is under way, so that the change falls between the two.
    fifo = port.path / "counters/port_xmit_data"
    fifo.unlink()
    os.mkfifo(fifo)
    process = host.start([host.rdmawatch, "counters", "--interval", "500ms", "--json", "--sysfs-root", sysfs.root])

    def open_once_read():
        with contextlib.suppress(OSError):
            return open(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK), "w")

    with wait_until(open_once_read, "the first reading") as first:
        port.write("counters/port_xmit_data", second)
        first.write("1000\n")
    assert process.wait() == 0

    counters = by_counter(json.loads(process.output()))
    assert counters["port_transmit_bytes"]["growth"] == growth
    assert 0 < counters["port_transmit_bytes"]["per_second"] <= growth / 0.5
    assert counters["port_receive_bytes"]["growth"] == 0


def test_a_hung_device_does_not_hang_a_command(sysfs, cli):
    sysfs.add_device("mlx5_1")
    with sysfs.add_device("mlx5_0").port().hang("counters/symbol_error"):
        report = cli("counters", "--json", check=False).json()
    assert [entry["device"] for entry in report["counters"] if entry["counter"] == "port_symbol_errors"] == ["mlx5_1"]
    assert [(problem["device"], problem["source"]) for problem in report["problems"]] == [("mlx5_0", "counters")]


@pytest.mark.parametrize("args, sentence", [([], "Every counter is 0."), (["--interval", "10ms"], "No counter grew.")])
def test_nonzero_says_why_nothing_is_left(sysfs, cli, args, sentence):
    sysfs.add_device("mlx5_0")
    assert cli("counters", "--nonzero", *args).text.splitlines()[0] == sentence


def test_diagnose_fails_at_once_without_a_device(cli):
    result = cli("diagnose", "--window", "5m", check=False)
    assert result.status == 1 and result.text.startswith("No RDMA devices")


def test_diagnose_misses_a_daemon_only_if_it_asked_for_one(host, sysfs, cli):
    sysfs.add_device("mlx5_0")
    assert cli("diagnose", "--window", "1s").text.startswith("This is a short reading")
    assert cli("diagnose", "--window", "1s", "--socket", host.scratch() / "socket").text.startswith("No daemon")


@pytest.mark.parametrize("args, nearest", [(["stauts"], "status"), (["fabric", "sa", "grups"], "groups")])
def test_an_unknown_command_is_refused_with_the_nearest(host, args, nearest):
    result = host.cli(*args, check=False)
    assert result.status == 2 and f"no command '{args[-1]}'; the nearest is '{nearest}'" in result.stderr.decode()


@pytest.mark.parametrize("command", ["ack", "baseline save", "baseline use", "baseline delete", "config reload"])
def test_a_change_does_not_offer_the_demo(host, command):
    text = host.cli(*command.split(), "--help").text
    assert "--socket" in text and "--demo" not in text


@pytest.mark.parametrize("command, words", [("history", "Which counters"), ("record", "Where to write")])
def test_help_describes_an_argument_once(host, command, words):
    assert host.cli(command, "--help").text.count(words) == 1


def test_help_gives_the_defaults_of_an_ordinary_user(host):
    text = host.cli("serve", "--help").text
    assert "$XDG_RUNTIME_DIR" in text and "$XDG_STATE_HOME" in text
