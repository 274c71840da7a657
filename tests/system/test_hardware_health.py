"""PCIe, AER, NUMA and temperatures, on fake trees."""

import pytest


def link_files(current, lanes, most, most_lanes):
    return {"current_link_speed": current, "current_link_width": lanes, "max_link_speed": most,
            "max_link_width": most_lanes}


def pcie(scrape, part, **labels):
    return tuple(scrape.value(f"pcie_{part}_{unit}", **labels) for unit in ("transfers_per_second", "lanes"))


@pytest.fixture
def function(sysfs):
    """A fifth-generation card in a fourth-generation slot, trained to less than either can do."""
    bridge = sysfs.add_function("pcieport")
    bridge.update(link_files("8.0 GT/s PCIe", 4, "16.0 GT/s PCIe", 8))
    card = sysfs.add_function(under=bridge)
    card.update(link_files("8.0 GT/s PCIe", 4, "32.0 GT/s PCIe", 16))
    sysfs.add_device("mlx5_0", function=card)
    return card


def test_the_link_is_set_against_the_card_and_the_slot(function, serve):
    daemon = serve()
    scrape = daemon.wait_for_value("pcie_link_lanes", 4)
    assert [pcie(scrape, part) for part in ("link", "card", "slot")] == [(8e9, 4), (32e9, 16), (16e9, 8)]
    function.write("current_link_speed", "2.5 GT/s")
    daemon.wait_for_value("pcie_link_transfers_per_second", 2.5e9)


def test_an_unknown_link_is_absent_not_zero(function, read):
    function.update({"current_link_speed": "Unknown", "current_link_width": 0})
    scrape = read()
    assert (pcie(scrape, "link"), pcie(scrape, "card")) == ((None, None), (32e9, 16))


def test_aer_totals_are_exported_where_there_is_aer(sysfs, function, read):
    function.update({
        "aer_dev_correctable": "RxErr 2\nBadTLP 5\nReceiver Error 1\nTOTAL_ERR_COR 7",
        "aer_dev_nonfatal": "CmpltTO 3\nTOTAL_ERR_NONFATAL 3", "aer_dev_fatal": "DLP 0\nTOTAL_ERR_FATAL 0"})
    sysfs.add_device("without")
    scrape = read()
    assert [[scrape.value(f"pcie_{kind}_errors_total", device=device) for kind in ("correctable", "nonfatal", "fatal")]
            for device in ("mlx5_0", "without")] == [[7, 3, 0], [None] * 3]


@pytest.mark.parametrize("text, node", [("0", 0), ("3", 3), ("-1", None)])
def test_numa_node(function, read, text, node):
    function.write("numa_node", text)
    assert read().value("device_numa_node") == node


def test_temperatures_and_their_limits(function, read):
    function.update({f"hwmon/hwmon4/{file}": value for file, value in {
        "name": "mlx5", "temp1_label": "asic", "temp1_input": 61500, "temp1_max": 95000, "temp1_crit": 105000,
        "temp1_emergency": 115000, "temp1_highest": 70000, "temp2_label": "Module0", "temp2_input": -4000,
        "temp3_input": 33000, "temp4_input": "garbage"}.items()})
    scrape = read()
    sensors = {sample.labels["sensor"]: sample.value for sample in scrape.select("temperature_celsius")}
    assert (sensors.pop("asic"), sensors.pop("Module0"), list(sensors.values())) == (61.5, -4, [33])
    assert {(s.labels["sensor"], s.labels["limit"]): s.value for s in scrape.select("temperature_limit_celsius")} == {
        ("asic", "high_warning"): 95, ("asic", "high_alarm"): 105}


def test_sensors_with_one_label_give_no_series_twice(function, read):
    function.update({"hwmon/hwmon1/temp1_input": 40000, "hwmon/hwmon1/temp1_label": "asic",
                     "hwmon/hwmon2/temp1_input": 50000, "hwmon/hwmon2/temp1_label": "asic"})
    assert read().value("temperature_celsius", sensor="asic") == 40
