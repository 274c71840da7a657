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
from lab.packages import build_packages

CONFIG = "/etc/rdmawatch/rdmawatch.yaml"
SHIPPED = {
    "systemd/*.service": "lib/systemd/system", "systemd/*.rules": "lib/udev/rules.d",
    "systemd/drop-ins/*.conf": "share/rdmawatch/systemd/drop-ins", "config/*.yaml": "share/rdmawatch",
    "config/prometheus/*.yml": "share/rdmawatch/prometheus", "dashboards/json/*": "share/rdmawatch/dashboards/json",
    "packaging/slurm/*": "share/rdmawatch/slurm", "docs/*": "share/doc/rdmawatch/docs",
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
    """The folder that stands for each package's prefix."""
    deb, rpm, tarball = (builder.scratch() for _ in range(3))
    builder.run(["dpkg-deb", "-x", packages[".deb"], deb])
    builder.run(f"cd {rpm}; rpm2cpio {packages['.rpm']} | {tools.installed('cpio')} -id")
    builder.run(["tar", "-xf", packages[".gz"], "-C", tarball, "--strip-components=1"])
    return {".deb": deb / "usr", ".rpm": rpm / "usr", ".gz": tarball}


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
                assert " ".join(line.removeprefix("Usage:").replace(" ... ", " ").split()) in shown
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
])
def test_the_script_refuses_what_it_cannot_package(host, args, complaint):
    folder = host.scratch()
    refused = host.run([tools.ROOT / "packaging/build.sh", "--output", folder, *args], check=False)
    assert refused.status == 1 and complaint in refused.stderr.decode() and not any(folder.iterdir())
