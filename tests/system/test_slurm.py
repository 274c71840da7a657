"""The Slurm health check and prolog: under a real Slurm, and with stand-ins for what is slow or hard to cause there."""

import contextlib
import os
import re
import shlex
import shutil

import pytest

from lab import tools
from lab.pci_tree import RATES
from lab.slurm import NAME, Cluster, Node
from lab.verdicts import prompt
from lab.wait import wait_until

RELEASED_SCRIPT = tools.ROOT / "tests/released/health-check-0.1.0.sh"
OURS = "rdmawatch CRITICAL: RdmaPortDown mlx5_0/1"
PROLOGS = "rdmawatch CRITICAL (prolog): RdmaPortDown mlx5_0/1"
SLOW = "rdmawatch WARNING: RdmaLinkDegraded mlx5_0/1"
DRAIN = ["update", f"NodeName={NAME}", "State=DRAIN", f"Reason={OURS}"]
RESUME = ["update", f"NodeName={NAME}", "State=RESUME"]


@pytest.fixture
def node(host):
    with contextlib.closing(Node(host)) as started:
        yield started


@pytest.fixture
def watch(node, sysfs, serve):
    """Starts the node's daemon, and returns a function that takes its port up or down."""
    def start(up=True):
        port = sysfs.add_device("mlx5_0").port()
        daemon = serve({"rules": {"RdmaPortDown": {"for": "0s", "clear_after": "0s"}}})
        node.use(daemon)

        def set_up(up):
            port.set_up(up)
            daemon.wait_until(lambda scrape: bool(scrape.alerts("RdmaPortDown")) != up, "the verdict")

        set_up(up)
        return set_up

    return start


def test_a_dead_port_keeps_a_job_waiting_until_it_is_back(node, watch):
    set_up, slurm = watch(), Cluster(node)
    slurm.wait_for_state("idle")
    set_up(False)
    slurm.wait_for_state("drained", OURS)
    ran = slurm.submit()
    wait_until(lambda: "DRAINED" in slurm.command("squeue", "--noheader", "--format=%r"), "Slurm to hold the job")
    assert not ran.exists()

    set_up(True)
    wait_until(ran.exists, "the job to run")
    slurm.wait_for_state("idle")
    node.wait_for_log("warning", f"{NAME}: drained: {OURS}")
    node.wait_for_log("notice", f"{NAME}: resumed: rdmawatch OK")
    assert node.logged("err") == []


