"""The shipped unit under a real systemd, which is the first process of a PID namespace in a guest of its own."""

import contextlib
import json

import pytest

from lab import tools
from lab.exposition import Exposition
from lab.host import Host
from lab.soft_roce import SoftRoce
from lab.vm import Guest
from lab.wait import wait_until

PORT = 19879
CONFIG = f"""
listen: 127.0.0.1:{PORT}
sources: {{verbs_events: true, kernel_log: true}}
intervals: {{counters: 1s}}
"""
# The test waits for neither the host's own units nor the full watchdog time.
LAB_UNITS = {
    "lab.target": "[Unit]\nDefaultDependencies=no\nWants=systemd-journald.service\n",
    "rdmawatch.service.d/lab.conf": "[Unit]\nDefaultDependencies=no\n[Service]\nWatchdogSec=15\nTimeoutAbortSec=1\n",
    "systemd-tmpfiles-setup.service": "",
}


class System:
    def __init__(self, guest):
        self.guest, layer = guest, guest.scratch()
        self._upper = layer / "upper"
        self.put("etc/rdmawatch/rdmawatch.yaml", CONFIG)
        self.put("etc/machine-id", "1" * 32 + "\n")
        units = LAB_UNITS | {"rdmawatch.service": (tools.ROOT / "systemd/rdmawatch.service").read_text()}
        units |= {f"rdmawatch.service.d/{path.name}": path.read_text()
                  for path in (tools.ROOT / "systemd/drop-ins").iterdir()}
        for name, text in units.items():
            self.put(f"etc/systemd/system/{name}", text)
        guest.run(["install", "-D", guest.rdmawatch, self._upper / "usr/bin/rdmawatch"])
        boot = guest.copy_in(tools.ROOT / "tests/lab/guest/boot-systemd.sh")
        parent = guest.start(["unshare", "--pid", "--mount", "--cgroup", "--fork", boot, layer])
        self._pid = wait_until(lambda: guest.read(f"/proc/{parent.pid}/task/{parent.pid}/children").strip(), "a child")
        wait_until(lambda: self.run("systemctl", "is-active", "lab.target", check=False).status == 0, "systemd", 180)

    def put(self, path, text):
        self.guest.run(["mkdir", "-p", (self._upper / path).parent])
        self.guest.write(self._upper / path, text)

    def run(self, *command, **options):
        return self.guest.run(["nsenter", "--all", "--target", self._pid.decode(), *command], timeout=180, **options)

    def property(self, name):
        return self.run("systemctl", "show", "--value", "--property", name, "rdmawatch").text.strip()

    def scrape(self):
        return Exposition(self.guest.get(PORT, "/metrics").body)

    def wait_for_restart(self, count):
        wait_until(lambda: self.property("NRestarts") == str(count) and self.property("ActiveState") == "active",
                   f"restart {count}", 180)


@pytest.fixture(scope="module")
def system():
    with contextlib.closing(Host()) as host:
        guest = Guest(host, "6.1")
        guest.modprobe("overlay", "ib_uverbs")
        SoftRoce(guest)
        system = System(guest)
        started = system.run("systemctl", "start", "rdmawatch", check=False)
        assert started.status == 0, system.run("journalctl", "--no-pager").text
        yield system


def test_the_hardened_service_reads_the_kernel_with_what_its_drop_ins_grant(system):
    wait_until(lambda: system.scrape().value("port_transmit_packets_total", device="rxe0") is not None, "counters")
    status = system.run("cat", f"/proc/{system.property('MainPID')}/status").text
    assert "Uid:\t0\t" not in status and "CapEff:\t0000000400001000" in status
    assert system.scrape().value("source_up", source="ethtool", device="rxe0") == 1
    wait_until(lambda: system.scrape().value("resources", device="rxe0", resource="ctx") == 1, "an open device")
    system.guest.write("/dev/kmsg", "rxe0: unrecoverable hardware error\n")
    wait_until(lambda: system.scrape().alerts("RdmaDriverFault"), "the kernel's message")
    assert json.loads(system.run("rdmawatch", "check", "--json", check=False).text)["source"] == "daemon"


def test_a_reload_reports_a_bad_config(system):
    def reload_with(text):
        system.run("sh", "-c", 'printf %s "$1" >/etc/rdmawatch/rdmawatch.yaml', "sh", text)
        return system.run("systemctl", "reload", "rdmawatch", check=False).status

    before = system.property("MainPID")
    assert reload_with("intervls: {}") != 0
    assert reload_with(CONFIG) == 0
    assert system.property("MainPID") == before


def test_it_is_restarted_after_a_kill_and_after_a_stall_and_keeps_its_baseline(system):
    system.run("rdmawatch", "baseline", "save", "kept", "--use")
    for count, signal in enumerate(["KILL", "STOP"], start=1):
        system.run("sh", "-c", f"kill -{signal} {system.property('MainPID')}")
        system.wait_for_restart(count)
        assert system.scrape().value("baseline_timestamp_seconds", baseline="kept") is not None
