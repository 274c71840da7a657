"""Packages of the binary under test."""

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
