"""The layer of tests/ports/, as infiniband-diags see it."""

import errno
import re

import pytest

from lab import topology
from lab.port_tools import client

PORT_COUNTERS = 0x12


@pytest.fixture
def ports(subnet, real_ports):
    return real_ports(subnet)


def output(subnet, *command, **options):
    return subnet.tool(*command, **options).stdout.decode()


def values(text, field):
    return re.findall(rf"^\s*{field}:?\.+(.*)$", text, re.M)


def answers(subnet, tool, *args, on=None):
    return subnet.tool(tool, "-t", 100, *args, on=on, check=False).status == 0


def outcomes(ports, **wanted):
    return [request.outcome for request in ports.requests(**wanted)]


def test_left_alone_it_changes_nothing_and_records_all(subnet, real_ports):
    bare = output(subnet, "iblinkinfo")
    ports = real_ports(subnet)
    assert output(subnet, "iblinkinfo") == bare
    assert {request.node for request in ports.requests(kind="smp")} == set(ports.nodes)
    ports.forget()
    subnet.tool("perfquery", 2, 3)
    (request,) = ports.requests(attribute=PORT_COUNTERS)
    assert (request.node, request.port, request.lid, request.p_key, request.outcome) == ("S2", 3, 2, 0xffff, "passed")
    assert ports.violations() == ports.harm() == []


def test_silence_of_a_class_or_a_port(subnet, ports):
    with ports.silence("H3", kind="performance"), ports.silence("S2", port=4):
        assert not answers(subnet, "perfquery", 13, 1)
        assert not answers(subnet, "smpquery", "portinfo", 2, 4)
        assert answers(subnet, "smpquery", "portinfo", 2, 3) and answers(subnet, "smpquery", "nodeinfo", 13)
    assert answers(subnet, "perfquery", 13, 1)


def test_an_answer_after_the_timeout_is_lost(subnet, ports):
    ports.delay(0.2, "H3")
    assert not answers(subnet, "smpquery", "nodeinfo", 13)
    assert set(outcomes(ports, node="H3")) == {"late"}
    subnet.tool("smpquery", "-t", 5000, "nodeinfo", 13)


def test_a_switch_takes_one_request_at_a_time(subnet, ports):
    ports.delay(10, switches=True, one_at_a_time=True)
    client(subnet, "three_at_once")
    assert outcomes(ports) == ["passed", "passed", "late"]
    assert ports.peak_at_node(node="S1") == 3


def test_a_held_master(subnet, ports):
    with ports.hold_master(60):
        assert not answers(subnet, "sminfo") and not answers(subnet, "saquery", "NR", 12)
        assert answers(subnet, "smpquery", "nodeinfo", 11)
    ports.hold_master(0.1)
    assert "SMINFO_MASTER" in output(subnet, "sminfo", "-t", 5000)


def test_busy_for_good_or_at_first(subnet, ports):
    with ports.busy("S2", attribute=0x15):
        assert "status 0x1" in subnet.tool("smpquery", "-e", "portinfo", 2, 1, check=False).stderr.decode()
    ports.forget()
    ports.busy("S1", first=2)
    client(subnet, "three_at_once")
    assert outcomes(ports) == ["status", "status", "passed"]


def test_smps_beyond_the_limit_are_dropped(subnet, ports):
    ports.limit_smps(2)
    subnet.tool("ibnetdiscover")
    assert (ports.peak_smps(), ports.count(outcome="vl15")) == (2, 0)
    subnet.tool("ibnetdiscover", "-t", 50, "--outstanding_smps", 6, check=False)
    assert ports.peak_smps() > 2 and ports.count(outcome="vl15")


@pytest.mark.parametrize("lid", [None, 99])
def test_perfquery_follows_a_redirect(subnet, ports, lid):
    subnet.set_counters("H3", 1, SymbolErrorCounter=5)
    ports.redirect("H3", qp=0x77, sl=3, lid=lid)
    assert values(output(subnet, "perfquery", 13, 1), "SymbolErrorCounter") == ["5"]
    assert {(request.outcome, request.lid, request.qp, request.sl) for request in ports.requests(node="H3")} \
        == {("redirected", 13, 1, 0), ("passed", lid or 13, 0x77, 3)}


