"""What each port is, which ports may page, and choosing ports by board, type and role."""

import pytest

from lab.pci_tree import STORAGE, TRAFFIC, function_of
from lab.verdicts import alerts, answer, assert_alerts, diagnoses, prompt, roles, settle


@pytest.fixture
def mixed(tree):
    """One port of each role but a representor."""
    devices = {"rail": tree.infiniband("rail", board_id="MT_0000001111", hca_type="MT4131")}
    devices["smi3"] = tree.planes("smi3", devices["rail"])
    devices["half0"] = tree.infiniband("half0", gbps=200, **STORAGE)
    devices["half1"] = tree.second_half("half1", devices["half0"], gbps=200, **STORAGE)
    devices["bridge"] = tree.infiniband("bridge", gbps=100, board_id="NVD0000000079")
    devices["vf"] = tree.infiniband("vf", tree.virtual_function(function_of(devices["rail"])), hca_type="MT4126")
    devices["tcp"] = tree.roce("tcp", gbps=25, used=False, board_id="MT_0000000531", hca_type="MT4127")
    return devices


def test_each_port_shows_its_role_and_none_is_a_fault(mixed, serve):
    daemon = serve(prompt())
    assert_alerts(daemon)
    assert roles(daemon.scrape()) == {
        "rail/1": "rail", "half0/1": "shared", "half1/1": "shared", "bridge/1": "nvswitch_bridge",
        "vf/1": "virtual_function", "tcp/1": "no_rdma", **{f"smi3/{plane}": "plane" for plane in (1, 2, 3, 4)}}
    assert answer(daemon, "check")["status"] == "ok"


@pytest.mark.parametrize("selectors, watched", [
    ({"include": [{"board_id": "MT_0000000225"}]}, {"half0", "half1"}),
    ({"include": [{"hca_type": "MT412[67]"}]}, {"vf", "tcp"}),
    ({"include": [{"board_id": "MT_*", "hca_type": "MT4131"}, {"role": "nvswitch_bridge"}]}, {"rail", "bridge"}),
    ({"exclude": [{"role": "plane"}, {"role": "virtual_function"}, {"board_id": "NVD*"}]},
     {"rail", "half0", "half1", "tcp"}),
])
def test_ports_are_chosen_by_board_type_and_role(mixed, serve, selectors, watched):
    assert settle(serve({"devices": selectors})).label_values("port_up", "device") == watched


@pytest.mark.parametrize("config, word", [
    ('devices: {include: [{role: no_rdma}]}', b"board_id"), ('devices: {exclude: [{role: shared}]}', b"board_id"),
    ('expect: [{match: {role: rails}, active_ports: 8}]', b"rail")])
def test_a_role_that_cannot_choose_is_refused_with_advice(host, config, word):
    path = host.scratch() / "config.yaml"
    host.write(path, config)
    result = host.cli("config", "check", path, check=False)
    assert result.status != 0 and word in result.stdout + result.stderr


@pytest.mark.parametrize("match", [{"board_id": "MT_0000000838"}, {"hca_type": "MT4129", "role": "rail"}])
def test_an_expectation_by_board_or_role_leaves_other_cards_alone(tree, serve, match):
    tree.infiniband("mlx5_0", gbps=200)
    tree.infiniband("mlx5_1", gbps=200, **STORAGE)
    tree.infiniband("mlx5_2", gbps=100, board_id="NVD0000000079")
    assert_alerts(serve(prompt(expect=[{"match": match, "rate": "400Gb/s"}])),
                  ("RdmaLinkDegraded", "mlx5_0", "warning"))


def test_expecting_rails_is_met_by_roce_ports_that_have_carried_nothing_yet(tree, serve):
    for name in ("mlx5_0", "mlx5_1"):
        tree.roce(name, used=False)
    assert_alerts(serve(prompt(expect=[{"match": {"role": "rail"}, "active_ports": 2}])))


def test_expecting_rails_names_the_one_that_never_came_up(tree, serve):
    port = tree.rails(2)[1].port()
    port.set_up(False)
    port.write("lid", "0xffff")
    assert_alerts(serve(prompt(expect=[{"match": {"role": "rail"}, "active_ports": 2}])),
                  ("RdmaPortDown", "mlx5_1", "critical"))


@pytest.mark.parametrize("owner, followers", [("rail", ["smi3", "vf"]), ("half0", ["half1"])])
def test_one_cable_is_one_alert(mixed, serve, owner, followers):
    daemon = serve(prompt())
    settle(daemon)
    with daemon.process.paused():
        for name in [owner, *followers]:
            for number in range(1, 5 if name == "smi3" else 2):
                mixed[name].port(number).set_up(False)
    assert_alerts(daemon, ("RdmaPortDown", owner, "critical"))


def test_damaged_packets_on_a_shared_cable_are_one_alert(mixed, serve):
    daemon = serve(prompt())
    for name in ("half0", "half1"):
        mixed[name].port().write("counters/port_rcv_errors", 80)
    assert_alerts(daemon, ("RdmaLinkErrors", "half0", "warning"))


@pytest.mark.parametrize("ports, cables", [(2, [2]), (8, [4, 8])])
def test_only_the_cables_of_a_switchdev_device_are_counted_and_judged(tree, sysfs, serve, ports, cables):
    function = tree.function(pci_class="0x020000")
    device = sysfs.add_device("mlx5_0", "Ethernet", ports=ports, up=False, function=function)
    for index, number in enumerate(cables):
        for place, name in [(number - 1, f"pf{index}vf0"), (number, f"p{index}")]:
            sysfs.add_netdev(name, function, dev_port=0, phys_port_name=name)
            device.port(place).write("gid_attrs/ndevs/0", name)
            device.port(place).set_up(True)
    daemon = serve(prompt())
    assert_alerts(daemon)
    assert roles(daemon.scrape()) == {
        f"mlx5_0/{number}": "rail" if number in cables else "representor" for number in range(1, ports + 1)}
    assert answer(daemon, "check")["ports"] == len(cables)
    for number in (cables[-1] - 1, cables[-1]):
        device.port(number).set_up(False)
    (alert,) = assert_alerts(daemon, ("RdmaPortDown", "mlx5_0", "critical"))
    assert alert["port"] == cables[-1]


