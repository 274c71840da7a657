"""`audit`, `probe` and `burst` as far as they need no kernel: usage, the demo, and a fake tree."""

import pytest

# No test here gets as far as to call it.
PEER = "127.0.0.1"


@pytest.mark.parametrize("command", ["audit", "burst", "probe latency", "probe bandwidth"])
def test_help_has_an_example(host, command):
    assert f"rdmawatch {command}" in host.cli(*command.split(), "--help").text.partition("Example:")[2]


@pytest.mark.parametrize("command, named", [
    ("audit --demo --lldp soon", "soon"),
    ("burst --demo", "port"),
    ("burst mlx5_0/1 --demo --duration 61s", "--duration"),
    ("burst mlx5_0/1 --demo --interval 0ms", "--interval"),
    ("burst mlx5_0/1 --demo --threshold fast", "fast"),
    ("probe latency", "peer"),
    ("probe latency 127.0.0.256", "127.0.0.256"),
    (f"probe latency {PEER} --count 0", "--count"),
    (f"probe latency {PEER} --transport uc", "--transport"),
    (f"probe latency {PEER} --dscp 64", "--dscp"),
    ("probe latency --listen", "--allow"),
    (f"probe latency --listen --allow {PEER}/33", "/33"),
    (f"probe bandwidth {PEER} --duration 61s", "--duration"),
    (f"probe bandwidth {PEER} --queue-pairs 17", "--queue-pairs"),
    (f"probe bandwidth {PEER} --size 1048577", "--size")])
def test_mistakes_are_named(host, command, named):
    result = host.cli(*command.split(), check=False)
    # As for `check`, a typo must not pass for a verdict on the node.
    assert (result.status, result.stdout) == (3 if command.startswith("audit") else 2, b"")
    assert named in result.stderr.decode().lower()


@pytest.mark.parametrize("config, named", [
    ("roce: {priority: 8}", "priority"), ("roce: {dscp: 64}", "dscp"), ("probe: {peers: [node7]}", "node7"),
    ("probe: {allow: [127.0.0.0/33]}", "/33"), ("expect: [{pkeys: [0x10000]}]", "pkeys"),
    ("expect: [{mtu: 1500}]", "mtu"), ("expect: [{gid: {scope: far}}]", "far")])
def test_mistakes_in_the_config_are_named(host, config, named):
    path = host.scratch() / "config.yaml"
    path.write_text(config)
    result = host.cli("config", "check", path, check=False)
    assert result.status == 2 and named in result.stderr.decode()
    assert "unknown key" not in result.stderr.decode()


@pytest.mark.parametrize("command, filled", [("audit", "ports"), ("burst mlx5_0/1 --duration 200ms", "samples")])
def test_the_demo_has_results_and_is_marked(host, command, filled):
    assert "simulated" in host.cli(*command.split(), "--demo", check=False).text.lower()
    report = host.cli(*command.split(), "--demo", "--json", check=False).json()
    assert report["simulated"] is True and report[filled]


def test_burst_says_what_it_cannot_see(host, sysfs):
    sysfs.add_device("mlx5_0")
    text = " ".join(host.cli("burst", "mlx5_0/1", "--duration", "50ms", "--sysfs-root", sysfs.root).text.split())
    assert "microbursts" in text and "pause and ECN" in text


@pytest.mark.parametrize("args, named", [
    (["mlx5_7/1"], b"mlx5_7"), (["mlx5_0/1", "--csv", "/dev/null/burst.csv"], b"burst.csv")])
def test_burst_names_a_missing_port_or_a_file_it_cannot_write(host, sysfs, args, named):
    sysfs.add_device("mlx5_0")
    result = host.cli("burst", *args, "--duration", "50ms", "--sysfs-root", sysfs.root, check=False)
    assert result.status > 0 and named in result.stderr
