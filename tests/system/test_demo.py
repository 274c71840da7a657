"""--demo: a simulated node whose faults alert by the default rules."""

import pytest

from lab.prometheus import promtool_complaints

EXPECTED_RULES = {"RdmaSymbolErrors", "RdmaPfcPauseGrowth", "RdmaEcnMarking"}


def test_demo_alerts_within_a_minute_and_says_that_it_is_simulated(host, start_daemon):
    # An empty file, so that the default intervals and rules apply.
    daemon = start_daemon(host, "--demo", config="\n")
    scrape = daemon.wait_until(lambda s: EXPECTED_RULES <= {a["rule"] for a in s.alerts()}, "the alerts", timeout=60)

    assert scrape.value("simulated") == 1
    assert len(scrape.select("port_up")) == 8
    assert scrape.label_values("port_info", "link_layer") == {"InfiniBand", "Ethernet"}
    assert len({alert["device"] for alert in scrape.alerts()}) < 8
    for alert in scrape.alerts("RdmaPfcPauseGrowth"):
        labels = {key: alert[key] for key in ("device", "port", "priority")}
        assert any(scrape.value(f"pfc_pause_frames_{way}_total", **labels) for way in ("received", "sent"))
    assert promtool_complaints(scrape) == ""
    assert b"simulated" in daemon.get("/").body.lower()


def test_demo_alerts_are_logged_and_marked(host, start_daemon):
    daemon = start_daemon(host, "--demo", config="\n")
    daemon.wait_until(lambda s: s.alerts("RdmaSymbolErrors"), "the alert", timeout=60)
    (line,) = daemon.log_lines("RdmaSymbolErrors")
    assert "simulated" in line.lower()


def test_demo_leaves_a_real_store_alone(host, sysfs, serve):
    sysfs.add_device("mlx5_0")
    daemon = serve()
    daemon.stop()
    before = {file: file.read_bytes() for file in daemon.state_dir.iterdir()}
    assert before

    daemon.args = ["--demo"]
    assert daemon.start().scrape().value("simulated") == 1
    daemon.stop()
    assert {file: file.read_bytes() for file in before} == before


@pytest.mark.parametrize("command", ["serve", "diagnose", "check", "burst", "record", "top"])
def test_the_list_of_scenarios_is_no_error(host, command):
    result = host.cli(command, "--demo", "list")
    assert {"default", "incast"} <= {line.split()[0] for line in result.text.splitlines()}
    assert result.stderr == b""


def test_an_unknown_scenario_is_a_usage_error(host):
    socket = ["--socket", host.scratch() / "socket"]
    for command in ["serve", "--listen", "127.0.0.1:0", *socket], ["status"], ["diagnose"], ["events"]:
        result = host.cli(*command, "--demo", "nope", check=False)
        assert result.status == 2 and b"'nope'; '--demo list'" in result.stderr, command


def test_a_port_that_is_taken_for_a_scenario_gets_a_hint(host):
    result = host.cli("diagnose", "--demo", "mlx5_2", check=False)
    assert result.status == 2 and b"put a port before --demo" in result.stderr
