"""The rules, from files changing to rdmawatch_alert and the log."""

import time

import pytest

from lab.wait import wait_until

AT_ONCE = {"for": "0s", "clear_after": "0s"}


def test_port_down_is_logged_once_on_firing_and_once_on_clearing(sysfs, serve):
    port = sysfs.add_device("mlx5_0", ports=2).port(2)
    daemon = serve({"rules": {"RdmaPortDown": AT_ONCE}})

    port.set_up(False)
    scrape = daemon.wait_until(lambda s: s.alerts("RdmaPortDown"), "the alert")
    assert scrape.alerts("RdmaPortDown") == [
        {"rule": "RdmaPortDown", "severity": "critical", "device": "mlx5_0", "port": "2"}]
    daemon.wait_for_polls("state", "mlx5_0")
    port.set_up(True)
    daemon.wait_until(lambda s: not s.alerts("RdmaPortDown"), "the alert to clear")
    daemon.wait_for_polls("state", "mlx5_0")

    (firing,), (cleared,) = daemon.log_lines("firing: RdmaPortDown"), daemon.log_lines("cleared: RdmaPortDown")
    assert "mlx5_0/2" in firing and "mlx5_0/2" in cleared


def test_for_and_clear_after_delay_both_changes(sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    daemon = serve({"rules": {"RdmaPortDown": {"for": "1s", "clear_after": "1500ms"}}})
    # Lower bounds only, which a busy machine cannot break.
    for up, delay in [(False, 1.0), (True, 1.5)]:
        started = time.monotonic()
        port.set_up(up)
        daemon.wait_until(lambda s: bool(s.alerts("RdmaPortDown")) != up, "the alert to change")
        assert time.monotonic() - started > delay - 0.1


def test_only_a_port_that_was_up_can_be_down(sysfs, serve):
    sysfs.add_device("unused", up=False)
    used = sysfs.add_device("used").port()
    daemon = serve({"rules": {"RdmaPortDown": AT_ONCE}})
    used.set_up(False)
    daemon.wait_until(lambda s: s.alerts("RdmaPortDown"), "the alert")
    assert [alert["device"] for alert in daemon.wait_for_polls("state", "unused").alerts()] == ["used"]


def test_an_unreadable_state_clears_nothing(sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    daemon = serve({"rules": {"RdmaPortDown": AT_ONCE}})
    port.set_up(False)
    daemon.wait_until(lambda s: s.alerts("RdmaPortDown"), "the alert")
    port.update({"state": "garbage", "phys_state": "garbage"})
    daemon.wait_for_value("port_up", None)
    assert daemon.wait_for_polls("counters", "mlx5_0").alerts("RdmaPortDown")
    assert daemon.log_lines("cleared: RdmaPortDown") == []


def test_an_override_disables_a_rule_where_it_matches(sysfs, serve):
    ports = [sysfs.add_device("roce0", link_layer="Ethernet").port(), sysfs.add_device("ib0").port()]
    daemon = serve({
        "rules": {"RdmaPortDown": AT_ONCE},
        "overrides": [{"match": {"link_layer": "Ethernet"}, "rules": {"RdmaPortDown": {"enabled": False}}}]})
    for port in ports:
        port.set_up(False)
    daemon.wait_until(lambda s: s.alerts("RdmaPortDown"), "the alert")
    assert [alert["device"] for alert in daemon.wait_for_polls("state", "roce0").alerts("RdmaPortDown")] == ["ib0"]


def test_symbol_errors_fire_on_growth_but_not_on_old_errors_or_a_reset(sysfs, serve):
    port = sysfs.add_device("mlx5_0", counters={"symbol_error": 60000}).port()
    daemon = serve({"rules": {"RdmaSymbolErrors": AT_ONCE}})
    daemon.wait_for_polls("counters", "mlx5_0")
    port.write("counters/symbol_error", 0)
    daemon.wait_for_value("port_symbol_errors_total", 0)
    daemon.wait_for_polls("counters", "mlx5_0")
    assert daemon.log_lines("firing:") == []

    port.write("counters/symbol_error", 1000)
    daemon.wait_until(lambda s: s.alerts("RdmaSymbolErrors", severity="critical"), "the alert")


@pytest.mark.parametrize("marked_share, limits, severity", [
    (0.03, {}, "info"), (0.5, {}, "warning"), (0.5, {"warning": 0.9}, "info")])
def test_ecn_marking_fires_by_share_and_clears_when_marks_stop(sysfs, serve, marked_share, limits, severity):
    port = sysfs.add_device("mlx5_0", link_layer="Ethernet").port()
    daemon = serve({"rules": {"RdmaEcnMarking": {**AT_ONCE, "window": "2s", **limits}}})

    def after_traffic(share):
        port.add("counters/port_rcv_packets", 100_000)
        port.add("hw_counters/np_ecn_marked_roce_packets", int(100_000 * share))
        return [alert["severity"] for alert in daemon.scrape().alerts("RdmaEcnMarking")]

    wait_until(lambda: after_traffic(marked_share) == [severity], f"an alert of severity {severity}")
    wait_until(lambda: after_traffic(0) == [], "the alert to clear")