def test_planes_have_no_counters_and_their_number_is_no_identity(tree, sysfs, serve):
    cards = tree.rails(2, gbps=800)
    for number, card in enumerate(cards):
        tree.planes(f"smi{number}", card)
    daemon = serve(prompt())
    assert settle(daemon).label_values("port_transmit_bytes_total", "device") == {"mlx5_0", "mlx5_1"}
    daemon.stop()
    sysfs.rename_device("smi0", "smi7")
    sysfs.rename_device("smi1", "smi0")
    assert_alerts(daemon.start())
    assert "replaced" not in daemon.ask("events").text


@pytest.mark.parametrize("count, role", [(2, "rail"), (4, "nvswitch_bridge")])
def test_four_infiniband_functions_in_a_slot_are_bridges_on_any_board(tree, read, count, role):
    for number, function in enumerate(tree.functions(count)):
        tree.infiniband(f"mlx5_{number}", function, sys_image_guid="0002:c903:00ff:0001")
    assert list(roles(read()).values()) == [role] * count


def test_bridges_stay_bridges_when_one_of_them_vanishes(tree, sysfs, serve):
    bridges = [tree.infiniband(f"bridge{number}", function) for number, function in enumerate(tree.functions(4))]
    daemon = serve(prompt())
    settle(daemon)
    sysfs.remove_device("bridge3")
    assert_alerts(daemon, ("RdmaDeviceMissing", "bridge3", "warning"))
    bridges[0].port().set_up(False)
    assert_alerts(daemon, ("RdmaDeviceMissing", "bridge3", "warning"), ("RdmaPortDown", "bridge0", "warning"))


def test_bridges_do_not_make_up_for_a_missing_rail(tree, serve):
    tree.rails(7)
    for number, function in enumerate(tree.functions(4)):
        tree.infiniband(f"mlx5_{8 + number}", function, gbps=100)
    (alert,) = assert_alerts(serve(prompt(expect=[{"match": "mlx5_*", "active_ports": 8}])),
                             ("RdmaDeviceMissing", "mlx5_*", "critical"))
    assert "8 expected, 7 found" in alert["message"]


@pytest.mark.parametrize("name", ["tcp", "bridge"])
def test_a_port_without_rdma_never_pages(mixed, sysfs, serve, name):
    daemon = serve(prompt())
    settle(daemon)
    mixed[name].port().set_up(False)
    assert_alerts(daemon, ("RdmaPortDown", name, "warning"))
    sysfs.remove_device(name)
    assert_alerts(daemon, ("RdmaDeviceMissing", name, "warning"))
    assert daemon.ask("check", "--caller", "slurm").status == 0


@pytest.mark.parametrize("reason", ["traffic", "expected", "like one with traffic"])
def test_a_roce_port_pages_once_it_is_known_to_carry_rdma(tree, serve, reason):
    port, other = (tree.roce(name, used=False).port() for name in ("mlx5_0", "mlx5_1"))
    daemon = serve(prompt(expect=[{"match": "mlx5_0", "active_ports": 1}] if reason == "expected" else []))
    if reason != "expected":
        assert roles(settle(daemon))["mlx5_0/1"] == "no_rdma"
        (port if reason == "traffic" else other).update(TRAFFIC)
    daemon.wait_until(lambda scrape: roles(scrape)["mlx5_0/1"] == "rail", "the port to count as a rail")
    port.set_up(False)
    assert_alerts(daemon, ("RdmaPortDown", "mlx5_0", "critical"))


def test_that_a_port_carried_rdma_is_remembered_when_its_counters_start_again(tree, serve):
    port = tree.roce("mlx5_0").port()
    daemon = serve(prompt())
    settle(daemon)
    daemon.stop()
    port.update(dict.fromkeys(TRAFFIC, 0))
    port.set_up(False)
    assert_alerts(daemon.start(), ("RdmaPortDown", "mlx5_0", "critical"))


@pytest.mark.parametrize("config, wanted", [
    ({}, []), ({"devices": {"virtual_functions": ["vf"]}}, [("RdmaDeviceMissing", "vf", "critical")])],
    ids=["taken by a pod", "named in the config"])
def test_a_hosts_virtual_function_that_vanishes(mixed, sysfs, serve, config, wanted):
    daemon = serve(prompt(**config))
    settle(daemon)
    sysfs.remove_device("vf")
    daemon.wait_until(lambda scrape: "vf" not in scrape.devices(), "the function to be gone")
    assert_alerts(daemon, *wanted)


def test_a_guest_may_lose_its_front_end_function_but_not_its_rail(tree, sysfs, serve):
    tree.roce("front", gbps=100, used=False, hca_type="MT4122")
    rail = tree.infiniband("back", hca_type="MT4126")
    daemon = serve(prompt())
    assert set(roles(settle(daemon)).values()) == {"virtual_function"}
    sysfs.remove_device("front")
    daemon.wait_until(lambda scrape: "front" not in scrape.devices(), "the function to be gone")
    settle(daemon)
    assert alerts(daemon) == []
    rail.port().set_up(False)
    assert_alerts(daemon, ("RdmaPortDown", "back", "critical"))
    assert diagnoses(daemon)["back"]["cause"] == "link_down"