def test_a_lost_subnet_manager_drains_nothing_and_stops_no_job(node, sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    node.use(daemon := serve(prompt()))
    slurm = Cluster(node, Prolog=node.prolog)
    port.write("state", "2: INIT")
    daemon.wait_until(lambda scrape: scrape.alerts("RdmaNoSubnetManager", severity="critical"), "the alert")
    slurm.wait_for_checks()
    wait_until(slurm.submit().exists, "the job to run")
    slurm.wait_for_state("idle")
    node.wait_for_log("notice", "job 1 starts all the same: rdmawatch UNKNOWN: RdmaNoSubnetManager mlx5_0/1")
    assert node.logged("warning") == node.logged("err") == []


def documented_repair():
    """The commands of that section of the manual, without the program's name."""
    section = (tools.ROOT / "docs/slurm.md").read_text().split("## Repairing a node\n")[1].split("\n## ")[0]
    return [shlex.split(command) for command in re.findall(r"^ +\$ sudo rdmawatch (.*)", section, re.M)]


def test_a_degraded_link_drains_and_the_documented_repair_resumes(node, tree, serve):
    start, verify, end = documented_repair()
    port = tree.infiniband("mlx5_0").port()
    node.use(daemon := serve())
    slurm = Cluster(node, Prolog=node.prolog)

    def swap_cable(gbps):
        port.set_up(False)
        daemon.wait_for_value("port_up", 0)
        port.add("counters/link_downed", 2)
        port.write("rate", RATES[gbps])
        port.set_up(True)
        daemon.wait_for_value("port_up", 1)
        daemon.wait_for_polls("counters", "mlx5_0")

    port.write("rate", "10 Gb/sec (4X SDR)")
    slurm.wait_for_state("drained", SLOW)
    ran = slurm.submit()

    node.rdmawatch(*start)
    swap_cable(200)
    assert node.rdmawatch(*verify, check=False).status == 1
    swap_cable(400)
    node.rdmawatch(*verify)
    slurm.wait_for_checks()
    assert slurm.state() == ("drained", SLOW) and not ran.exists()

    node.rdmawatch(*end)
    wait_until(ran.exists, "the job to run")
    slurm.wait_for_state("idle")
    assert (node.logged("warning"), node.logged("err")) == ([f"{NAME}: drained: {SLOW}"], [])


def test_the_prolog_requeues_a_job_before_the_alert_and_the_health_check_resumes(node, sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    node.use(daemon := serve({"rules": {"RdmaPortDown": {"for": "1h"}}}))
    slurm = Cluster(node, Prolog=node.prolog)
    port.set_up(False)
    daemon.wait_for_value("port_up", 0)
    ran = slurm.submit()
    wait_until(lambda: "Restarts=1" in slurm.command("scontrol", "show", "job"), "the job to be requeued", pause=0.1)
    slurm.wait_for_checks()
    slurm.wait_for_state("drained", PROLOGS)
    assert not ran.exists()

    port.set_up(True)
    slurm.wait_for_state("idle")
    # Slurm would let it wait for two minutes. This releases no job that is held.
    slurm.command("scontrol", "update", "JobId=1", "StartTime=now")
    wait_until(ran.exists, "the job to run")
    assert node.logged("warning") == [f"{NAME}: refused job 1: {PROLOGS}", f"{NAME}: drained: {PROLOGS}"]
    assert node.logged("err") == []


def test_an_admins_drain_is_left_alone(node, watch):
    set_up, slurm = watch(), Cluster(node)
    slurm.command("scontrol", "update", f"NodeName={NAME}", "State=DRAIN", "Reason=fan replacement")
    slurm.wait_for_checks()
    for up in False, True:
        set_up(up)
        slurm.wait_for_checks()
        assert slurm.state() == ("drained", "fan replacement")
    assert node.logged("err") == []


@pytest.mark.parametrize("told_by", ["joined option", "variable", "server"])
def test_slurmds_config_is_found_through_a_sites_own_script(node, watch, told_by):
    (node.etc / "slurm").mkdir()
    node.host.write(node.etc / "slurm/slurm.conf", "ClusterName=forgotten\nSlurmctldHost=localhost\nSlurmctldPort=1\n")
    watch(up=False)
    wrapper = program(node.host.scratch() / "wrapper", f"{node.script}; exit")
    Cluster(node, told_by, HealthCheckProgram=wrapper).wait_for_state("drained", OURS)


def test_a_failure_reaches_syslog_and_slurmds_log(node, watch):
    watch()
    node.configure("SLURM_BIN_DIR=/nowhere\n")
    slurm = Cluster(node)
    text = f"{NAME}: cannot find sinfo in /nowhere; set SLURM_BIN_DIR in /etc/rdmawatch/slurm-check.conf"
    node.wait_for_log("err", text)
    line = f"error: health_check failed: rc:1 output:rdmawatch-slurm: {text}"
    wait_until(lambda: line in slurm.slurmd.output(), "slurmd to log it")


def test_as_prolog_and_epilog_it_drains_for_a_port_and_not_for_its_own_failure(node, watch):
    set_up = watch()
    node.configure("RDMAWATCH_BIN_DIR=/nowhere\n")
    slurm = Cluster(node, Prolog=node.script, Epilog=node.script, HealthCheckInterval=0)
    wait_until(slurm.submit().exists, "the job to run")
    wait_until(lambda: len(node.logged("err")) == 2, "both to complain")
    slurm.wait_for_state("idle")

    node.configure("")
    set_up(False)
    wait_until(slurm.submit().exists, "the job, which has its node already, to run")
    slurm.wait_for_state("drained", OURS)


def program(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


class StandIns:
    """sinfo and scontrol, for a node in two partitions."""

    def __init__(self, node, listing="idle|none", **bodies):
        self._node, self.folder = node, node.host.scratch() / "bin"
        self._calls = node.host.scratch() / "calls"
        self._calls.touch()
        for name, body in {"sinfo": f"echo 'sinfo: a warning' >&2; echo 'node|{listing}'; echo 'node|{listing}'",
                           "scontrol": f'printf "%s\\n" "$@" >>{self._calls}', **bodies}.items():
            program(self.folder / name, body)

    def check(self, *args, script=None, **environment):
        """The script's exit status, and the arguments that scontrol has been given."""
        result = self._node.run(script or self._node.script, *args, check=False, **{"PATH": self.folder, **environment})
        return result.status, self.calls()

    def prolog(self, *args):
        return self.check(*args, script=self._node.prolog, SLURM_JOB_ID=41, SLURM_SCRIPT_CONTEXT="prolog_slurmd")

    def calls(self):
        return self._calls.read_text().splitlines()


def test_it_resumes_only_what_it_drained(node, watch):
    set_up = watch()
    for up, listing, expected in [
            (True, f"drained|{OURS}", RESUME),
            (True, f"down|{OURS}", []),
            (True, "drained|fan replacement", []),
            (True, "drained|rdmawatch found a bad cable, keep it out", []),
            (True, "drained|rdmawatch WARNING (no daemon: own reading): RdmaLinkDegraded mlx5_0/1", RESUME),
            (True, "idle|none", []),
            (False, "allocated|none", DRAIN),
            (False, "drained|rdmawatch WARNING: RdmaLinkDegraded mlx5_0/1", DRAIN),
            (False, f"draining|{OURS}", []),
            (False, "drained|fan replacement", [])]:
        set_up(up)
        assert StandIns(node, listing).check() == (0, expected), (up, listing)


def test_it_resumes_nothing_without_the_daemon(node, sysfs):
    sysfs.add_device("mlx5_0")
    assert StandIns(node, f"drained|{OURS}").check("--sysfs-root", sysfs.root) == (1, [])
    node.wait_for_log("err", "while the rdmawatch daemon does not run")


def test_it_resumes_nothing_while_an_alert_is_pending_or_during_maintenance(node, sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    sysfs.add_device("mlx5_1")
    node.use(daemon := serve({"rules": {"RdmaPortDown": {"for": "1h"}}}))
    port.set_up(False)
    wait_until(lambda: "; pending: " in daemon.ask("check", check=False).text, "the alert to be pending")
    assert StandIns(node, f"drained|{OURS}").check() == (0, [])
    port.set_up(True)
    wait_until(lambda: "pending" not in daemon.ask("check", check=False).text, "the port")
    daemon.ask("maintenance", "start", "mlx5_1", "--for", "1h", "--reason", "new cable")
    assert StandIns(node, f"drained|{OURS}").check() == (0, [])
    daemon.ask("maintenance", "end")
    assert StandIns(node, f"drained|{OURS}").check() == (0, RESUME)
    assert node.logged("err") == []


def test_a_lenient_health_check_does_not_undo_the_prologs_drain(node, tree, serve):
    port = tree.infiniband("mlx5_0").port()
    node.use(daemon := serve(prompt()))
    port.write("rate", RATES[200])
    daemon.wait_until(lambda scrape: scrape.alerts("RdmaLinkDegraded"), "the alert")
    node.configure("RDMAWATCH_FAIL_ON=own-fault")
    assert StandIns(node).check() == (0, [*DRAIN[:-1], f"Reason={SLOW}"])
    node.configure("RDMAWATCH_FAIL_ON=critical")
    assert StandIns(node, f"drained|{SLOW}").check() == (0, RESUME)
    status, calls = StandIns(node).prolog()
    assert status == 1
    assert StandIns(node, "drained|" + calls[-1].removeprefix("Reason=")).check() == (0, [])


def test_the_prolog_lets_a_job_start_in_maintenance_and_without_a_daemon(node, watch):
    assert StandIns(node).prolog() == (0, [])
    node.wait_for_log("notice", "job 41 starts all the same: rdmawatch UNKNOWN")
    watch(up=False)
    assert StandIns(node).prolog() == (1, [*DRAIN[:-1], f"Reason={PROLOGS}"])
    node.rdmawatch("maintenance", "start", "--for", "1h", "--reason", "new cable")
    assert StandIns(node).prolog() == (0, [])
    assert node.logged("err") == []


def test_the_prolog_asks_slurm_nothing_on_a_healthy_node(node, watch):
    watch()
    node.configure("SLURM_BIN_DIR=/nowhere")
    assert StandIns(node).prolog() == (0, [])
    assert node.syslog.messages == []


def test_the_prolog_turns_a_job_away_even_if_it_cannot_give_its_reason(node, watch):
    watch(up=False)
    assert StandIns(node, "draining|fan replacement").prolog() == (1, [])
    assert StandIns(node, scontrol="exit 1").prolog() == (1, [])
    node.wait_for_log("err", f"cannot drain the node ({PROLOGS})")


@pytest.mark.parametrize("body, complaint", [
    (None, "cannot find rdmawatch"),
    ("echo no such library >&2; exit 1", "exited with 1: no such library"),
    ("exec sleep 600", "did not finish in 1 s"),
    ("echo 'rdmawatch: The following argument was not expected: --ready' >&2; exit 3", "exited with 3")],
    ids=["missing", "broken", "hung", "version 0.1.0"])
def test_the_prolog_lets_a_job_start_if_the_program_fails(node, body, complaint):
    slurm = StandIns(node, **({"rdmawatch": body} if body else {}))
    node.configure(f"COMMAND_TIMEOUT=1\nRDMAWATCH_BIN_DIR={slurm.folder}\n")
    assert slurm.prolog() == (0, [])
    node.wait_for_log("err", complaint)


def test_copied_alone_the_health_check_works_and_the_prolog_does_no_harm(node, watch):
    watch(up=False)
    node.configure(f"RDMAWATCH_BIN_DIR={node.prefix}/bin")
    assert StandIns(node).check(script=node.script.rename(node.host.scratch() / "copy")) == (0, DRAIN)
    assert StandIns(node).prolog() == (0, [])
    node.wait_for_log("err", "the job starts unchecked")


def test_with_a_program_that_refuses_own_fault_it_drains_for_critical_alerts(node):
    slurm = StandIns(node, rdmawatch=f"""case $* in *critical) echo '{OURS}'; exit 1 ;; esac
        echo 'rdmawatch: --fail-on must be warning or critical' >&2; exit 3""")
    node.configure(f"RDMAWATCH_BIN_DIR={slurm.folder}")
    assert slurm.check() == (0, DRAIN)


def test_the_script_of_the_first_release_still_works(node, watch):
    def check(listing):
        slurm = StandIns(node, sinfo=f"echo '{listing}'")
        return slurm.check(script=RELEASED_SCRIPT, PATH=f"{slurm.folder}:{node.prefix}/bin")

    set_up = watch(up=False)
    assert check("idle|none") == (0, DRAIN)
    node.rdmawatch("maintenance", "start", "--for", "1h", "--reason", "new cable")
    set_up(True)
    assert check(f"drained|{OURS}") == (0, [])
    wait_until(lambda: "1 of 1 ports up" in node.rdmawatch("check", check=False).text, "the port")
    node.rdmawatch("maintenance", "end")
    assert check(f"drained|{OURS}") == (0, RESUME)


def test_a_single_drop_drains_only_on_request(node, sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    node.use(daemon := serve())
    daemon.wait_for_polls("counters", "mlx5_0", count=1)
    port.add("counters/link_downed", 1)
    daemon.wait_until(lambda scrape: scrape.alerts("RdmaLinkDowned"), "the warning")
    drained = 0, [*DRAIN[:-1], "Reason=rdmawatch WARNING: RdmaLinkDowned mlx5_0/1"]
    assert StandIns(node).check() == (0, [])
    assert StandIns(node).check(RDMAWATCH_FAIL_ON="warning") == drained
    node.configure('# Ours.\n\n  RDMAWATCH_FAIL_ON="warning"')
    assert StandIns(node).check() == drained
    assert StandIns(node).check(RDMAWATCH_FAIL_ON="critical") == (0, [])


@pytest.mark.parametrize("start, end", [("", "\n"), ("\ufeff", "\r\n"), ("", "  # ours, isn't it?\n"), ("", "\t#\r\n")])
def test_the_settings_name_the_commands_and_the_config(node, watch, start, end):
    watch(up=False)
    slurm = StandIns(node, sinfo='[ "$SLURM_CONF" = "/site/a #b.conf" ] && echo "node|idle|none"')
    moved = (node.prefix / "bin").rename(node.prefix / "elsewhere")
    node.configure(f"{start}SLURM_BIN_DIR={slurm.folder}{end}RDMAWATCH_BIN_DIR={moved}{end}"
                   f"SLURM_CONF='/site/a #b.conf'{end}")
    assert slurm.check(PATH="", SLURM_CONF="/other.conf") == (0, DRAIN)


@pytest.mark.parametrize("text, mode, complaint", [
    ("RDMAWATCH_FAIL_ON=warn", 0o644, "a bad line of /etc/rdmawatch/slurm-check.conf: RDMAWATCH_FAIL_ON=warn"),
    ("SLURM_BIN_DIR=bin", 0o644, "a bad line"),
    ("SLURM_BIN_DIR=/nowhere", 0o666, "only root may write")])
def test_bad_settings_are_logged_and_stop_a_resume_but_no_drain(node, watch, text, mode, complaint):
    set_up = watch()
    node.configure(text, mode)
    assert StandIns(node, f"drained|{OURS}").check() == (1, [])
    node.wait_for_log("err", complaint)
    set_up(False)
    assert StandIns(node).check() == (1, DRAIN)


@pytest.mark.parametrize("command, body, complaint", [
    ("sinfo", "echo no controller >&2; echo at all >&2; exit 1", "sinfo exited with 1: no controller at all"),
    ("sinfo", "exit 0", "lists this node in no partition"),
    ("sinfo", "exec sleep 600", "sinfo did not finish in 2 s"),
    ("scontrol", "echo refused >&2; exit 1", f"cannot drain the node ({OURS})"),
    ("scontrol", "trap '' TERM; exec sleep 600", "scontrol did not finish in 2 s"),
    ("rdmawatch", "echo no such library >&2; exit 1", "rdmawatch exited with 1: no such library")])
def test_a_command_that_fails_or_hangs_is_logged(node, command, body, complaint):
    slurm = StandIns(node, **{"rdmawatch": f"echo '{OURS}'; exit 1", command: body})
    node.configure(f"COMMAND_TIMEOUT=2\nRDMAWATCH_BIN_DIR={slurm.folder}\n")
    assert slurm.check() == (1, [])
    node.wait_for_log("err", complaint)


def test_an_unknown_status_is_logged_and_changes_nothing(node, sysfs):
    assert StandIns(node, f"drained|{OURS}").check("--sysfs-root", sysfs.root) == (1, [])
    node.wait_for_log("err", "exited with 3: rdmawatch UNKNOWN")


def test_the_working_folder_is_not_searched(node, watch):
    watch(up=False)
    here, meant = StandIns(node), StandIns(node)
    node.run("/usr/bin/env", f"--chdir={here.folder}", node.script, PATH=f".::../bin:{meant.folder}")
    assert (here.calls(), meant.calls()) == ([], DRAIN)


@pytest.mark.parametrize("real_uid, believed", [(0, True), (65534, False)])
def test_only_roots_slurmd_is_believed(node, watch, real_uid, believed):
    if os.getuid() != 0 and not believed:
        tools.cannot_run("only root can start a process as another user")
    watch(up=False)
    beside, in_path = StandIns(node), StandIns(node)
    slurmd = beside.folder.parent / "sbin/slurmd"
    slurmd.parent.mkdir()
    shutil.copy("/bin/sh", slurmd)
    # As with sudo, the caller belongs to a user and the script to root.
    setpriv = tools.installed("setpriv")
    down, up = ([], "") if believed else ([setpriv, f"--ruid={real_uid}"], f"{setpriv} --ruid=0")
    node.run(*down, slurmd, "-pc", f"{up} {node.script}; exit", PATH=in_path.folder)
    assert (beside.calls(), in_path.calls()) == ((DRAIN, []) if believed else ([], DRAIN))
