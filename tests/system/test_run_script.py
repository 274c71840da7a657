"""What scripts/run.sh decides, with stand-ins for apt, CMake and the daemon."""

import os
import shutil
from pathlib import Path

import pytest

from lab.tools import ROOT

HAS_RDMA = any(Path("/sys/class/infiniband").glob("*"))
LOOPBACK = ["--listen", "127.0.0.1:19879"]


@pytest.fixture
def run_script(host):
    checkout = host.scratch() / "a checkout"
    shutil.copytree(ROOT / "scripts", checkout / "scripts")

    def run(*args, missing="", apt_status=0):
        stand_ins = {
            "build/rdmawatch": 'printf "%s\\n" "$@"',
            "bin/cmake": "",
            "bin/sudo": 'exec "$@"',
            "bin/apt-get": f'echo "apt-get $*"; exit {apt_status}',
            "bin/dpkg-query": f'for package; do :; done; [ "$package" != "{missing}" ] && echo installed'}
        for name, body in stand_ins.items():
            (checkout / name).parent.mkdir(exist_ok=True)
            (checkout / name).write_text(f"#!/bin/sh\n{body}\n")
            (checkout / name).chmod(0o755)
        return host.run(["env", f"PATH={checkout}/bin:{os.defpath}", checkout / "scripts/run.sh", *args], check=False)

    return run


@pytest.mark.parametrize("args, added", [
    (["--demo"], LOOPBACK), (["--sysfs-root", "/a b"], LOOPBACK), (["--replay=file"], LOOPBACK),
    (["--listen=127.0.0.1:0", "--demo"], []), (["--listen", "127.0.0.1:0", "--demo"], [])])
def test_passes_arguments_on_and_listens_on_loopback(run_script, args, added):
    result = run_script(*args)
    assert result.text.splitlines() == ["serve", *args, *added]
    assert result.stderr == b""


def test_adds_demo_and_says_so_only_without_rdma(run_script):
    result = run_script()
    assert result.text.splitlines() == ["serve", *LOOPBACK] + ([] if HAS_RDMA else ["--demo"])
    assert (b"no RDMA device" in result.stderr) != HAS_RDMA


def test_installs_only_what_is_missing(run_script):
    result = run_script("--demo", missing="libmnl-dev")
    assert result.status == 0 and b"install -y --no-install-recommends libmnl-dev\n" in result.stderr


def test_says_what_to_do_when_it_cannot_install(run_script):
    result = run_script("--demo", missing="libmnl-dev", apt_status=100)
    assert (result.status, result.stdout) == (1, b"")
    assert b"as root, run: " in result.stderr
