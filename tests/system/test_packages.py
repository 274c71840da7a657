"""What packaging/build.sh makes. tests/vm/test_service.py installs and upgrades the .deb."""

import contextlib
import json
import os
import pty
import re
import select
import subprocess

import pytest

from lab import tools
from lab.host import Host
from lab.packages import build_packages, unpack

CONFIG = "/etc/rdmawatch/rdmawatch.yaml"
RULE = "90-rdmawatch-umad.rules"
FABRIC = "rdmawatch-fabric.service"
SHIPPED = {
    "systemd/*.service": "lib/systemd/system", "systemd/*.rules": "share/rdmawatch/udev",
    "systemd/drop-ins/*.conf": "share/rdmawatch/systemd/drop-ins", "config/*.yaml": "share/rdmawatch",
    "config/prometheus/*.yml": "share/rdmawatch/prometheus", "dashboards/json/*": "share/rdmawatch/dashboards/json",
    "packaging/slurm/*": "share/rdmawatch/slurm", "docs/*": "share/doc/rdmawatch/docs",
    "packaging/node-problem-detector/*": "share/rdmawatch/node-problem-detector",
}


@pytest.fixture(scope="module")
def builder():
    with contextlib.closing(Host()) as machine:
        yield machine


@pytest.fixture(scope="module")
def packages(builder):
    return build_packages(builder)


@pytest.fixture(scope="module")
def unpacked(builder, packages):
    return {suffix: unpack(builder, package) for suffix, package in packages.items()}


@pytest.mark.parametrize("suffix, prefix", [(".deb", "/usr"), (".rpm", "/usr"), (".gz", "/usr/local")])
def test_each_has_every_file_and_names_its_own_binary(host, unpacked, suffix, prefix):
    tree = unpacked[suffix]
    wanted = [tree / folder / path.name for glob, folder in SHIPPED.items() for path in tools.ROOT.glob(glob)]
    assert [path for path in wanted if not path.exists()] == []
    assert len([*tree.glob("share/man/man1/rdmawatch.1.gz"), *tree.glob("share/*/*completions*/*rdmawatch*"),
                *tree.glob("share/zsh/site-functions/_rdmawatch")]) == 4
    host.run([tree / "bin/rdmawatch", "config", "check", tree / "share/rdmawatch/rdmawatch.yaml"])
    host.run([tools.unpacked("prometheus/usr/bin/promtool"), "check", "config",
              tree / "share/rdmawatch/prometheus/prometheus.yml"])

    units = "".join(path.read_text() for path in [*tree.rglob("*.service"), *tree.rglob("*.conf")])
    monitor = json.loads((tree / "share/rdmawatch/node-problem-detector/rdmawatch.json").read_text())
    commands = re.findall(r"^Exec\w+=[-+!]*(\S*rdmawatch) ", units, re.M)
    assert set(commands) == {monitor["rules"][0]["path"]} == {f"{prefix}/bin/rdmawatch"}


@pytest.mark.parametrize("suffix", [".deb", ".rpm", ".gz"])
def test_none_has_an_active_udev_rule(unpacked, suffix):
    assert [path.parent.name for path in unpacked[suffix].rglob("*.rules")] == ["udev"]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("suffix", [".deb", ".rpm", ".gz"])
def test_every_link_in_the_installed_docs_leads_somewhere(unpacked, suffix):
    links = [(page, *link.partition("#")[::2]) for page in (unpacked[suffix] / "share/doc/rdmawatch").rglob("*.md")
             for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text())]
    assert len(links) > 50

    def leads_somewhere(page, path, anchor):
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [(page.name, path, anchor) for page, path, anchor in links if not leads_somewhere(page, path, anchor)] == []


