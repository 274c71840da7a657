"""The node's page in a real browser."""

import contextlib
import json
import re

import pytest

from lab.browser import Browser
from lab.daemon import Daemon
from lab.host import Host

AT_ONCE = {"rules": {"RdmaPortDown": {"for": "0s"}}}


@pytest.fixture(scope="module")
def browser():
    with contextlib.closing(Host()) as host, contextlib.closing(Browser(host)) as opened:
        yield opened


@pytest.fixture(scope="module")
def demo():
    with contextlib.closing(Host()) as host, contextlib.closing(Daemon(host, "--demo", config="{}")) as daemon:
        yield daemon.start()


@pytest.mark.parametrize("scheme, width", [("light", 1200), ("dark", 1200), ("light", 1160), ("light", 800),
                                           ("light", 390)])
def test_it_is_legible_and_loads_nothing_else(demo, browser, scheme, width):
    browser.open(demo, scheme, width)
    assert browser.text().startswith("simulated-node: warning")
    browser.assert_legible("node", scheme, width)


@pytest.mark.parametrize("scripts", [True, False])
def test_what_is_wrong_comes_first_with_its_charts_events_and_job(demo, browser, scripts):
    browser.open(demo, scripts=scripts)
    assert browser.text("#state") == "warning" and browser.texts("h2")[0] == "What is wrong"
    assert browser.texts("#faults h3") == ["mlx5_2/1: bad cable", "mlx5_5/1: network congestion"]
    cable, congested = (f"#faults article:nth-of-type({number})" for number in (1, 2))
    assert "Next: Clean and reseat" in browser.text(cable)
    assert re.match(r"Errors a minute up to [5-7]", browser.text(f"{cable} figcaption"))
    assert "Most are port_symbol_errors" in browser.text(f"{cable} .reading")
    assert "firing: RdmaSymbolErrors" in browser.text(f"{cable} .event")
    assert "RdmaSymbolErrors" not in browser.text(f"{congested} .event")
    assert browser.texts(f"{cable} .chart text") == ["job 4711"] * 3
    assert re.search(r"Errors a minute none Pauses .* up to 8[.\d]*%", browser.text(f"{congested} figcaption"))
    assert len(browser.texts(".chart")) == 3 * 8


def test_only_the_rows_of_failing_ports_are_marked(demo, browser):
    browser.open(demo)
    colours = browser.evaluate("[...document.querySelectorAll('#ports tbody tr')]"
                               ".map(row => getComputedStyle(row).backgroundColor)")
    assert [index for index, colour in enumerate(colours) if colour != colours[0]] == [2, 5]


def test_the_charts_can_look_further_back(host, start_daemon, browser):
    url = browser.open(start_daemon(host, "--demo", "error-trickle", config="{}"))
    assert re.match("2h", browser.text("#faults .axis"))
    browser.go_to(url + "?last=24h")
    assert re.match("7h5|8h", browser.text("#faults .axis"))
    assert re.match(r"Errors a minute up to (0\.[1-9]|1 )", browser.text("#faults figcaption"))


def test_the_next_step_is_that_of_diagnose(host, start_daemon, browser):
    daemon = start_daemon(host, "--demo", "cnp-ignored", config="{}")
    (port,) = (port for port in json.loads(daemon.get("/api/v1/diagnose").body)["ports"] if port["class"] != "none")
    browser.open(daemon)
    assert [text for text in browser.texts("#faults p") if text.startswith("Next")] == ["Next: " + port["next_step"]]
    assert "on this NIC" in port["next_step"]


def test_times_are_in_the_readers_zone_with_their_age(demo, browser):
    browser.open(demo, zone="Asia/Kolkata")
    assert re.search(r"since .*\d\d:\d\d:\d\d GMT\+5:30 \(\d+m ago\)", browser.text("#faults li"))


def test_a_stopped_daemon_is_out_of_date_and_the_page_recovers_where_it_was(sysfs, serve, browser):
    ports = [sysfs.add_device(f"mlx5_{number}").port() for number in range(4)]
    daemon = serve(AT_ONCE)
    browser.open(daemon, width=390)
    assert browser.text("#state") == "ok" and browser.text("#stale") == ""
    browser.evaluate("document.querySelector('details').open = false; scrollTo(0, 600); 0")
    with daemon.process.paused():
        browser.wait_for("#stale", "Out of date")
        assert browser.text("#state") == "out of date" and "out of date" in browser.evaluate("document.title")
        assert browser.evaluate("document.querySelector('#stale').getBoundingClientRect().top") == 0
        ports[3].set_up(False)
    browser.wait_for("#state", "critical")
    assert browser.text("#stale") == "" and "critical" in browser.evaluate("document.title")
    assert browser.texts("#faults h3") == ["mlx5_3/1: link down"]
    assert browser.evaluate("[scrollY > 300, document.querySelector('details').open]") == [True, False]


def test_it_does_not_come_back_stale_from_the_history(sysfs, serve, browser):
    port = sysfs.add_device("mlx5_0").port()
    daemon = serve(AT_ONCE)
    url = browser.open(daemon)
    assert browser.text("#state") == "ok"
    browser.go_to(url + "-/healthy")
    port.set_up(False)
    daemon.wait_until(lambda scrape: scrape.alerts("RdmaPortDown"), "the alert")
    browser.go_back()
    browser.wait_for("h1", ":")
    assert browser.text("#state") in ("critical", "out of date")


def test_without_scripts_it_refreshes_and_says_when_that_has_not_worked(demo, browser):
    browser.open(demo, scripts=False)
    assert browser.evaluate("document.querySelector('meta[http-equiv=refresh]').content") == "15"
    assert browser.text("#stale") == ""
    browser.evaluate("document.getAnimations().forEach(animation => animation.finish()); 0")
    assert browser.text("#stale").startswith("Out of date")


def test_a_devices_name_is_only_text(sysfs, serve, browser):
    name = "<img src=x><b id=\"made\">&amp;'"
    port = sysfs.add_device(name + "\u202e").port()
    daemon = serve(AT_ONCE)
    port.set_up(False)
    daemon.wait_until(lambda scrape: scrape.alerts("RdmaPortDown"), "the alert")
    browser.open(daemon)
    assert f"RdmaPortDown on {name}" in browser.text() and "\u202e" not in browser.text()
    assert browser.texts("img, #made") == []
    assert "'rdmawatch verify PORT --for" in browser.text("#faults"), "such a name stays out of commands"


def test_the_policy_stops_any_other_script(demo, browser):
    browser.open(demo)
    assert browser.evaluate("document.body.append(Object.assign(document.createElement('script'), "
                            "{text: 'window.ran = true'})); 'ran' in window") is False
