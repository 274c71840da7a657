"""Virtual functions, sub-functions, switchdev, IPoIB and cards with several ports, on fake trees."""

AT_ONCE = {"rules": {"RdmaPortDown": {"for": "0s"}}}


def add_family(sysfs):
    """A physical function with one VF and one sub-function."""
    physical, virtual = sysfs.add_function(), sysfs.add_function()
    (virtual.path / "physfn").symlink_to(physical.path)
    sub = sysfs.add_function("mlx5_core.sf", under=physical, name="mlx5_core.sf.2")
    sub.write("sfnum", 88)
    return {name: sysfs.add_device(name, link_layer="Ethernet", function=function)
            for name, function in [("pf", physical), ("vf", virtual), ("sf", sub)]}


def test_virtual_and_sub_functions_are_tied_to_their_parent_and_keep_their_own_counters(sysfs, serve):
    devices = add_family(sysfs)
    daemon = serve()
    for growth, device in enumerate(devices.values(), 1):
        device.port().write("hw_counters/out_of_sequence", growth)
    for growth, name in enumerate(devices, 1):
        scrape = daemon.wait_for_value("baseline_delta", growth, device=name, counter="out_of_sequence")
    assert {s.labels["device"]: (s.labels["function"], s.labels.get("parent_pci_address", ""))
            for s in scrape.select("device_info")} == {
        "pf": ("pf", ""), "vf": ("vf", "0000:01:00.0"), "sf": ("sf", "0000:01:00.0")}


def test_virtual_and_sub_functions_alert_only_when_asked_for(sysfs, serve):
    devices = add_family(sysfs)
    plain, asked = serve(AT_ONCE), serve({**AT_ONCE, "devices": {"virtual_functions": ["sf", "vf"]}})
    for device in devices.values():
        device.port().set_up(False)
    asked.wait_until(lambda s: len(s.alerts("RdmaPortDown")) == 3, "three alerts")
    for name in devices:
        plain.wait_for_value("port_up", 0, device=name)
    assert {alert["device"] for alert in plain.wait_for_polls("state", "vf").alerts()} == {"pf"}


def test_switchdev_has_a_port_for_each_representor_and_counters_on_the_device(sysfs, read):
    function = sysfs.add_function()
    device = sysfs.add_device("mlx5_0", link_layer="Ethernet", ports=130, function=function)
    netdevs = {1: "uplink", 2: "pf0vf0", 3: "pf0vf1"}
    for number in range(1, 131):
        device.port(number).replace_folder("hw_counters", {})
    for number, netdev in netdevs.items():
        sysfs.add_netdev(netdev, function, dev_port=0)
        device.port(number).write("gid_attrs/ndevs/0", netdev)
    device.write("hw_counters/np_cnp_sent", 6)
    scrape = read()
    assert len(scrape.select("port_up")) == 130
    assert {int(s.labels["port"]): s.labels["netdev"] for s in scrape.select("port_info")
            if s.labels.get("netdev")} == netdevs
    assert [(s.labels, s.value) for s in scrape.select("cnp_sent_total")] == [({"device": "mlx5_0"}, 6)]


def test_ipoib_netdevs_go_by_dev_port_and_a_partition_is_not_the_port(sysfs, read):
    function = sysfs.add_function()
    sysfs.add_device("mlx4_0", ports=2, function=function)
    sysfs.add_netdev("ib1", function, dev_port=0, speed=10_000)
    sysfs.add_netdev("ib0", function, dev_port=1)
    sysfs.add_netdev("a.8001", function, dev_port=0, parent="ib1")
    scrape = read()
    assert {s.labels["port"]: s.labels["netdev"] for s in scrape.select("port_info")} == {"1": "ib1", "2": "ib0"}
    assert scrape.value("port_rate_bytes_per_second", port=1) == 100e9 / 8


def test_each_port_of_a_card_has_its_own_link_layer_rate_and_counters(sysfs, read):
    device = sysfs.add_device("mlx4_0", ports=3)
    device.port(1).update({"rate": "56 Gb/sec (4X FDR)", "counters/symbol_error": 3})
    device.port(3).update({"link_layer": "Ethernet", "rate": "40 Gb/sec (4X QDR)", "lid": "0x0", "sm_lid": "0x0"})
    scrape = read()

    def of_ports(metric):
        return [scrape.value(metric, port=number) for number in (1, 2, 3)]

    assert of_ports("port_rate_bytes_per_second") == [56e9 / 8, 100e9 / 8, 40e9 / 8]
    assert of_ports("port_symbol_errors_total") == [3, 0, 0]
    assert of_ports("port_lid") == [0x1a, 0x1a, None]


def test_a_roce_port_takes_the_speed_of_its_netdev_when_that_is_known(sysfs, serve):
    function = sysfs.add_function()
    sysfs.add_device("mlx5_0", link_layer="Ethernet", function=function)
    netdev = sysfs.add_netdev("eth0", function, dev_port=0, speed=-1)
    daemon = serve()
    daemon.wait_for_value("port_rate_bytes_per_second", 100e9 / 8)
    netdev.write("speed", 400_000)
    daemon.wait_for_value("port_rate_bytes_per_second", 400e9 / 8)
    # Going back to the driver's guess would look like a change of speed.
    netdev.write("speed", -1)
    daemon.wait_for_value("port_rate_bytes_per_second", None)
