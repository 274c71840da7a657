"""An unpacked Debian kernel, and the initramfs that boots it into the lab."""

import lzma
import shlex
import shutil
import subprocess
from pathlib import Path

from lab import tools

SERIES = ("6.1", "6.12")
BOOT_MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p")
GUEST_FILES = Path(__file__).parent / "guest"
HOST_VIEW = "/run/host"


class Kernel:
    def __init__(self, series):
        self.series = series
        self.tree = tools.unpacked(f"kernel-{series}")
        (self.image,) = self.tree.glob("boot/vmlinuz-*")
        self.release = self.image.name.removeprefix("vmlinuz-")

    def module_files(self, names):
        """The files of these modules and of all they need, in load order. Built-in modules have none."""
        listing = subprocess.run(
            [tools.installed("modprobe"), "-C", "/dev/null", "-d", self.tree, "-S", self.release, "--show-depends",
             "-a", *names], check=True, capture_output=True, text=True).stdout
        files = [line.removeprefix("insmod ").strip() for line in listing.splitlines() if line.startswith("insmod ")]
        return [Path(file) for file in dict.fromkeys(files)]

    def build_initramfs(self, folder):
        tree = folder / "initramfs"
        (tree / "modules").mkdir(parents=True)
        shutil.copy(tools.unpacked("busybox/bin/busybox"), tree / "busybox")
        shutil.copy(GUEST_FILES / "init.sh", tree / "init")
        shutil.copy(GUEST_FILES / "agent.py", tree / "agent.py")
        # Both the tests and the kernel itself load modules through this; the host's blacklists must not apply.
        modules = shlex.quote(f"{HOST_VIEW}{self.tree}")
        (tree / "modprobe").write_text(f'#!/bin/sh\nexec /sbin/modprobe -C /dev/null -d {modules} "$@"\n')
        for name in ("init", "modprobe"):
            (tree / name).chmod(0o755)
        for order, file in enumerate(self.module_files(BOOT_MODULES)):
            content = lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()
            (tree / "modules" / f"{order:02}-{file.name.removesuffix('.xz')}").write_bytes(content)

        names = "".join(f"{path.relative_to(tree)}\n" for path in sorted(tree.rglob("*")))
        archive = folder / "initramfs.cpio"
        subprocess.run([tools.installed("cpio"), "--quiet", "-o", "-H", "newc", "-R", "0:0", "-O", archive],
                       input=names.encode(), cwd=tree, check=True)
        return archive
