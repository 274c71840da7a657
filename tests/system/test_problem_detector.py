"""bundle.sh: node-problem-detector's check, run in a root that has nothing else."""

import json
import os
import re
import shutil

import pytest
import yaml

from lab import tools
from lab.verdicts import prompt

SOURCE = tools.ROOT / "packaging/node-problem-detector"
INSTALLED = "usr/share/rdmawatch/node-problem-detector"


@pytest.fixture
def image(host):
    """The files of our image that the script uses."""
    root = host.scratch()
    shutil.copytree(SOURCE, root / INSTALLED)
    (root / "usr/bin").mkdir()
    (root / "usr/bin/rdmawatch").symlink_to(host.rdmawatch)
    return root


@pytest.fixture
def root(host):
    return host.scratch()


@pytest.fixture
def detect(host, root):
    """Runs a monitor's rule as the detector does, in `root`, with the folder of a daemon's socket mounted read-only."""
    unshare = [tools.installed("unshare"), "--map-root-user", "--mount"]
    if host.run([*unshare, "true"], check=False).status != 0:
        tools.cannot_run("user namespaces are not allowed")

    def run(monitor="/opt/rdmawatch/rdmawatch.json", sockets=None, at="/run/rdmawatch"):
        (rule,) = json.loads((root / monitor[1:]).read_text())["rules"]
        (root / at[1:]).mkdir(parents=True, exist_ok=True)
        return host.run([
            *unshare, "sh", "-ec", 'mount --bind -o ro "$1" "$2"; shift 2; exec env -i "$@"', "sh",
            sockets or host.scratch(), root / at[1:], tools.installed("chroot"), root, rule["path"], *rule["args"]],
            check=False)

    return run


@pytest.fixture
def bundle(host, image, root):
    return lambda *args, before=(), **options: host.run(
        [*before, image / INSTALLED / "bundle.sh", "--seen-at", "/opt/rdmawatch", *args, root / "opt/rdmawatch"],
        **options)


@pytest.fixture
def portable(host):
    """A program that is laid out like the portable binary, in a folder with a space in its name."""
    top = host.scratch() / "my tree"
    private = top / "lib/rdmawatch"
    private.mkdir(parents=True)
    (top / "bin").mkdir()
    (top / "own.c").write_text('const char* word(void) { return "private"; }')
    (top / "main.c").write_text("int puts(const char*); const char* word(void); int main() { puts(word()); }")
    gcc = tools.installed("gcc")
    host.run([gcc, "-shared", "-fPIC", "-Wl,-soname,libown.so.1", top / "own.c", "-o", private / "libown.so.1.2"])
    (private / "libown.so.1").symlink_to("libown.so.1.2")
    host.run([gcc, top / "main.c", private / "libown.so.1", "-o", top / "bin/rdmawatch",
              "-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib/rdmawatch"])
    return top


def test_the_example_pod_reports_a_fault_of_the_nodes_own(host, sysfs, serve, image, root, detect):
    pod = list(yaml.safe_load_all((SOURCE / "daemonset.yaml").read_text()))[-1]["spec"]["template"]["spec"]
    (init,), (detector,) = pod["initContainers"], pod["containers"]
    script, folder = init["command"]
    mounts = {mount["name"]: mount["mountPath"] for mount in detector["volumeMounts"]}
    assert {mount["name"]: mount["mountPath"] for mount in init["volumeMounts"]} == {"rdmawatch": folder}
    assert mounts["rdmawatch"] == folder
    host.run([image / script[1:], "--seen-at", folder, root / folder[1:]])

    port = sysfs.add_device("mlx5_0").port()
    daemon = serve(prompt())
    (daemon.socket.parent / "rdmawatch.sock").symlink_to(daemon.socket.name)

    def check():
        done = detect(detector["command"][1].split("=")[1], daemon.socket.parent, mounts["rdmawatch-socket"])
        return done.status, done.text

    assert check() == (0, daemon.ask("check", "--caller", "npd").text)
    port.write("state", "2: INIT")
    daemon.wait_until(lambda scrape: scrape.alerts("RdmaNoSubnetManager", severity="critical"), "the alert")
    assert check()[0] == 0
    port.update({"rate": "10 Gb/sec (4X SDR)", "state": "4: ACTIVE"})
    daemon.wait_until(lambda scrape: scrape.alerts("RdmaLinkDegraded"), "the alert")
    assert check() == (1, "WARNING: RdmaLinkDegraded mlx5_0/1\n")


def test_without_a_daemon_or_a_device_the_status_is_unknown(bundle, detect):
    bundle()
    done = detect()
    assert done.status == 3 and done.text.startswith("UNKNOWN")


def test_only_the_command_differs_from_the_shipped_monitor_and_anyone_may_run_it(host, image, root):
    folder = root / "new folder"
    for _ in range(2):
        host.run(["sh", "-ec", 'umask 077; cd "$1"; "$2" "new folder"', "sh", root, image / INSTALLED / "bundle.sh"])
    made, shipped = (json.loads((place / "rdmawatch.json").read_text()) for place in (folder, SOURCE))
    (rule,) = made["rules"]
    assert rule["path"].startswith(f"{folder}/") and rule["args"][3:] == shipped["rules"][0]["args"]
    assert host.run([rule["path"], *rule["args"][:3], "--version"]).text == host.cli("--version").text
    rule.update({key: shipped["rules"][0][key] for key in ("path", "args")})
    assert made == shipped
    assert {path.stat().st_mode & 0o777 for path in folder.rglob("*") if path.suffix != ".json"} == {0o755}


def test_private_libraries_come_along(host, bundle, detect, portable):
    (link := host.scratch() / "rdmawatch").symlink_to(portable / "bin/rdmawatch")
    bundle("--binary", link)
    assert detect().text == "private\n"


@pytest.mark.parametrize("line", ["{0}", "/lib/ld-linux-aarch64.so.1 => {0}"], ids=["plain", "resolved"])
def test_the_loader_may_have_the_name_that_it_has_on_arm64(host, root, bundle, detect, line):
    folder, listing = host.scratch(), host.run([tools.installed("ldd"), host.rdmawatch]).text
    loader = re.search(r"^\t(/\S+).* \(0x", listing, re.M)
    (renamed := folder / "ld-linux-aarch64.so.1").symlink_to(loader[1])
    listing = listing.replace(loader[0], f"\t{line.format(renamed)} (0x")
    (folder / "ldd").write_text(f"#!/bin/sh\ncat <<'END'\n{listing}END\n")
    (folder / "ldd").chmod(0o755)
    bundle(before=["env", f"PATH={folder}:{os.environ['PATH']}"])
    assert f'/{renamed.name}"' in (root / "opt/rdmawatch/rdmawatch.json").read_text()
    assert detect().text.startswith("UNKNOWN")


def test_it_writes_no_monitor_that_cannot_work(root, bundle, portable):
    (portable / "lib/rdmawatch/libown.so.1").unlink()
    for args, complaint in [
        (["--binary", portable / "bin/rdmawatch"], "lacks libraries: libown.so.1"),
        (["--binary", portable / "absent"], "is not a program"),
        (["--binary", SOURCE / "bundle.sh"], "cannot list the libraries"),
        (["--seen-at", "opt"], "must be absolute"),
        (["--seen-at", "/a:b"], "must be absolute, and without"),
        (["--sean-at", "/opt"], "Usage:"),
    ]:
        refused = bundle(*args, check=False)
        assert refused.status != 0 and complaint in refused.stderr.decode()
        assert not list(root.iterdir())
