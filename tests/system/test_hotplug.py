"""Devices that appear, vanish or change their names are followed without a restart."""


def mentions(scrape, device):
    return [sample for sample in scrape.samples if sample.labels.get("device") == device]


def test_appearing_device_brings_no_growth(sysfs, serve):
    daemon = serve()
    assert daemon.scrape().devices() == set()
    sysfs.add_device("mlx5_0", counters={"symbol_error": 500})
    daemon.wait_for_value("port_symbol_errors_total", 500, device="mlx5_0")
    scrape = daemon.wait_for_polls("counters", "mlx5_0")
    assert scrape.value("baseline_delta", counter="port_symbol_errors") == 0
    assert scrape.alerts() == []


def test_vanished_device_leaves_no_readings(sysfs, serve):
    sysfs.add_device("mlx5_0")
    sysfs.add_device("mlx5_1")
    daemon = serve()
    assert daemon.scrape().devices() == {"mlx5_0", "mlx5_1"}
    sysfs.remove_device("mlx5_1")
    scrape = daemon.wait_until(lambda s: not mentions(s, "mlx5_1"), "every series of mlx5_1 to go")
    assert scrape.value("port_up", device="mlx5_0") == 1


def test_renamed_device_keeps_its_past(sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    daemon = serve()
    port.write("counters/port_xmit_discards", 4)
    daemon.wait_for_value("baseline_delta", 4, counter="port_transmit_discards", device="mlx5_0")

    sysfs.rename_device("mlx5_0", "ibp1s0").port().write("counters/port_xmit_discards", 6)
    scrape = daemon.wait_for_value("baseline_delta", 6, counter="port_transmit_discards", device="ibp1s0")
    assert mentions(scrape, "mlx5_0") == []


def test_devices_that_swap_names_keep_their_own_pasts(sysfs, serve):
    sysfs.add_device("mlx5_0", counters={"port_xmit_discards": 10})
    sysfs.add_device("mlx5_1", counters={"port_xmit_discards": 900})
    daemon = serve()
    daemon.stop()
    for old, new in [("mlx5_0", "spare"), ("mlx5_1", "mlx5_0"), ("spare", "mlx5_1")]:
        sysfs.rename_device(old, new)
    scrape = daemon.start().scrape()
    assert scrape.value("port_transmit_discards_total", device="mlx5_0") == 900
    assert [sample.value for sample in scrape.select("baseline_delta", counter="port_transmit_discards")] == [0, 0]