def test_limited_members_cannot_talk(simulate, real_ports):
    subnet = simulate()
    subnet.start_manager("-P", subnet.file("Default=0x7fff: ALL=limited, SELF=full;"))
    ports = real_ports(subnet)
    assert answers(subnet, "perfquery", 13, 1) and answers(subnet, "perfquery", 11, 1, on="H2")
    assert not answers(subnet, "perfquery", 13, 1, on="H2")
    assert {(request.node, request.p_key, request.outcome) for request in ports.violations()} \
        == {("H3", 0x7fff, "wrong_p_key")}


def test_planted_p_key_tables(subnet, ports):
    ports.p_keys("H1", [0x8005, 0x7fff])
    ports.p_keys("H3", [0x7fff, *[0] * 32, 0x0005])
    assert re.search(r"0: 0x7fff 0x0000.*32: 0x0000 0x0005", output(subnet, "smpquery", "pkeys", 13), re.S)
    assert client(subnet, "own_keys") == ["0x8005", "0x7fff"]
    assert answers(subnet, "perfquery", 13, 1) and not answers(subnet, "perfquery", 14, 1)


def test_keys(subnet, ports):
    ports.keys("H3", m_key=0x1234, vendor_key=0x99)
    assert answers(subnet, "smpquery", "-y", 0x1234, "-D", "nodeinfo", "0,1,3,1") and not ports.violations()
    assert not answers(subnet, "smpquery", "-y", 0x1235, "nodeinfo", 13)
    assert {(request.key, request.outcome) for request in ports.violations()} == {(0x1235, "wrong_m_key")}
    folder = ports.write_key_files()
    (guid,) = values(output(subnet, "smpquery", "-y", 0x1234, "nodeinfo", 13), "PortGuid")
    assert f"{guid} 0x0000000000001234\n" in (folder / "guid2mkey").read_text()
    assert f"{guid} 0x0000000000000099\n" in (folder / "guid2vskey").read_text()
    assert f"{guid}:1 0x0002c90300a00020:1\n" in (folder / "neighbors").read_text()


def test_widths_and_speeds(subnet, ports):
    ports.cable("H3", 1, "HDR100", "HDR split")
    card, switch = (output(subnet, "smpquery", "portinfo", lid, 1) for lid in (13, 2))
    assert values(card + switch, "LinkWidthEnabled") == ["1X or 4X or 2X", "1X or 2X"]
    assert values(card + switch, "LinkWidthActive") == ["2X", "2X"]
    assert values(card + switch, "LinkSpeedExtActive") == ["53.125 Gbps"] * 2
    # These tools are older than XDR, so its fields are read as bytes 56 to 63.
    ports.mode("H4", 1, "XDR")
    assert output(subnet, "smpdump", 14, 0x15, 1).split()[28:32] == ["2900", "0000", "1c30", "0c0c"]


def test_identity(subnet, ports):
    ports.identity("H3", device_id=0x101b, firmware="20.31.1014", psid="MT_0000000222")
    ports.identity("H4", vendor_id=0x1175)
    assert values(output(subnet, "smpquery", "nodeinfo", 13), "DevId") == ["0x101b"]
    assert values(output(subnet, "saquery", "NR", 14), "vendor_id") == ["0x1175"]
    general = output(subnet, "vendstat", "-N", 13)
    assert "20.31.1014" in general and "MT_0000000222" in general
    assert not answers(subnet, "vendstat", "-N", 14)
    assert ports.count(node="H4", harm="foreign_vendor")


