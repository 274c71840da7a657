"""rdmawatch_baseline_delta is growth since the first start, whatever happens to the daemon or the counter."""

import pytest


@pytest.fixture
def port(sysfs):
    port = sysfs.add_device("mlx5_0").port()
    port.write("counters/symbol_error", 100)
    return port


def delta_at(daemon, raw):
    """The delta, once the daemon has seen the counter at this value."""
    scrape = daemon.wait_for_value("port_symbol_errors_total", raw)
    return scrape.value("baseline_delta", counter="port_symbol_errors", port=1)


def test_old_errors_are_not_growth(port, serve):
    daemon = serve()
    assert delta_at(daemon, 100) == 0
    port.write("counters/symbol_error", 107)
    assert delta_at(daemon, 107) == 7


@pytest.mark.parametrize("while_stopped, expected", [(107, 7), (110, 10), (2, 9)], ids=["same", "grew", "reset"])
def test_survives_a_restart(port, serve, while_stopped, expected):
    daemon = serve()
    port.write("counters/symbol_error", 107)
    assert delta_at(daemon, 107) == 7
    daemon.stop()
    port.write("counters/symbol_error", while_stopped)
    assert delta_at(daemon.start(), while_stopped) == expected


def test_survives_a_reset_and_then_a_restart(port, serve):
    daemon = serve()
    for raw, expected in [(107, 7), (0, 7), (4, 11)]:
        port.write("counters/symbol_error", raw)
        assert delta_at(daemon, raw) == expected
    daemon.stop()
    assert delta_at(daemon.start(), 4) == 11


def test_a_wrap_of_a_32_bit_driver_counter_is_growth(port, serve):
    port.write("hw_counters/out_of_sequence", 2**32 - 3)
    daemon = serve()
    port.write("hw_counters/out_of_sequence", 2)
    assert daemon.wait_for_value("out_of_sequence_total", 2).value("baseline_delta", counter="out_of_sequence") == 5


def test_an_unreadable_spell_is_not_a_reset(port, serve):
    daemon = serve()
    port.write("counters/symbol_error", "N/A (no PMA)")
    daemon.wait_for_value("port_symbol_errors_total", None)
    port.write("counters/symbol_error", 103)
    assert delta_at(daemon, 103) == 3


def test_follows_a_device_renamed_while_the_daemon_was_stopped(sysfs, port, serve):
    daemon = serve()
    port.write("counters/symbol_error", 107)
    assert delta_at(daemon, 107) == 7
    daemon.stop()
    sysfs.rename_device("mlx5_0", "ibp1s0")
    assert daemon.start().scrape().value("baseline_delta", counter="port_symbol_errors", device="ibp1s0") == 7


def test_a_corrupt_store_does_not_stop_monitoring(port, serve):
    daemon = serve()
    daemon.stop()
    databases = [file for file in daemon.state_dir.iterdir() if file.read_bytes().startswith(b"SQLite format 3")]
    assert databases
    for file in databases:
        file.write_bytes(b"not a database\n" * 1000)
    daemon.start()
    port.write("counters/symbol_error", 105)
    assert delta_at(daemon, 105) == 5
