"""SIGHUP reloads; SIGTERM and SIGINT stop."""

import re
import signal


def test_reload_applies_selectors_intervals_and_rules(sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    sysfs.add_device("mlx5_1")
    daemon = serve({"intervals": {"counters": "1h"}, "rules": {"RdmaPortDown": {"for": "1h"}}})
    port.write("counters/port_xmit_discards", 2)
    port.set_up(False)
    assert daemon.wait_for_value("port_up", 0, device="mlx5_0").alerts() == []

    daemon.reload({"devices": {"exclude": ["mlx5_1"]}, "rules": {"RdmaPortDown": {"for": "0s"}}})
    daemon.wait_until(lambda s: s.devices() == {"mlx5_0"}, "mlx5_1 to be excluded")
    daemon.wait_for_value("baseline_delta", 2, counter="port_transmit_discards")
    daemon.wait_until(lambda s: s.alerts("RdmaPortDown"), "the alert")


def test_reload_does_not_repeat_a_firing_alert(sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    sysfs.add_device("mlx5_1")
    rules = {"RdmaPortDown": {"for": "0s"}}
    daemon = serve({"rules": rules})
    port.set_up(False)
    daemon.wait_until(lambda s: s.alerts("RdmaPortDown"), "the alert")
    daemon.reload({"rules": rules, "devices": {"exclude": ["mlx5_1"]}})
    daemon.wait_until(lambda s: s.devices() == {"mlx5_0"}, "the reload")
    assert daemon.wait_for_polls("state", "mlx5_0").alerts("RdmaPortDown")
    assert len(daemon.log_lines("firing: RdmaPortDown")) == 1


def test_bad_reload_says_where_and_keeps_the_old_settings(sysfs, serve):
    sysfs.add_device("mlx5_0")
    sysfs.add_device("mlx5_1")
    daemon = serve({"devices": {"exclude": ["mlx5_1"]}})

    daemon.reload("devices: {exclude: [mlx5_0]}\nintervals:\n  state: soon\n")
    daemon.wait_for_log(re.escape(f"{daemon.config_path}:3: ") + ".*soon")
    assert daemon.wait_for_polls("inventory", "mlx5_0").devices() == {"mlx5_0"}

    daemon.reload({})
    daemon.wait_until(lambda s: s.devices() == {"mlx5_0", "mlx5_1"}, "a later good reload")


def test_sigint_is_a_clean_stop(serve):
    daemon = serve()
    daemon.process.signal(signal.SIGINT)
    assert daemon.process.wait() == 0


def test_starts_again_after_being_killed(sysfs, serve):
    sysfs.add_device("mlx5_0")
    daemon = serve()
    daemon.process.kill()
    assert daemon.start().scrape().value("baseline_delta", counter="port_symbol_errors") == 0