def test_tables_come_whole_and_follow_the_subnet(simulate, real_ports):
    layout = topology.fat_tree(leaves=4, spines=2, hosts_per_leaf=4)
    manager = simulate(layout).start_manager()
    subnet = manager.subnet
    real_ports(subnet)
    assert sorted(values(output(subnet, "saquery", "NR"), "NodeDescription")) == sorted(layout.nodes)
    assert sorted(map(int, values(output(subnet, "saquery", "-p", "--slid", 7), "dlid"))) == list(range(1, 23))

    def links():
        text = output(subnet, "saquery", "LR")
        return set(zip(*(map(int, values(text, field)) for field in ("FromLID", "FromPort", "ToLID", "ToPort"))))

    cabled = {(node.lid, port, layout[far.node].lid, far.port)
              for node in layout.nodes.values() for port, far in node.peers.items()}
    assert links() == cabled
    with manager.reconfiguring():
        subnet.console('Unlink "leaf4"[4]')
    assert cabled - links() == {(6, 4, 22, 1), (22, 1, 6, 4)}
    with manager.reconfiguring():
        subnet.console('ReLink "leaf4"[4]')
    assert links() == cabled


def test_whole_tables_hide_what_the_manager_hides(simulate, real_ports):
    layout = topology.small()
    subnet = simulate(layout)
    tenant = ", ".join(f"{layout[name].guid + 1:#x}=full" for name in ("H2", "H3"))
    subnet.start_manager("-P", subnet.file(f"Default=0x7fff: ALL=limited, SELF=full;\nA=0x5: {tenant};"))
    lids = [node.lid for node in layout.nodes.values()]

    def paths(*query):
        text = output(subnet, "saquery", "-p", "--slid", 12, *query, on="H2")
        return list(zip(values(text, "dlid"), values(text, "pkey")))

    one_by_one = [lid for lid in lids if output(subnet, "saquery", "NR", lid, on="H2")]
    known_paths = [path for lid in lids for path in paths("--dlid", lid)]
    real_ports(subnet)
    assert list(map(int, values(output(subnet, "saquery", "NR", on="H2"), "lid"))) == one_by_one == [11, 12, 13]
    assert paths() == known_paths


def test_only_the_service_level_of_the_path_is_heard(subnet, ports):
    ports.service_level("S2", 5)
    assert values(output(subnet, "saquery", "--src-to-dst", "11:2"), "sl") == ["0x5"]
    assert values(output(subnet, "saquery", "-p", "--slid", 11), "sl") == ["0x0", "0x5", *["0x0"] * 4]
    subnet.tool("ibqueryerrors")
    assert set(outcomes(ports, node="S2", kind="performance")) == {"passed"}
    assert not answers(subnet, "perfquery", 2, 1)
    assert {request.outcome for request in ports.violations()} == {"wrong_sl"}


def test_other_devices(subnet, ports):
    ports.add_adapter("mlx5_9", lid=70, manager_lid=30)
    bridge = ports.add_nvswitch_bridge("functions")
    assert output(subnet, "ibstat", "-l").split() == [*bridge, "ibsim0", "mlx5_9"]
    assert re.search(r"Base lid: 70\n.*SM lid: 30\n", output(subnet, "ibstat", "mlx5_9"), re.S)
    assert values(output(subnet, "smpquery", "-C", "mlx5_9", "-D", "portinfo", 0), "SMLid") == ["30"]
    assert not answers(subnet, "smpquery", "-C", "mlx5_9", "nodeinfo", 12)
    assert answers(subnet, "smpquery", "-C", "ibsim0", "nodeinfo", 12)
    assert "PCI_SLOT_NAME=0000:05:00.0" in client(subnet, "first_uevent")


def test_refusals_are_as_libibumad_reports_them(subnet, ports):
    ports.virtual_function()
    assert client(subnet, "refusal") == ["register", str(-errno.EPERM), "EPROTONOSUPPORT"]
    ports.deny()
    assert client(subnet, "refusal") == ["open", str(-errno.EIO), "EACCES"]


def test_a_multi_plane_adapter_is_two_descriptors(subnet, ports):
    ports.multi_plane()
    assert len(set(re.findall(r"Port GUID: (\w+)", output(subnet, "ibstat")))) == 1
    assert client(subnet, "both_planes") == ["smi0", "0x81", "ibsim0", "0x4"]
