"""What the portable packages ask of a system, read from their files."""

import contextlib
import re

import pytest

from lab import tools
from lab.host import Host
from lab.packages import portable_package, unpack

PACKAGES = {"*-linux-x86_64.tar.gz": "X86-64", "*_amd64.deb": "X86-64", "*.x86_64.rpm": "X86-64",
            "*-linux-aarch64.tar.gz": "AArch64", "*_arm64.deb": "AArch64", "*.aarch64.rpm": "AArch64"}
GLIBC = ["libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "ld-linux-x86-64.so.2",
         "ld-linux-aarch64.so.1"]
# The newest symbol version of each library in RHEL 8.0: glibc 2.28, GCC 8, zlib 1.2.11, libmnl 1.0.4, rdma-core 22.
SYSTEM = dict.fromkeys(GLIBC, "GLIBC_2.28") | {
    "libgcc_s.so.1": "GCC_7.0.0", "libz.so.1": "ZLIB_1.2.9", "libmnl.so.0": "LIBMNL_1.2",
    "libibverbs.so.1": "IBVERBS_1.5", "librdmacm.so.1": "RDMACM_1.1", "libibumad.so.3": "IBUMAD_1.0"}
# What rpm 4.14 provides itself, of what a plain package can use.
RPM_FEATURES = {"/bin/sh", "rtld(GNU_HASH)", "config(rdmawatch)", "rpmlib(CompressedFileNames)", "rpmlib(FileDigests)",
                "rpmlib(PayloadFilesHavePrefix)"}


def system_has(library, version=None):
    if library not in SYSTEM or not version:
        return library in SYSTEM
    number, newest = (name.rpartition("_")[2] for name in (version, SYSTEM[library]))
    return number[0].isdigit() and [*map(int, number.split("."))] <= [*map(int, newest.split("."))]


def readelf(host, path, *options):
    return host.run([tools.installed("readelf"), "--wide", *options, path]).text


def unmet_needs(host, path, carried):
    """`carried` has the paths of the package's own libraries by name."""
    text = readelf(host, path, "--dynamic", "--version-info")
    needs = [(library, None) for library in re.findall(r"\(NEEDED\).*\[(.*)\]", text)]
    for library, block in re.findall(r"File: (\S+) +Cnt: \d+((?:\n.* Name: .*)+)", text):
        needs += [(library, version) for version in re.findall(r"Name: (\S+)", block)]

    def is_carried(library, version):
        return library in carried and (not version or f"{version}\0".encode() in carried[library].read_bytes())

    return [need for need in needs if not system_has(*need) and not is_carried(*need)]


@pytest.fixture(scope="module", params=PACKAGES)
def package(request):
    """Its prefix, its ELF files and its machine."""
    with contextlib.closing(Host()) as host:
        prefix = unpack(host, portable_package(request.param))
        files = [path for path in prefix.rglob("*") if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]
        assert prefix / "bin/rdmawatch" in files
        yield prefix, files, PACKAGES[request.param]


def test_no_file_needs_more_than_an_old_system_has(host, package):
    prefix, files, _ = package
    carried = {path.name: path for path in (prefix / "lib/rdmawatch").iterdir()}
    assert carried.keys().isdisjoint(SYSTEM)
    assert {path.name: needs for path in files if (needs := unmet_needs(host, path, carried))} == {}


def test_that_check_fails_for_the_native_build(host):
    needs = unmet_needs(host, tools.BUILD / "rdmawatch", {})
    assert {("libc.so.6", "GLIBC_2.34"), ("libssl.so.3", None)} <= set(needs)


def test_each_file_fits_its_machine_and_looks_for_libraries_only_in_the_package(host, package):
    prefix, files, machine = package
    for path in files:
        text = readelf(host, path, "--file-header", "--dynamic", "--program-headers")
        assert re.search(f"Machine:.*{machine}", text), path
        ((kind, search_path),) = re.findall(r"\((RPATH|RUNPATH)\).*\[(.*)\]", text)
        folders = {(path.parent / folder.replace("$ORIGIN", ".")).resolve() for folder in search_path.split(":")}
        assert search_path.startswith("$ORIGIN") and (kind, folders) == ("RPATH", {prefix / "lib/rdmawatch"}), path
        # RHEL 8 and NVIDIA's kernels for Grace have pages of 64 KiB.
        alignments = [int(value, 16) for value in re.findall(r"^ +LOAD .* (0x\w+)$", text, re.M)]
        assert min(alignments) >= (65536 if machine == "AArch64" else 4096), path


def test_no_file_names_the_folder_that_it_was_built_in(package):
    _, files, _ = package
    assert [path.name for path in files if f"{tools.ROOT}/".encode() in path.read_bytes()] == []


def test_each_component_is_listed_with_its_version_and_licence(package):
    prefix, _, _ = package
    folder = prefix / "share/rdmawatch/third-party"
    _, *rows = [re.split("  +", line) for line in (folder / "COMPONENTS").read_text().split("\n\n")[1].splitlines()]
    listed = " ".join(row[4] for row in rows).replace("compiled in", "").split()
    assert sorted(listed) == sorted(path.name for path in (prefix / "lib/rdmawatch").iterdir())
    assert {"openssl", "libboost-headers", "cli11", "nlohmann_json"} <= {row[0] for row in rows}
    for name, version, *_ in rows:
        assert version[0].isdigit() and any(path.stat().st_size for path in (folder / name).iterdir())


@pytest.mark.parametrize("glob", [glob for glob in PACKAGES if glob.endswith(".rpm")])
def test_rhel_8_can_meet_the_rpms_requirements_and_no_library_is_offered(host, glob):
    def query(*options):
        return host.run(["rpm", "--dbpath", host.scratch(), "-qp", *options, portable_package(glob)]).text

    requirements = {line.split()[0] for line in query("--requires").splitlines()}
    libraries = [re.fullmatch(r"(.*)\((.*)\)\(64bit\)", name) for name in requirements - RPM_FEATURES]
    assert all(library and system_has(*library.groups()) for library in libraries), requirements
    assert {"libibverbs.so.1", "libmnl.so.0", "libc.so.6"} <= {library[1] for library in libraries}
    assert ".so" not in query("--provides")
    assert query("--queryformat", "%{PAYLOADCOMPRESSOR}") == "gzip"


@pytest.mark.parametrize("glob", [glob for glob in PACKAGES if glob.endswith(".deb")])
def test_lintian_finds_no_error(host, glob):
    report = host.run([tools.installed("lintian"), "--fail-on", "error", portable_package(glob)],
                      timeout=300, check=False)
    assert report.status == 0, report.text
