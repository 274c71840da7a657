"""The portable packages at work in other systems' roots, which scripts/test-release.sh makes."""

import base64
import json
import os
import re
import signal
import urllib.request

import pytest

from lab import tools
from lab.exposition import Exposition
from lab.packages import portable_package, unpack
from lab.wait import wait_until
from lab.web import HASH, TLS, Site

RULE = "90-rdmawatch-umad.rules"


def prepared(name):
    path = tools.BUILD / "release" / name
    if not path.exists():
        tools.cannot_run(f"{path} is missing; run scripts/test-release.sh")
    return path


def with_tarball(host, system, arch):
    """A copy of that system's root, with the tarball installed as the docs say."""
    root = host.scratch()
    host.run(["cp", "-a", f"{prepared(system)}/.", root])
    (root / "usr/local").mkdir(parents=True, exist_ok=True)
    host.run(["tar", "-C", root / "usr/local", "--strip-components=1", "--no-overwrite-dir", "-xf",
              portable_package(f"*-linux-{arch}.tar.gz")])
    (root / "proc").mkdir(exist_ok=True)
    return root


def inside(root, *command):
    """The loader finds $ORIGIN through /proc."""
    return ["unshare", "--mount", "sh", "-ec", 'mount -t proc proc "$0/proc"; exec chroot "$0" "$@"', root, *command]


def on_aarch64(root):
    return [tools.installed("qemu-aarch64-static"), "-L", root, root / "usr/local/bin/rdmawatch"]


@pytest.mark.parametrize("system, glibc", [("glibc-2.28", "2.28"), ("debian-11", "2.31"), ("debian-13", "2.41"),
                                           ("debian-11-arm64", "2.31")])
def test_the_tarball_serves_the_demo_with_tls_and_a_login(host, system, glibc):
    emulated = system.endswith("arm64")
    root, site = with_tarball(host, system, "aarch64" if emulated else "x86_64"), Site(host)
    assert any(f"release version {glibc}".encode() in path.read_bytes() for path in root.rglob("libc[-.]*so*")
               if not path.is_symlink())
    site.configure(tls_server_config=TLS, basic_auth_users={"prometheus": HASH})
    host.run(["cp", "-R", site.folder, root / "site"])
    folder = root / "site" if emulated else "/site"
    daemon = host.start([*(on_aarch64(root) if emulated else inside(root, "/usr/local/bin/rdmawatch")), "serve",
                         "--demo", "--listen", "127.0.0.1:0", "--socket", f"{folder}/socket",
                         f"--web.config.file={folder}/web.yml"])

    def announced():
        assert daemon.poll() is None, daemon.output()
        return re.search(r"listening on 127\.0\.0\.1:(\d+)", daemon.output())

    request = urllib.request.Request(f"https://127.0.0.1:{wait_until(announced, 'the port', 300)[1]}/metrics", headers={
        "Authorization": "Basic " + base64.b64encode(b"prometheus:open sesame").decode()})
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                         urllib.request.HTTPSHandler(context=site.trust()))
    with client.open(request, timeout=60) as response:
        assert Exposition(response.read()).alerts("RdmaSymbolErrors")
    daemon.signal(signal.SIGTERM)
    assert daemon.wait() == 0


def test_on_aarch64_every_scenario_has_the_diagnosis_of_the_native_build(host):
    def diagnoses(program, scenario):
        result = host.run([*program, "diagnose", "--demo", scenario, "--json"], timeout=600, check=False)
        report = json.loads(result.text)
        # The figures and times depend on the moment at which the scenario is played.
        return [(port["device"], port["port"], port["cause"], re.sub(r"\d[\d.]*", "N", port["summary"]))
                for port in report["ports"]]

    emulated = on_aarch64(with_tarball(host, "debian-11-arm64", "aarch64"))
    scenarios = re.findall(r"^ *([a-z][a-z0-9-]*)  ", host.cli("diagnose", "--demo", "list").text, re.M)
    assert len(scenarios) > 20
    for scenario in scenarios:
        assert diagnoses(emulated, scenario) == diagnoses([host.rdmawatch], scenario), scenario


def test_a_compiler_modules_library_path_does_not_displace_the_carried_libraries(host):
    prefix, module = unpack(host, portable_package("*-linux-x86_64.tar.gz")), host.scratch()
    for library in (prefix / "lib/rdmawatch").iterdir():
        (module / library.name).write_text("not a library")
    result = host.run(["env", f"LD_LIBRARY_PATH={module}", prefix / "bin/rdmawatch", "--version"])
    assert result.text.startswith("rdmawatch ")


@pytest.mark.parametrize("fabric", [True, False])
def test_the_rpms_upgrade_from_0_1_0_keeps_the_config_and_the_udev_rule_of_a_fabric_service(host, fabric):
    """With Debian's rpm, in a root that has only a shell and its commands."""
    root = host.scratch()
    host.run(["install", "-D", tools.unpacked("busybox/bin/busybox"), root / "bin/busybox"])
    host.run(["chroot", root, "/bin/busybox", "--install", "-s", "/bin"])
    rpm = ["rpm", "--root", root, "--dbpath", "/rpm", "--nodeps", "--upgrade"]
    host.run([*rpm, *prepared("first-release/build/packages").glob("*.rpm")])
    config, link = root / "etc/rdmawatch/rdmawatch.yaml", root / "etc/udev/rules.d" / RULE
    config.write_text("boot_grace: 7m\n")
    if fabric:
        host.run(["systemctl", f"--root={root}", "enable", "rdmawatch-fabric"])
    assert b"failed" not in host.run([*rpm, portable_package("*.x86_64.rpm")]).stderr
    assert config.read_text() == "boot_grace: 7m\n" and not (root / "usr/lib/udev/rules.d" / RULE).exists()
    assert link.is_symlink() == fabric
    assert not fabric or (root / os.readlink(link)[1:]).is_file()
    host.run([*rpm[:-1], "--erase", "rdmawatch"])
    assert not link.is_symlink()
