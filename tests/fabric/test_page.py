"""The fabric's page and report in a real browser."""

import contextlib
import os
from pathlib import Path

import pytest

from lab import topology
from lab.browser import Browser
from lab.cables import equip, plug
from lab.host import Host
from lab.wait import wait_until

CAPTURES = os.environ.get("RDMAWATCH_CAPTURES")


@pytest.fixture(scope="module")
def browser():
    with contextlib.closing(Host()) as host, contextlib.closing(Browser(host)) as opened:
        yield opened


def report_of(subnet, *args):
    file = subnet.host.scratch() / "report.html"
    subnet.host.run([*subnet.launcher(), subnet.host.rdmawatch, "fabric", "scan", "--interval", "100ms", "-o", file,
                     *args], check=False, timeout=600)
    assert list(file.parent.iterdir()) == [file] and file.is_file()
    return file


def test_the_report_shows_the_bad_cable_its_neighbours_and_any_host(managed, real_ports, browser):
    subnet = managed(topology.fat_tree(leaves=4, spines=2, hosts_per_leaf=4))
    ports = equip(real_ports(subnet))
    ports.phy.spread(seed=1)
    plug(ports, "leaf2", 3, serial="SICK1")
    ports.phy.ratios("leaf2", 3, raw=1e-4)
    report = report_of(subnet, "--phy")
    for scheme, width in ("light", 390), ("dark", 1200), ("light", 1200):
        browser.open(report, scheme, width)
        browser.assert_legible("fabric", scheme, width)
    assert browser.text("#state") == "warning" and "Scanned at" in browser.text("header")
    assert browser.text(".neighbourhood") == \
        "leaf2 Port 3. Hosts: 4. Other ports in trouble: 0. 4X HDR, serial SICK1 H7 Port 1."
    assert browser.texts("#signal tbody tr")[0].startswith("leaf2/3 <-> H7/1 SICK1 1e-04")
    assert browser.texts("#switches .tile.warning") == ["leaf2"]

    assert browser.search("h1")[0].startswith("leaf1/1 H1/1 4X HDR")
    assert browser.search("sick1") == ["leaf2/3 H7/1 4X HDR SICK1"]
    assert browser.search(f"{ports.nodes['H9'].guid:x}")[0].startswith("leaf3/1 H9/1")
    assert browser.search("(.*") == [] and "Matching cables: 0" in browser.text("#found")
    browser.evaluate("document.querySelector('#switches .tile.warning button').click(); 0")
    assert "Matching cables: 6" in browser.text("#found")

    browser.open(report, scripts=False)
    assert browser.text("#state") == "warning" and "leaf3/1 H9/1" in browser.text("#cables")


def test_hosts_that_share_a_description_are_told_apart(managed, browser):
    layout = topology.small()
    for name in "H2", "H3":
        layout[name].description = "MT4123 ConnectX6 \u202eMellanox"
    browser.open(report_of(managed(layout)))
    cables = browser.search("connectx6")[:2]
    assert [f"{layout[name].guid:#018x}" in cable for name, cable in zip(("H2", "H3"), cables)] == [True, True]
    assert "\u202e" not in browser.text()


def test_the_verdict_is_that_of_check_across_a_restart(subnet, serve_fabric, browser):
    daemon = serve_fabric(subnet)
    daemon.wait_for_sweeps()
    browser.open(daemon)
    assert browser.text("#state") == "ok"
    browser.search("H3")
    subnet.set_counters("S2", 1, SymbolErrorCounter=5000)
    browser.wait_for("#state", "critical")
    assert browser.evaluate("document.querySelector('input').value") == "H3"
    assert browser.text("#found tr.critical").startswith("S2/1 H3/1")
    daemon.stop()
    daemon.start().wait_for_sweeps()
    check = daemon.ask("check", "--json", check=False).json()
    browser.open(daemon)
    assert (browser.text("#state"), browser.texts("header p")[0]) == ("critical", check["summary"])
    assert "RdmaSymbolErrors" in browser.text("#alerts") and "since" in browser.text("#alerts h3")
    assert "firing: RdmaSymbolErrors" in browser.text("#timeline")
    browser.assert_legible("fabric-live", "light", 1200)


def test_a_host_is_still_found_when_its_cable_is_out(subnet, serve_fabric, browser):
    daemon = serve_fabric(subnet)
    subnet.console('Unlink "S2"[1]')
    daemon.wait_for_log("H3/1.* is gone")
    browser.open(daemon)
    assert browser.search("H3") == ["S2/1 H3/1 no link now"]


def test_a_blind_daemon_says_so_and_its_page_recovers(subnet, real_ports, serve_fabric, browser):
    ports = real_ports(subnet)
    daemon = serve_fabric(subnet, config={"fabric": {"timeout": "100ms"}})
    with ports.silence():
        wait_until(lambda: daemon.get("/").status == 503, "the daemon to go blind")
        browser.open(daemon)
        assert browser.text("#state") == "unknown" and browser.texts("#switches") == []
        assert "cannot see the subnet" in browser.text("header")
        assert "as they were last seen" in browser.text("#directory")
    browser.wait_for("#state", "ok")
    assert browser.texts("#switches .tile") == ["S1", "S2"]


@pytest.mark.skipif(not CAPTURES, reason="NOT RUN: RDMAWATCH_CAPTURES is not set")
def test_a_large_subnet_has_its_findings_first_and_a_name_on_every_switch(managed, real_ports, browser):
    subnet = managed(Path(CAPTURES, "topo-topograph-ndr", "ibnetdiscover.txt"))
    ports = equip(real_ports(subnet))
    switches = [node for node in ports.nodes.values() if node.is_switch]
    with ports.together():
        ports.phy.spread(seed=1)
        ports.phy.ratios(switches[-1].name, min(switches[-1].peers), raw=1e-4)
    browser.open(report_of(subnet, "--phy"))
    assert browser.evaluate("document.querySelector('article').getBoundingClientRect().top") < 400
    names = browser.evaluate("[...document.querySelectorAll('[id^=tier] .tile button')].map(e => e.textContent)")
    assert len(set(names)) == len(switches) and browser.texts(".tiers") == []
    assert switches[-1].description.strip() in browser.text(".neighbourhood")
    browser.assert_legible("fabric-large", "light", 1200)
