"""The .deb under a real systemd, which is the first process of a PID namespace in a guest of its own.

The tests follow one installation through its life, and so depend on their order.
"""

import contextlib
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab import tools
from lab.driver import Driver
from lab.exposition import Exposition
from lab.host import Host
from lab.packages import build_packages, portable_package
from lab.soft_roce import ADDRESSES, SoftRoce
from lab.vm import Guest
from lab.wait import wait_until

PORT = 19879
CONFIG_PATH = "/etc/rdmawatch/rdmawatch.yaml"
CONFIG = f"listen: 127.0.0.1:{PORT}\nintervals: {{counters: 1s}}\n"
EDITED_CONFIG = CONFIG + "sources: {verbs_events: true, kernel_log: true}\ncompat: [node_exporter]\n"
# The test waits for neither the host's own units nor the full watchdog time.
LAB_UNITS = {
    "lab.target": "[Unit]\nDefaultDependencies=no\nWants=systemd-journald.service\n",
    "rdmawatch.service.d/lab.conf": "[Unit]\nDefaultDependencies=no\n[Service]\nWatchdogSec=10\nTimeoutAbortSec=1\n",
    "systemd-tmpfiles-setup.service": "",
}
# dpkg gets a database of its own, with only the host's libraries: the whole one is slow to read under emulation.
DATABASE = "var/lib/lab-dpkg"
STANZA = "".join(f"{field}: ${{{field}}}\n" for field in (
    "Package", "Status", "Version", "Architecture", "Provides")) + "Maintainer: lab\nDescription: lab\n\n"


def libraries(host):
    stanzas = host.run(["dpkg-query", "--show", "--showformat", STANZA, "lib*", "zlib*"]).text.split("\n\n")
    return "".join(stanza.replace("Provides: \n", "") + "\n\n" for stanza in stanzas if "ok installed" in stanza)


class System:
    def __init__(self, host, guest):
        self.guest, layer = guest, guest.scratch()
        guest.modprobe("overlay", "ib_uverbs")
        self.roce = SoftRoce(guest)
        self.card = Driver(guest).add("ib0", link_layer="InfiniBand", pma={"symbol_error": 5})
        self._upper = layer / "upper"
        # The packaged config would listen on every address.
        self.put(CONFIG_PATH[1:], CONFIG)
        self.put("etc/machine-id", "1" * 32 + "\n")
        for name, text in LAB_UNITS.items():
            self.put(f"etc/systemd/system/{name}", text)
        self.put(f"{DATABASE}/status", libraries(host))
        self.put(f"{DATABASE}/info/format", "1\n")
        # A host that is itself a container forbids starting services.
        self.put("usr/sbin/policy-rc.d", "#!/bin/sh\n")
        guest.run(f"cd {self._upper}; chmod 755 usr/sbin/policy-rc.d; mkdir {DATABASE}/updates")
        # Only root can read these on the host, and the guest sees files as the user who runs the tests.
        for secret in ("shadow", "gshadow", ".pwd.lock"):
            self.put(f"etc/{secret}", "")
        guest.run(["mkdir", "-p", "-m", "700", self._upper / "var/lib/private"])
        guest.run(["/usr/bin/python3", "-c", "import os, sys; os.setxattr(sys.argv[1], 'trusted.overlay.opaque', b'y')",
                   self._upper / "var/lib/private"])
        boot = guest.copy_in(tools.ROOT / "tests/lab/guest/boot-systemd.sh")
        parent = guest.start(["unshare", "--pid", "--mount", "--cgroup", "--fork", boot, layer])
        self._pid = wait_until(lambda: guest.read(f"/proc/{parent.pid}/task/{parent.pid}/children").strip(), "a child")
        wait_until(lambda: self.run("systemctl", "is-active", "lab.target", check=False).status == 0, "systemd", 180)

    def install(self, package, on_conflict="--refuse-confold,confdef"):
        self.guest.run(["cp", self.guest.copy_in(package), f"/proc/{self._pid.decode()}/root/tmp/package.deb"])
        self.run("dpkg", f"--admindir=/{DATABASE}", on_conflict, "--install", "/tmp/package.deb")

    def configure(self, text):
        self.run("sh", "-c", f'printf %s "$1" >{CONFIG_PATH}', "sh", text)

    def put(self, path, text):
        self.guest.run(["mkdir", "-p", (self._upper / path).parent])
        self.guest.write(self._upper / path, text)

    def run(self, *command, **options):
        return self.guest.run(["nsenter", "--all", "--target", self._pid.decode(), *command], timeout=180, **options)

    def start(self, *command):
        return self.guest.start(["nsenter", "--all", "--target", self._pid.decode(), *command])

    def property(self, name):
        return self.run("systemctl", "show", "--value", "--property", name, "rdmawatch").text.strip()

    def scrape(self):
        return Exposition(self.guest.get(PORT, "/metrics").body)

    def wait_for_restart(self, count):
        wait_until(lambda: self.property("NRestarts") == str(count) and self.property("ActiveState") == "active",
                   f"restart {count}", 180)


