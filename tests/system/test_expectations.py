"""What the daemon takes a node to be like, through `expect`, `ack` and custom rules, and what a restart keeps."""

import pytest

from lab.wait import wait_until

PROMPT = {"rules": {rule: {"for": "0s"} for rule in ["RdmaPortDown", "RdmaDeviceMissing"]}}


def firing(scrape):
    return sorted((alert["rule"], alert.get("device")) for alert in scrape.alerts())


def wait_for_only(daemon, *alerts):
    return daemon.wait_until(lambda s: firing(s) == sorted(alerts), f"just these alerts: {alerts}")


def test_expect_catches_a_port_that_was_dead_at_first_start(sysfs, serve):
    sysfs.add_device("mlx5_0")
    sysfs.add_device("mlx5_1", up=False)
    sysfs.add_device("spare0", up=False)
    wait_for_only(serve({**PROMPT, "expect": [{"match": "mlx5_*", "active_ports": 2}]}), ("RdmaPortDown", "mlx5_1"))


def test_expect_catches_a_card_that_was_never_there(sysfs, serve):
    sysfs.add_device("mlx5_0")
    wait_for_only(serve({**PROMPT, "expect": [{"match": "mlx5_*", "active_ports": 2}]}),
                  ("RdmaDeviceMissing", "mlx5_*"))


def test_expect_catches_a_link_that_was_always_slow(sysfs, serve):
    sysfs.add_device("mlx5_0")
    sysfs.add_device("mlx5_1").port().write("rate", "400 Gb/sec (4X NDR)")
    wait_for_only(serve({"expect": [{"match": "mlx5_*", "rate": "400Gb/s"}]}), ("RdmaLinkDegraded", "mlx5_0"))


def test_ack_retires_one_port_for_good_until_it_is_used_again(sysfs, serve):
    retired, broken = sysfs.add_device("mlx5_0").port(), sysfs.add_device("mlx5_1").port()
    daemon = serve(PROMPT)
    retired.set_up(False)
    broken.set_up(False)
    wait_for_only(daemon, ("RdmaPortDown", "mlx5_0"), ("RdmaPortDown", "mlx5_1"))
    daemon.ask("ack", "mlx5_0/1")
    wait_for_only(daemon, ("RdmaPortDown", "mlx5_1"))
    daemon.stop()
    assert firing(daemon.start().wait_for_polls("state", "mlx5_0")) == [("RdmaPortDown", "mlx5_1")]

    retired.set_up(True)
    daemon.wait_for_value("port_up", 1, device="mlx5_0")
    daemon.wait_for_polls("state", "mlx5_0")
    retired.set_up(False)
    daemon.wait_until(lambda s: s.alerts("RdmaPortDown", device="mlx5_0"), "the port to be watched again")


def test_a_missing_device_is_one_alert_which_ack_ends(sysfs, serve):
    sysfs.add_device("mlx5_0")
    sysfs.add_device("mlx5_1")
    daemon = serve({"rules": {**PROMPT["rules"], "RdmaSourceStale": {"for": "0s"}}})
    sysfs.remove_device("mlx5_1")
    wait_for_only(daemon, ("RdmaDeviceMissing", "mlx5_1"))
    assert firing(daemon.wait_for_polls("inventory", "mlx5_0")) == [("RdmaDeviceMissing", "mlx5_1")]
    daemon.ask("ack", "mlx5_1")
    wait_for_only(daemon)


def test_ack_accepts_a_lower_rate_but_not_the_next_fall(sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    daemon = serve()
    port.write("rate", "50 Gb/sec (2X EDR)")
    wait_for_only(daemon, ("RdmaLinkDegraded", "mlx5_0"))
    daemon.ask("ack", "mlx5_0/1")
    wait_for_only(daemon)
    port.write("rate", "25 Gb/sec (1X EDR)")
    wait_for_only(daemon, ("RdmaLinkDegraded", "mlx5_0"))


@pytest.mark.parametrize("name", ["mlx5_9", "mlx5_0/7"])
def test_ack_refuses_what_it_does_not_know(sysfs, serve, name):
    sysfs.add_device("mlx5_0")
    result = serve().ask("ack", name, check=False)
    assert result.status in (1, 2) and name.encode() in result.stderr


def test_an_alert_and_its_start_time_survive_a_restart(sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    daemon = serve(PROMPT)
    port.set_up(False)
    wait_for_only(daemon, ("RdmaPortDown", "mlx5_0"))
    (before,) = daemon.ask("check", "--json", check=False).json()["alerts"]
    daemon.wait_for_polls("state", "mlx5_0", count=12)
    daemon.stop()
    # With this delay, only an alert that was remembered can be firing.
    daemon.configure({"rules": {"RdmaPortDown": {"for": "1h", "clear_after": "0s"}}})
    assert firing(daemon.start().scrape()) == [("RdmaPortDown", "mlx5_0")]
    (after,) = daemon.ask("check", "--json", check=False).json()["alerts"]
    assert after["since"] == before["since"]
    assert daemon.ask("events").text.count("firing: RdmaPortDown") == 1
    port.set_up(True)
    daemon.wait_until(lambda s: not s.alerts("RdmaPortDown"), "the alert to clear")


@pytest.mark.parametrize("rule", [
    {"measure": "growth", "warning": 5000},
    {"measure": "rate", "warning": 1000},
    {"measure": "ratio", "per": "port_receive_packets", "warning": "1%"},
], ids=lambda rule: rule["measure"])
def test_a_custom_rule_fires_over_its_threshold_where_it_matches(sysfs, serve, rule):
    growth = {"mlx5_0": 10_000, "mlx5_1": 1, "other0": 10_000}
    ports = {name: sysfs.add_device(name).port() for name in growth}
    daemon = serve({"custom_rules": [{
        "name": "NoBuffers", "match": "mlx5_*", "counter": "out_of_buffer", "window": "1s", "clear_after": "0s",
        "next_step": "Post more buffers.", **rule}]})

    def after_traffic():
        for name, port in ports.items():
            port.add("counters/port_rcv_packets", 100_000)
            port.add("hw_counters/out_of_buffer", growth[name])
        return daemon.ask("check", "--json", check=False).json()["alerts"]

    alerts = wait_until(after_traffic, "the alert")
    assert [(a["rule"], a["severity"], a["device"]) for a in alerts] == [("NoBuffers", "warning", "mlx5_0")]
    assert "out_of_buffer" in alerts[0]["message"] and alerts[0]["next_step"] == "Post more buffers."
    wait_for_only(daemon)
    assert len(daemon.log_lines("firing:")) == len(daemon.log_lines("mlx5_0/1: firing: NoBuffers"))


def test_config_reload_reports_the_outcome(sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    daemon = serve()
    daemon.configure({"custom_rules": [{"name": "Dropped", "counter": "port_vl15_dropped", "critical": 1}]})
    daemon.ask("config", "reload")
    daemon.configure({"custom_rules": [{"name": "Dropped", "counter": "port_vl15_droped", "critical": 1}]})
    refused = daemon.ask("config", "reload", check=False)
    assert refused.status != 0 and b"port_vl15_droped" in refused.stderr
    port.write("counters/VL15_dropped", 2)
    wait_for_only(daemon, ("Dropped", "mlx5_0"))
