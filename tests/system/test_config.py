"""`config check`, `config print`, and what `serve` does with a bad file."""

import json
import re

import pytest

from lab.tools import ROOT

BAD_FILES = {
    "unknown key": ("intervals:\n  state: 1s\n  countres: 5s\n", 3, "countres.*counters"),
    "unknown rule": ("rules:\n  RdmaPortDwn: {for: 1s}\n", 2, "RdmaPortDwn.*RdmaPortDown"),
    "bad duration": ("# comment\n\nboot_grace: soon\n", 3, "soon"),
    "zero interval": ("intervals:\n  state: 0s\n", 2, "state"),
    "negative duration": ("rules:\n  RdmaPortDown:\n    for: -5s\n", 3, "-5s"),
    "bad boolean": ("rules:\n  RdmaPortDown:\n    enabled: perhaps\n", 3, "perhaps"),
    "wrong shape": ("boot_grace: 1s\nintervals: [1s]\n", 2, "intervals"),
    "repeated key": ("boot_grace: 1s\nboot_grace: 2s\n", 2, "boot_grace"),
    "bad address": ("boot_grace: 1s\nlisten: 127.0.0.1:99999\n", 2, "99999"),
    "not YAML": ("boot_grace: 1s\nintervals: state: 1s\n", 2, r"\w+"),
}


@pytest.fixture
def path(host):
    return host.scratch() / "config.yaml"


@pytest.mark.parametrize("text, line, cause", BAD_FILES.values(), ids=BAD_FILES)
def test_check_names_file_line_and_cause(host, path, text, line, cause):
    path.write_text(text)
    result = host.cli("config", "check", "--config", path, check=False)
    assert result.status == 2
    assert re.search(re.escape(f"{path}:{line}: ") + f".*{cause}", result.stderr.decode())


def test_a_missing_file_is_an_error(host, path):
    result = host.cli("config", "check", "--config", path, check=False)
    assert result.status == 2 and bytes(path) in result.stderr


def test_serve_refuses_a_bad_file(host, sysfs, path):
    path.write_text("boot_grace: soon\n")
    result = host.cli("serve", "--config", path, "--sysfs-root", sysfs.root, "--listen", "127.0.0.1:0",
                      "--state-dir", path.parent, "--socket", path.parent / "socket", check=False)
    assert result.status == 2 and f"{path}:1: ".encode() in result.stderr


@pytest.mark.parametrize("header, value, valid", [
    ("X-Frame-Options", "deny.", "deny, sameorigin"), ("X-Content-Type-Options", "no-sniff", "nosniff")])
def test_serve_refuses_a_security_header_that_browsers_would_ignore(host, path, header, value, valid):
    path.write_text(f"http_server_config:\n  headers:\n    {header}: {value}\n")
    result = host.cli("serve", "--demo", "--listen", "127.0.0.1:0", "--socket", host.scratch() / "socket",
                      "--web.config.file", path, check=False)
    assert result.status == 2 and f"{path}:3:".encode() in result.stderr and valid.encode() in result.stderr


def test_the_shipped_example_is_valid(host):
    assert host.cli("config", "check", "--config", ROOT / "config/rdmawatch.yaml", check=False).status == 0


def test_print_shows_the_file_over_the_defaults_and_reads_back_the_same(host, path):
    path.write_text("intervals: {counters: 7s}\n"
                    "devices: {exclude: ['*_9', {link_layer: Ethernet, port: 2}]}\n"
                    "overrides: [{match: 'mlx5_*', rules: {RdmaPortDown: {for: 11s}}}]\n")
    printed = host.cli("config", "print", "--config", path).text
    for setting in (r"\bcounters: 7s", "driver_counters: 7s", "state: 2s", "for: 11s", "for: 30s", r"\*_9", "port: 2"):
        assert re.search(setting, printed)
    path.write_text(printed)
    assert host.cli("config", "print", "--config", path).text == printed


def test_print_has_the_store_and_the_socket_only_if_they_were_set(host, path):
    for settings in {}, {"state_dir": "/srv/rdmawatch", "socket": "/srv/rdmawatch.sock"}:
        path.write_text(json.dumps(settings))
        assert dict(re.findall(r"^(state_dir|socket): (.*)", host.cli("config", "print", path).text, re.M)) == settings


def test_flags_override_the_file(host, sysfs, serve):
    sysfs.add_device("mlx5_0")
    elsewhere = host.scratch()
    daemon = serve({"sysfs_root": str(elsewhere), "state_dir": str(elsewhere / "state")})
    assert daemon.scrape().devices() == {"mlx5_0"}
    daemon.stop()
    assert list(elsewhere.iterdir()) == []


def checked(host, command, content):
    path = host.scratch() / "config.yaml"
    path.write_text(content)
    return host.cli("config", command, path, check=False)


def test_a_rate_means_the_same_however_it_is_written(host):
    printed = {checked(host, "print", f"expect: [{{rate: {rate}}}]").text
               for rate in ("400G", "400 Gb/s", "400Gb/s", "400 Gb/sec", "400gbps", "400000 Mb/s")}
    assert len(printed) == 1 and "400" in printed.pop()


# Each stays within the limits on the file and on one list, and expands to a million values or more.
BOMB = "expect: [&e {pkeys: [" + "0x8001, " * 999 + "0x8001]}"
BOMB += ", *e" * 999 + "]\n"
LAUGHS = "devices: {include: [&a0 [a, a]" + "".join(f", &a{n + 1} [*a{n}, *a{n}]" for n in range(60)) + "]}\n"


@pytest.mark.parametrize("content, cause", [
    (BOMB, "aliases are expanded"), (LAUGHS, "config.yaml:1:"), ("&a {devices: {include: [*a]}}", "config.yaml:1:"),
    ("#" * (256 * 1024 + 1), "limit"),
], ids=["wide aliases", "deep aliases", "a cycle", "oversized"])
def test_a_config_past_a_limit_is_refused(host, content, cause):
    result = checked(host, "check", content)
    assert result.status == 2 and cause in result.stderr.decode()