def first_and_upgrade(host):
    if old := os.environ.get("RDMAWATCH_OLD_DEB"):
        return old, portable_package("*_amd64.deb")
    return [build_packages(host, "deb", release=release)[".deb"] for release in (1, 2)]


@pytest.fixture(scope="module")
def system():
    with contextlib.closing(Host()) as host, ThreadPoolExecutor(1) as builder:
        packages = builder.submit(first_and_upgrade, host)
        system = System(host, Guest(host, "6.1"))
        first, system.upgrade = packages.result()
        system.install(first, "--force-confold")
        assert system.property("ActiveState") == "active", system.run("journalctl", "--no-pager").text
        yield system


def wait_for_value(system, metric, value, **labels):
    wait_until(lambda: system.scrape().value(metric, **labels) == value, f"{metric}{labels} to be {value}")


def test_the_package_starts_only_the_hardened_service_which_reads_the_kernel(system):
    units = system.run("systemctl", "list-unit-files", "--no-legend", "--state=enabled", "rdmawatch*").text
    assert [line.split()[0] for line in units.splitlines()] == ["rdmawatch.service"]
    assert "path=/usr/bin/rdmawatch " in system.property("ExecStart")
    status = system.run("cat", f"/proc/{system.property('MainPID')}/status").text
    assert "Uid:\t0\t" not in status and "CapEff:\t0000000000000000" in status and "Seccomp:\t2" in status
    wait_until(lambda: system.guest.get(PORT, "/-/ready").status == 200, "the daemon to be ready")

    wait_for_value(system, "port_symbol_errors_total", 5, device="ib0")
    system.roce.write_traffic(messages=20)
    wait_until(lambda: (system.scrape().value("port_transmit_packets_total", device="rxe0") or 0) >= 20, "the traffic")
    assert system.scrape().value("source_up", source="ethtool", device="rxe0") == 1
    assert json.loads(system.run("rdmawatch", "check", "--json", check=False).text)["source"] == "daemon"


def test_a_reload_reports_a_bad_config_and_takes_a_good_one(system):
    before = system.property("MainPID")
    system.configure("intervls: {}")
    assert system.run("systemctl", "reload", "rdmawatch", check=False).status != 0
    assert b"node_infiniband_" not in system.scrape().data
    system.configure(EDITED_CONFIG)
    system.run("systemctl", "reload", "rdmawatch")
    wait_until(lambda: b"node_infiniband_" in system.scrape().data, "the new setting")
    assert system.property("MainPID") == before


def test_it_is_restarted_after_a_kill_and_after_a_stall_and_keeps_its_baseline(system):
    system.run("rdmawatch", "baseline", "save", "kept", "--use")
    for count, signal in enumerate(["KILL", "STOP"], start=1):
        system.run("sh", "-c", f"kill -{signal} {system.property('MainPID')}")
        system.wait_for_restart(count)
        assert system.scrape().value("baseline_timestamp_seconds", baseline="kept") is not None


