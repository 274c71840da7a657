"""Reports fit the terminal, give local times, and show a cause with its evidence."""

import contextlib
import csv
import re

import pytest

from lab import tools
from lab.daemon import Daemon
from lab.host import Host
from lab.report import widest_line

OF_THE_DAEMON = [["diagnose"], ["diagnose", "--all"], ["events"], ["history"], ["baseline", "list"],
                 ["baseline", "diff"], ["maintenance", "list"]]
BY_ITSELF = [["status"], ["counters"], ["audit"], ["burst", "mlx5_5/1", "--duration", "200ms"]]


@pytest.fixture(scope="module")
def demo():
    with contextlib.closing(Host()) as host, contextlib.closing(Daemon(host, "--demo", config="{}")) as daemon:
        daemon.start().ask("maintenance", "start", "mlx5_0", "--for", "2h", "--reason", "a long reason " * 12)
        yield host, daemon


def run(host, environment, *args):
    return host.run(["env", "-u", "COLUMNS", *environment, host.rdmawatch, *args], check=False).text


@pytest.mark.parametrize("columns", [None, 80, 50])
def test_every_report_fits(demo, columns):
    host, daemon = demo
    for command in [[*words, "--socket", daemon.socket] for words in OF_THE_DAEMON] + \
                   [[*words, "--demo"] for words in BY_ITSELF]:
        text = run(host, [f"COLUMNS={columns}"] if columns else [], *command)
        assert len(text.splitlines()) > 2 and widest_line(text) <= (columns or 100), text


def test_the_width_is_the_terminals(demo):
    host, daemon = demo
    for columns, fewest in (70, 60), (200, 150):
        shown = host.run(["env", "-u", "COLUMNS", tools.installed("script"), "-qec",
                          f"stty cols {columns}; {host.rdmawatch} events --socket {daemon.socket}", "/dev/null"]).text
        assert "\x1b[" in shown and fewest < widest_line(re.sub(r"\x1b\[[\d;]*m", "", shown)) <= columns


def test_what_programs_read_is_never_folded(demo):
    host, daemon = demo
    narrow = ["COLUMNS=40"]
    assert len(run(host, narrow, "check", "--socket", daemon.socket).splitlines()) == 1
    rows = list(csv.reader(run(host, narrow, "history", "--csv", "--socket", daemon.socket).splitlines()))
    assert {len(row) for row in rows} == {13}
    for command in ["metrics", "--demo"], ["diagnose", "--json", "--demo"]:
        assert widest_line(run(host, narrow, *command)) > 40


def test_times_are_local_with_their_zone_and_age(demo):
    host, daemon = demo
    for command in ["diagnose"], ["events"], ["history"], ["baseline", "list"], ["maintenance", "list"]:
        text = run(host, ["TZ=NPT-5:45", "COLUMNS=400"], *command, "--socket", daemon.socket)
        assert re.search(r"\d\d:\d\d:\d\d NPT +\(?(\w+ ago|just now)", text), text
        assert not re.search(r"\dT\d\d:", text), text


@pytest.mark.parametrize("scenario, evidence", [("error-trickle", "symbol errors +a ratio of 1.4e-15 over 1d"),
                                                ("port-down", "port state +DOWN/Polling +ACTIVE")])
def test_diagnose_shows_only_the_rows_that_support_its_cause(host, scenario, evidence):
    text = host.cli("diagnose", "mlx5_0/1", "--demo", scenario).text
    (row,) = text.split("evidence")[1].split("\n\n")[0].splitlines()[1:]
    assert re.search(evidence, row) and "'rdmawatch verify mlx5_0/1 --for 15m --clear'" in text
    everything = host.cli("diagnose", "mlx5_0/1", "--demo", scenario, "--all").text
    assert everything.count(" trouble ") == 1 and everything.count(" fine ") > 5


@pytest.mark.parametrize("scenario, cause", [("port-down", "link_down"), ("dead-at-start", "link_down"),
                                             ("no-subnet-manager", "no_subnet_manager")])
def test_a_past_time_in_an_outage_that_still_lasts_is_not_called_over(host, scenario, cause):
    (port,) = host.cli("diagnose", "mlx5_0/1", "--since", "1m", "--until", "10s", "--json",
                       "--demo", scenario).json()["ports"]
    assert port["cause"] == cause and port["steps"][-1]["measurements"][0]["outcome"] == "trouble"


def test_a_slow_link_is_shown_beside_the_rate_that_it_should_have(host):
    assert re.search(r"link rate +200 Gb/s \(2X\) +400 Gb/s \(4X\)\n",
                     host.cli("diagnose", "--demo", "ndr-node-faults").text)


@pytest.mark.parametrize("words", [[], ["diagnose"], ["fabric", "scan"], ["maintenance", "start"]])
def test_the_help_fits(host, words):
    assert widest_line(host.cli(*words, "--help").text) <= 100
