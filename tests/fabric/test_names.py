"""How a node is spelled, node name maps, and key files."""

import pytest

from lab import topology
from lab.fabric import Scan, complaints, ends, mentions

SMALL = topology.small()
H3 = SMALL["H3"].guid
KEY = 0x1badc0de5ec2e7a1
KEY_SPELLINGS = [f"{KEY:x}", str(KEY)]


@pytest.fixture
def described(managed):
    layout = topology.small()
    for name, description in {"H1": "gpu1 mlx5_0", "H2": "gpu1 mlx5_1", "H3": "gpu17 mlx5_0", "H4": "gpu17x",
                              "S2": "MF0;leaf2:MQM8700/U1"}.items():
        layout[name].description = description
    return managed(layout)


def selected(subnet, *args):
    return [(port["lid"], port["port"]) for port in subnet.fabric("counters", *args, "--json").json()["ports"]]


def names(subnet, name_map):
    nodes = subnet.fabric("nodes", "--json", "--node-name-map", subnet.file(name_map)).json()["nodes"]
    return {node["description"]: node["name"] for node in nodes if node["name"] != node["description"]}


def test_every_spelling_of_a_host(described):
    for spelling in ["13", "0xd", "0x000D", f"{H3:#x}", f"{H3:#018x}", f"0x{H3 + 1:X}", "fe80::2:c903:b0:d1",
                     "fe80:0000:0000:0000:0002:c903:00b0:00d1", "gpu17 mlx5_0", "gpu17", "gpu17/1", "13/1"]:
        assert selected(described, spelling) == [(13, 1)], spelling
        if "/" not in spelling:
            assert described.fabric("path", 11, spelling, "--json").json()["hops"][-1]["to"]["lid"] == 13, spelling


def test_a_name_with_a_slash_in_it(described):
    assert selected(described, "MF0;leaf2:MQM8700/U1") == [(2, port) for port in (1, 2, 3, 4)]
    assert selected(described, "MF0;leaf2:MQM8700/U1/3") == [(2, 3)]


def test_any_lid_of_a_range(managed):
    assert selected(managed(None, "--lmc", 2), "10") == [(8, 1)]


def test_a_hosts_name_stands_for_all_its_adapters(described):
    assert selected(described, "gpu1") == selected(described, "gpu1 mlx5_0") + selected(described, "gpu1 mlx5_1")


def test_a_name_that_two_nodes_have_is_refused(managed):
    layout = topology.small()
    layout["H1"].description = layout["H2"].description = "localhost mlx5_0"
    subnet = managed(layout)
    for name in "localhost", "localhost mlx5_0":
        result = subnet.fabric("counters", name, check=False)
        assert result.status != 0 and mentions(complaints(result), *(f"{layout[n].guid:#018x}" for n in ("H1", "H2")))


def test_a_node_or_port_that_is_not_there_is_named(described):
    for spelling, culprit in [("gpu", "gpu"), ("99", "99"), ("0x0000d", "0x0000d"), ("fe80::99", "fe80::99"),
                              ("S1/9", "9"), ("gpu17/2", "2")]:
        result = described.fabric("counters", spelling, check=False)
        assert result.status == 1 and mentions(complaints(result), culprit), spelling
        assert result.stdout == b""


@pytest.mark.parametrize("name_map", [
    f'{H3:#018x} "rack 7 top"\n',
    f'{H3:#x}\t"rack 7 top"',
    f'# nodes\r\n\r\n{H3:#018x} "rack 7 top"\r\n',
    f'\ufeff{H3:#018x} "rack 7 top"\n',
    f'  # indented\n  {H3:#018x}   "rack 7 top"  # moved in May\n',
    f'0x{H3:016X} "rack 7 top"\n0x1234 "not on this subnet"\n',
], ids=["plain", "tab and no newline", "CRLF", "BOM", "comments", "upper case and a stranger"])
def test_node_name_maps_as_people_save_them(subnet, name_map):
    assert names(subnet, name_map) == {"H3": "rack 7 top"}


@pytest.mark.parametrize("line", ['H3 "name"', f"{H3:#x}", f'{H3:#x} "open', f'{H3:#x}123456 "too long"'])
def test_a_bad_line_of_the_map_is_refused_with_its_number(subnet, line):
    path = subnet.file(f'# nodes\n0x1 "good"\n{line}\n')
    result = subnet.fabric("nodes", "--node-name-map", path, check=False)
    assert result.status == 2 and f"{path}:3" in complaints(result)


def test_a_map_that_is_missing_or_too_large_is_named(subnet):
    for path in subnet.host.scratch() / "missing", subnet.file("# padding\n" * 1700000):
        result = subnet.fabric("nodes", "--node-name-map", path, check=False)
        assert result.status == 2 and f"{path}:" in complaints(result)


def test_mapped_names_select_nodes_and_show_everywhere(subnet):
    mapped = ["--node-name-map", subnet.file(f'{H3:#x} "gpu17"\n{SMALL["S2"].guid:#x} "leaf #2"\n')]
    assert selected(subnet, "gpu17", *mapped) == selected(subnet, "H3", *mapped) == [(13, 1)]
    assert {"leaf #2/1", "gpu17/1"} in map(ends, subnet.fabric("links", "--json", *mapped).json()["links"])
    for command in ["routes"], ["path", "H1", "gpu17"], ["sa", "nodes"], ["sa", "node", f"{H3:#x}"]:
        assert mentions(subnet.fabric(*command, *mapped).text, "gpu17"), command
    expect = [{"match": "gpu*", "speed": "HDR"}]
    scan = Scan(subnet, config={"fabric": {"node_name_map": str(mapped[1]), "expect": expect}})
    scan.expect("slow_link", "warning", "leaf #2", "gpu17")


def assert_no_key(*outputs):
    for output in outputs:
        assert not any(key.encode() in output.lower() for key in KEY_SPELLINGS)


def test_keys_show_in_no_output(managed, serve_fabric):
    subnet = managed(settings=[f"m_key {KEY:#x}", f"sa_key {KEY:#x}"])
    files = {"m_key_file": str(subnet.file(f"{KEY:#x}\r\n")), "sa_key_file": str(subnet.file(f" {KEY}"))}
    flags = ["--m-key-file", files["m_key_file"], "--sa-key-file", files["sa_key_file"]]
    folder = subnet.host.scratch()
    for command in ["scan", "--interval", "100ms", "-o", folder], ["nodes"], ["sa", "members"], ["sa", "managers"]:
        for form in [], ["--json"]:
            result = subnet.fabric(*command, *flags, *form)
            assert_no_key(result.stdout, result.stderr)
    assert_no_key((folder / "scan.log").read_bytes(), *(file.read_bytes() for file in folder.iterdir()))

    daemon = serve_fabric(subnet, config={"fabric": files})
    assert_no_key(*(daemon.get(path).body for path in ("/", "/metrics", "/api/v1/fabric")),
                  daemon.process.output().encode(), *(file.read_bytes() for file in daemon.state_dir.rglob("*.*")),
                  subnet.host.cli("config", "print", "--config", daemon.config_path).stdout)


@pytest.mark.parametrize("content", [f"m_key {KEY:#x}", f"{KEY:#x}ff", ""], ids=["words", "too long", "empty"])
@pytest.mark.parametrize("flag", ["--m-key-file", "--sa-key-file"])
def test_a_bad_key_file_is_named_but_not_quoted(subnet, flag, content):
    path = subnet.file(content)
    result = subnet.fabric("sa", "nodes", flag, path, check=False)
    assert result.status == 2 and f"{path}:" in complaints(result)
    assert_no_key(result.stdout, result.stderr)