def test_an_upgrade_restarts_it_and_keeps_the_config_and_the_baseline(system):
    system.card.port().set_pma({"symbol_error": 12})
    saved = system.scrape().value("baseline_timestamp_seconds", baseline="kept")
    before = system.property("MainPID")
    # The upgrade's restart brings these in for the next test.
    system.run("sh", "-ec", "cd /usr/share/rdmawatch/systemd/drop-ins;"
               "cp *.conf /etc/systemd/system/rdmawatch.service.d")
    system.install(system.upgrade)
    after = system.property("MainPID")
    assert after not in (before, "0")
    assert system.run("readlink", f"/proc/{after}/exe").text == "/usr/bin/rdmawatch\n"
    assert system.run("cat", CONFIG_PATH).text == EDITED_CONFIG
    assert saved and system.scrape().value("baseline_timestamp_seconds", baseline="kept") == saved
    wait_for_value(system, "baseline_delta", 7, device="ib0", counter="port_symbol_errors")


def test_the_drop_ins_grant_what_their_sources_need(system):
    status = system.run("cat", f"/proc/{system.property('MainPID')}/status").text
    assert "Uid:\t0\t" not in status and "CapEff:\t0000000400003000" in status
    wait_for_value(system, "resources", 1, device="rxe0", resource="ctx")
    system.guest.write("/dev/kmsg", "rxe0: unrecoverable hardware error\n")
    wait_until(lambda: system.scrape().alerts("RdmaDriverFault"), "the kernel's message")


def test_with_its_drop_in_it_names_another_users_job(system):
    program = (tools.ROOT / "tests/lab/guest/hold_queue_pair.py").read_text()
    job = system.start("/usr/bin/python3", "-IS", "-c", program, "rxe0", "nothing",
                       "/sys/fs/cgroup/slurm/job_4711/step_0")
    wait_until(job.output, "the queue pair", 60)
    assert job.output() == "holding\n"
    wait_for_value(system, "workload_info", 1, device="rxe0", hpc_job=4711)
    system.run("sh", "-c", "echo 1 >/sys/fs/cgroup/slurm/cgroup.kill")


def test_with_their_drop_ins_it_listens_to_lldp_and_probes(system):
    peer = {"address": ADDRESSES["rxe1"], "from": ADDRESSES["rxe0"]}
    system.configure(CONFIG + f"sources: {{lldp: true}}\nprobe: {json.dumps({'respond': True, 'peers': [peer]})}\n")
    system.run("systemctl", "restart", "rdmawatch")
    wait_for_value(system, "probe_up", 1, peer=peer["address"])
    wait_until(lambda: b" 88cc " in system.guest.read("/proc/net/packet"), "a socket for LLDP")


def test_the_fabric_service_starts_without_a_subnet_and_says_why_it_is_blind(system):
    unit = "rdmawatch-fabric"
    system.configure(CONFIG + "fabric: {listen: '127.0.0.1:19880'}\nrules: {RdmaSourceStale: {for: 0s}}\n")
    system.run("sh", "-ec", f"cd /etc/systemd/system; mkdir {unit}.service.d;"
               f"cp rdmawatch.service.d/lab.conf {unit}.service.d; systemctl start {unit}; systemctl reload {unit}")
    group, status = system.run("sh", "-ec", "getent group rdmawatch-umad | cut -d: -f3;"
                               f"cat /proc/$(systemctl show --value -p MainPID {unit})/status").text.split("\n", 1)
    assert "Uid:\t0\t" not in status and "CapEff:\t0000000000000000" in status
    assert group in status.split("Groups:")[1].splitlines()[0].split()
    wait_until(lambda: b"ib_umad" in system.run(
        "rdmawatch", "check", "--socket", f"/run/{unit}/rdmawatch.sock", check=False).stdout, "the reason")
    assert Exposition(system.guest.get(19880, "/metrics").body).value("fabric_up") == 0
