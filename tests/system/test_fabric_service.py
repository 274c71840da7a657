"""What systemd hears from the fabric daemon, and the unit, udev rule and group that it ships with."""

import contextlib
import fnmatch
import re
import signal

from lab import tools, topology
from lab.ibsim import Subnet
from lab.notify import notifications

FOLDER = tools.ROOT / "systemd"
UNIT = FOLDER / "rdmawatch-fabric.service"


def setting(key):
    return re.findall(rf"^{key}=(.*)", UNIT.read_text(), re.M)


def test_it_reports_readiness_faults_and_reloads_where_the_unit_expects(host):
    folder = host.scratch()
    with notifications(folder / "notify") as hear, contextlib.closing(Subnet(topology.small())) as subnet:
        def command(key):
            """The unit's own, with its runtime folder moved."""
            words = setting(key)[0].replace(f"/run/{setting('RuntimeDirectory')[0]}/", f"{folder}/").split()
            return [host.rdmawatch, *words[1:]]

        config = subnet.file("rules: {RdmaFabricSubnetManager: {for: 0s}}\n")
        daemon = subnet.host.start([
            *subnet.launcher(), f"NOTIFY_SOCKET={folder}/notify", "WATCHDOG_USEC=500000", f"RUNTIME_DIRECTORY={folder}",
            f"STATE_DIRECTORY={folder}", *command("ExecStart"), "--config", config, "--listen", "127.0.0.1:0"])
        hear("READY=1")
        assert hear("RdmaFabricSubnetManager").startswith("WATCHDOG=1\nSTATUS=critical")
        for text, status in [("{}", 0), ("fabric: {windw: 1}", 2)]:
            host.write(config, text)
            assert host.run(command("ExecReload"), check=False).status == status
            hear("RELOADING=1")
            hear("READY=1")
        daemon.signal(signal.SIGTERM)
        hear("STOPPING=1")
        assert daemon.wait() == 0


def test_the_unit_is_hardened(host):
    report = host.run([tools.installed("systemd-analyze"), "security", "--offline=true", UNIT]).text
    assert float(re.search(r"Overall exposure level for \S+: ([\d.]+)", report)[1]) <= 2.0


def test_only_this_service_gets_the_umad_devices_and_never_issm(host):
    (group,) = setting("SupplementaryGroups")
    root = host.scratch()
    (root / "etc").mkdir()
    host.run([tools.installed("systemd-sysusers"), f"--root={root}", FOLDER / "sysusers/rdmawatch.conf"])
    assert re.fullmatch(rf"{group}:x:\d+:\n", (root / "etc/group").read_text())

    (rule,) = re.findall(r"^[^#\n].*", (FOLDER / "90-rdmawatch-umad.rules").read_text(), re.M)
    keys = dict(re.findall(r'(\w+==?)"([^"]*)"', rule))
    assert fnmatch.filter(["umad0", "umad12", "issm0", "uverbs0"], keys.pop("KERNEL==")) == ["umad0", "umad12"]
    assert keys == {"SUBSYSTEM==": "infiniband_mad", "GROUP=": group, "MODE=": "0660"}

    units = [*FOLDER.glob("*.service"), *FOLDER.glob("drop-ins/*")]
    assert [unit for unit in units if re.search(f"{group}|infiniband_mad|char/231", unit.read_text())] == [UNIT]
    assert setting("DevicePolicy") == ["closed"]
    # The kernel gives issm the minors from 64, and uverbs those from 192.
    assert setting("DeviceAllow") == [f"/dev/char/231:{minor} rw" for minor in range(32)]
