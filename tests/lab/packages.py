"""Packages of the binary under test."""

import os
from pathlib import Path

from lab import tools


def build_packages(host, *formats, release=1):
    """Their paths by suffix: .deb, .rpm and .gz."""
    # The script would install what is missing, which a test must not.
    for command in ["cmake", "make", "strip", "dpkg-shlibdeps"] + ([] if formats == ("deb",) else ["rpmbuild"]):
        tools.installed(command)
    folder = host.scratch()
    host.run([tools.ROOT / "packaging/build.sh", "--binary", tools.binary(), "--output", folder, "--release", release,
              *formats], timeout=300)
    return {path.suffix: path for path in folder.iterdir()}


def portable_package(glob):
    """One of those that were built beforehand."""
    found = [*Path(os.environ.get("RDMAWATCH_PACKAGES", tools.BUILD / "packages")).glob(glob)]
    if len(found) != 1:
        tools.cannot_run(f"{len(found)} packages match {glob}; run scripts/test-release.sh")
    return found[0]


def unpack(host, package):
    """The folder that stands for the package's prefix."""
    folder = host.scratch()
    if package.suffix == ".gz":
        host.run(["tar", "-xf", package, "-C", folder, "--strip-components=1"])
        return folder
    host.run(["dpkg-deb", "-x", package, folder] if package.suffix == ".deb"
             else f"cd {folder}; rpm2cpio {package} | {tools.installed('cpio')} -id")
    return folder / "usr"
