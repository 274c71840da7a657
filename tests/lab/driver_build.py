"""Builds tests/driver against an unpacked kernel's headers."""

import fcntl
import subprocess

from lab import tools

SOURCES = tools.ROOT / "tests/driver"


def build_driver(kernel):
    """The path of rdmatest.ko, rebuilt if need be."""
    headers = tools.unpacked(f"headers-{kernel.release}/usr/src/linux-headers-{kernel.release}")
    (common,) = headers.parent.glob("linux-headers-*-common")
    # Kbuild writes next to the sources, so it is given links to them. Not in lab/, which checkouts may share.
    folder = tools.BUILD / f"driver-{kernel.release}"
    folder.mkdir(exist_ok=True)
    # Another test process may want the same module.
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for source in SOURCES.iterdir():
            (folder / source.name).unlink(missing_ok=True)
            (folder / source.name).symlink_to(source)
        # The headers' own Makefile points into /usr/src, and type information would need pahole.
        done = subprocess.run(
            [tools.installed("make"), "-s", "-j2", "-C", headers, "-f", common / "Makefile", f"M={folder}",
             "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"],
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0 and "warning" not in done.stdout.lower(), done.stdout
    return folder / "rdmatest.ko"
