"""scripts/demo-cluster.sh, used as a newcomer would."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

from lab import real_ports, tools
from lab.wait import wait_until

SCRIPT = tools.ROOT / "scripts/demo-cluster.sh"


def members_of(group):
    found = []
    for process in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(ProcessLookupError):
            found += [process] * (os.getpgid(int(process)) == group)
    return found


@contextlib.contextmanager
def started(log, temporary):
    # With these there, the script builds and fetches nothing.
    real_ports.library()
    for folder in "prometheus", "alertmanager", "opensm", "ibsim", "umad2sim":
        tools.unpacked(folder)
    environment = {**os.environ, "RDMAWATCH_BINARY": str(tools.binary()), "TMPDIR": str(temporary)}
    with open(log, "wb") as output, subprocess.Popen(
            [SCRIPT, "--speed", "15"], stdin=subprocess.PIPE, stdout=output, stderr=output, bufsize=0,
            env=environment, start_new_session=True) as demo:
        try:
            yield demo
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(demo.pid, signal.SIGKILL)
            print(log.read_text())


def test_the_printed_commands_find_the_cable_and_confirm_its_repair_and_ctrl_c_leaves_nothing(host):
    log, temporary = host.scratch() / "log", host.scratch()
    with started(log, temporary) as demo:
        def shown(pattern):
            def search():
                assert demo.poll() is None
                return re.search(pattern, log.read_text())

            return wait_until(search, f"the demo to print {pattern!r}", timeout=180, pause=0.2)

        def follow(words):
            (command,) = re.findall(rf"^  (\./on \w+ rdmawatch {words}.*)", log.read_text(), re.M)
            return host.run(f"cd {folder}; {command}", check=False)

        shown("help, quit")
        folder = Path(shown(r"  cd (.*)")[1])
        assert re.match(r"network: gpu3 mlx5_1/1 <-> leaf1/3 \(serial DEMO0006\)", follow("fleet incident").text)
        for words in "fleet status", "fleet cables":
            assert re.findall(r"gpu\d mlx5_\d", follow(words).text) == ["gpu3 mlx5_1"]
        assert "bad cable" in follow("diagnose").text
        assert "gpu3 mlx5_1" in follow("check").text
        for page in "mgmt", "gpu3":
            assert host.get(int(shown(rf"  {page}  http://127.0.0.1:(\d+)/")[1]), "/").status == 200
        for node in "mgmt", "gpu3":
            assert host.run([folder / "on", node, "rdmawatch", "config", "check"]).text.strip().endswith("is valid.")
        assert host.run([folder / "on", "gpu9", "true"], check=False).status == 2
        assert follow("verify").status == 1
        shown("Alertmanager: page, firing: .*RdmaSymbolErrors")

        assert follow("maintenance start").status == 0
        demo.stdin.write(b"cut gpu9 mlx5_0\nrepair\n")
        shown(r"The nodes are gpu1.*\n(.*\n)*.*Done: repair")
        assert follow("verify").status == 0
        assert follow("maintenance end").status == 0

        demo.stdin.write(b"cut gpu5 mlx5_0\n")
        shown("Job 4712 dies")
        assert len(members_of(demo.pid)) > 10
        os.killpg(demo.pid, signal.SIGINT)
        assert demo.wait(60) == 0
        assert (members_of(demo.pid), list(temporary.iterdir())) == ([], [])
        assert "Traceback" not in log.read_text()


def test_a_wrong_argument_gets_the_usage_before_anything_is_built(host):
    result = host.run([SCRIPT, "--speed", "7"], check=False)
    assert result.status == 1 and b"usage:" in result.stderr