class DpkgRoot:
    """A folder that dpkg installs into. The packages' scripts run outside it, and are told where it is."""

    def __init__(self, host):
        self.host, self.path = host, host.scratch()
        (self.path / "var/lib/dpkg").mkdir(parents=True)

    def dpkg(self, *args):
        self.host.run(["env", f"PATH={tools.SYSTEM_PATH}", "dpkg", f"--root={self.path}", "--log=/dev/null",
                       "--force-not-root,depends,script-chrootless", *args])

    def install_version(self, version):
        """A stand-in, with the rule where 0.1.0 had it."""
        tree = self.host.scratch()
        self.host.run(["install", "-D", "-t", tree / "usr/lib/udev/rules.d", tools.ROOT / "systemd" / RULE])
        (tree / "DEBIAN").mkdir(0o755)
        (tree / "DEBIAN/control").write_text(
            f"Package: rdmawatch\nVersion: {version}\nArchitecture: all\nMaintainer: lab\nDescription: lab\n")
        self.host.run(["dpkg-deb", "--build", tree, f"{tree}.deb"])
        self.dpkg("--install", f"{tree}.deb")

    def link(self, path, target):
        (self.path / path).parent.mkdir(parents=True, exist_ok=True)
        (self.path / path).symlink_to(target)

    def active_rules(self):
        return {str(path.relative_to(self.path)): os.readlink(path) if path.is_symlink() else "a file"
                for folder in self.path.rglob("rules.d") for path in folder.iterdir()}


@pytest.mark.parametrize("old, fabric, masked, expected", [
    ("0.1.0-1", True, False, f"/usr/share/rdmawatch/udev/{RULE}"), ("0.1.0-1", False, False, None),
    ("0.1.0-1", True, True, "/dev/null"), ("0.2.0-0", True, False, None), (None, True, False, None),
])
def test_the_udev_rule_stays_active_only_for_a_fabric_service_that_had_it(
        host, packages, old, fabric, masked, expected):
    root, rule = DpkgRoot(host), f"etc/udev/rules.d/{RULE}"
    if old:
        root.install_version(old)
    if fabric:
        root.link(f"etc/systemd/system/multi-user.target.wants/{FABRIC}", f"/usr/lib/systemd/system/{FABRIC}")
    if masked:
        root.link(rule, "/dev/null")
    root.dpkg("--install", packages[".deb"])
    assert root.active_rules() == ({rule: expected} if expected else {})
    assert (root.path / "usr/share/rdmawatch/udev" / RULE).is_file()
    root.dpkg("--purge", "rdmawatch")
    assert root.active_rules() == ({rule: "/dev/null"} if masked else {})


def test_lintian_finds_no_error(host, packages):
    report = host.run([tools.installed("lintian"), "--fail-on", "error", packages[".deb"]], timeout=300, check=False)
    assert report.status == 0, report.text


def test_the_rpm_keeps_an_edited_config_and_restarts_what_runs(host, packages):
    def query(*options):
        return host.run(["rpm", "--dbpath", host.scratch(), "-qp", *options, packages[".rpm"]]).text

    assert f"{CONFIG} cn" in query("--queryformat", "[%{FILENAMES} %{FILEFLAGS:fflags}\n]").splitlines()
    assert re.search(r"try-restart .*rdmawatch\.service", query("--scripts"))
    assert "libibverbs.so.1" in query("--requires")


def test_the_man_page_has_every_command_and_option_without_a_warning(host, unpacked):
    page = host.run(["env", "MANWIDTH=200", "LC_ALL=C.UTF-8", tools.installed("man"), "--warnings", "-l",
                     unpacked[".deb"] / "share/man/man1/rdmawatch.1.gz"])
    assert page.stderr == b""
    shown = " ".join(page.text.split())

    def check(*words):
        options, _, rest = host.cli(*words, "--help").text.partition("Subcommands:\n")
        for line in options.splitlines():
            if line.startswith(("Usage:", "  --")):
                words_of_line = line.removeprefix("Usage:").replace(" ... ", " ").replace("REQUIRED", "Required.")
                assert " ".join(words_of_line.split()) in shown
        return 1 + sum(check(*words, name) for name in re.findall(r"^  (\S+)", rest.split("\n\n")[0], re.M))

    assert check() > 20


