"""The Slurm health check, with stand-ins for Slurm's commands, and node-problem-detector's command line."""

import json

import pytest

from lab import tools
from lab.wait import wait_until

OURS = "rdmawatch CRITICAL: RdmaPortDown mlx5_0/1"
DRAIN = ["update", "NodeName=node7", "State=DRAIN", f"Reason={OURS}"]
RESUME = ["update", "NodeName=node7", "State=RESUME"]


@pytest.fixture
def node(sysfs, serve):
    """Starts a daemon whose port is up or has gone down."""
    def start(up):
        port = sysfs.add_device("mlx5_0").port()
        daemon = serve({"rules": {"RdmaPortDown": {"for": "0s"}}})
        port.set_up(up)
        wait_until(lambda: up or daemon.scrape().alerts("RdmaPortDown"), "the alert")
        return daemon

    return start


def health_check(host, listing, *args):
    """The arguments that scontrol was given."""
    folder = host.scratch()
    (folder / "rdmawatch").symlink_to(tools.binary())
    (folder / "calls").touch()
    for name, body in {"sinfo": f"echo '{listing}'; echo '{listing}'",
                       "scontrol": f'printf "%s\\n" "$@" >>{folder}/calls'}.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    host.run(["env", f"PATH={folder}", "SLURMD_NODENAME=node7", tools.ROOT / "packaging/slurm/health-check.sh", *args])
    return (folder / "calls").read_text().splitlines()


@pytest.mark.parametrize("up, listing, expected", [
    (False, "allocated|none", DRAIN),
    (False, f"draining|{OURS}", []),
    (False, "drained|fan replacement", []),
    (True, f"drained|{OURS}", RESUME),
    (True, f"down|{OURS}", []),
    (True, "drained|fan replacement", []),
    (True, "drained|rdmawatch found a bad cable, keep it out", []),
    (True, "drained|rdmawatch WARNING (no daemon: own reading): RdmaLinkDegraded mlx5_0/1", RESUME),
    (True, "idle|none", []),
])
def test_slurm_resumes_only_what_it_drained(host, node, up, listing, expected):
    assert health_check(host, listing, "--socket", node(up).socket) == expected


def test_slurm_resumes_nothing_without_the_daemon(host, sysfs):
    sysfs.add_device("mlx5_0")
    assert health_check(host, f"drained|{OURS}", "--sysfs-root", sysfs.root) == []


def test_node_problem_detectors_command_reports_a_problem(node):
    monitor = json.loads((tools.ROOT / "packaging/node-problem-detector/rdmawatch.json").read_text())
    checked = node(up=False).ask(*monitor["rules"][0]["args"], check=False)
    assert (checked.status, checked.text) == (1, "CRITICAL: RdmaPortDown mlx5_0/1\n")