def bash_offers(share, line, folder):
    script = 'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _rdmawatch; echo "${COMPREPLY[@]}"'
    return subprocess.run(["bash", "-c", script, share / "bash-completion/completions/rdmawatch", *line.split(" ")],
                          cwd=folder, check=True, capture_output=True, text=True, timeout=60).stdout.split()


def fish_offers(share, line, folder):
    done = subprocess.run([tools.installed("fish"), "--no-config", "-c", "source $argv[1]; complete -C $argv[2]",
                           share / "fish/vendor_completions.d/rdmawatch.fish", line],
                          cwd=folder, env={"HOME": folder.parent}, check=True, capture_output=True, timeout=60)
    return [offer.split("\t")[0] for offer in done.stdout.decode().splitlines()]


def zsh_offers(share, line, folder):
    """Zsh completes only at a terminal. The key is bound to insert all matches, and the command prints them."""
    (folder.parent / ".zshrc").write_text(f"""
        fpath=({share}/zsh/vendor-completions $fpath); autoload compinit; compinit -u -d {share}/../../zcompdump
        zle -C all complete-word _generic; bindkey '^I' all; zstyle ':completion:all:*' completer _all_matches _complete
        zstyle ':completion:all:*' insert true
        rdmawatch() {{ print -r -- "<<$*>>" }}; PS1=ready:""")
    ours, theirs = pty.openpty()
    with subprocess.Popen([tools.installed("zsh"), "-di"], stdin=theirs, stdout=theirs, stderr=theirs, cwd=folder,
                          env={"HOME": folder.parent, "TERM": "dumb"}, start_new_session=True) as shell:
        def expect(pattern, seen=""):
            while not (match := re.search(pattern, seen)):
                assert select.select([ours], [], [], 30)[0], seen
                seen += os.read(ours, 4096).decode()
            return match

        try:
            expect("ready:")
            os.write(ours, f"{line}\t\n".encode())
            return [word.rstrip("=") for word in expect("<<(.*)>>")[1].split()[line.count(" ") - 1:]]
        finally:
            shell.kill()
            os.close(ours)
            os.close(theirs)


@pytest.mark.parametrize("offers", [bash_offers, zsh_offers, fish_offers], ids=["bash", "zsh", "fish"])
@pytest.mark.parametrize("line, expected", [
    ("rdmawatch diag", {"diagnose"}),
    ("rdmawatch baseline d", {"delete", "diff"}),
    ("rdmawatch baseline save --rep", {"--replace"}),
    ("rdmawatch check --json --caller n", {"nagios", "npd"}),
    ("rdmawatch serve --config si", {"site.yaml"}),
    ("rdmawatch config check si", {"site.yaml"}),
])
def test_the_shells_complete_commands_options_choices_and_files(host, unpacked, offers, line, expected):
    folder = host.scratch() / "work"
    folder.mkdir()
    (folder / "site.yaml").touch()
    assert set(offers(unpacked[".deb"] / "share", line, folder)) == expected


@pytest.mark.parametrize("args, complaint", [
    (["snap"], "usage:"), (["--binary"], "usage:"), (["--binary", "/no such"], "not a program: /no such"),
    (["--binary", "/bin/true", "deb"], "is not rdmawatch"), (["--release", "1-2"], "a release is a number"),
    (["--arch", "riscv64"], "usage:"), (["--arch", "aarch64", "--system-libraries"], "only for portable packages"),
])
def test_the_script_refuses_what_it_cannot_package(host, args, complaint):
    folder = host.scratch()
    refused = host.run([tools.ROOT / "packaging/build.sh", "--output", folder, *args], check=False)
    assert refused.status == 1 and complaint in refused.stderr.decode() and not any(folder.iterdir())


def test_without_micromamba_it_says_so_and_names_the_other_way(host):
    folder = host.scratch()
    for command in ("bash", "dirname", "mktemp", "rm", "sort", "uname"):
        (folder / command).symlink_to(tools.installed(command))
    refused = host.run(["env", f"PATH={folder}", tools.ROOT / "packaging/build.sh"], check=False)
    assert refused.status == 1 and re.search("need micromamba.*--system-libraries", refused.stderr.decode())
