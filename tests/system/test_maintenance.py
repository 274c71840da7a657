"""Announced work on a node: nothing alerts meanwhile, and what is still broken at the end does."""

import datetime
import time

import pytest

from lab.pci_tree import function_of
from lab.repairs import HOSTILE_TEXT, announce, check, in_maintenance, timeline
from lab.verdicts import assert_alerts, prompt, settle
from lab.wait import wait_until

HALF_WIDTH = "200 Gb/sec (2X NDR)"


@pytest.fixture
def cards(tree):
    """Too few to be compared with each other."""
    return tree.rails(2)


@pytest.fixture
def daemon(cards, serve):
    return serve(prompt())


def set_up(daemon, card, up, port=1):
    card.port(port).set_up(up)
    daemon.wait_for_value("port_up", int(up), device=card.path.name, port=port)


def covered(scrape):
    return {(sample.labels.get("device"), sample.labels.get("port")) for sample in scrape.select("maintenance")}


def test_it_covers_what_was_named_and_shows_in_the_metrics(tree, serve):
    tree.infiniband("dual", ports=2)
    tree.infiniband("single")
    daemon = serve(prompt())
    dual, single = {("dual", "1"), ("dual", "2")}, {("single", "1")}
    for names, ports in [(["dual/2"], {("dual", "2")}), (["dual"], dual), (["*/1"], {("dual", "1"), *single}),
                         (["dual/1", "single"], {("dual", "1"), *single}), ([], {(None, None), *dual, *single})]:
        end = datetime.datetime.fromisoformat(announce(daemon, *names)[0]["end"]).timestamp()
        scrape = daemon.scrape()
        assert covered(scrape) == ports
        assert {int(sample.value) for sample in scrape.select("maintenance_end_timestamp_seconds")} == {end}
        excuses = [int(sample.value) for sample in scrape.select("excused_until_timestamp_seconds", cause="work")]
        assert excuses.count(end) == len(ports - {(None, None)})
        daemon.ask("maintenance", "end", *names)
        assert covered(daemon.scrape()) == set() and in_maintenance(daemon) == []


def test_only_its_own_port_is_silent_and_what_stays_broken_alerts_at_the_end(cards, daemon):
    cards[0].port().set_up(False)
    assert_alerts(daemon, ("RdmaPortDown", "mlx5_0", "critical"))
    announce(daemon, "mlx5_0/1")
    verdict = check(daemon)
    assert verdict["status"] == "ok" and "; maintenance on mlx5_0/1 until " in verdict["summary"]
    cards[1].port().set_up(False)
    assert_alerts(daemon, ("RdmaPortDown", "mlx5_1", "critical"))
    daemon.ask("maintenance", "end", "mlx5_0/1")
    assert_alerts(daemon, ("RdmaPortDown", "mlx5_0", "critical"), ("RdmaPortDown", "mlx5_1", "critical"))


@pytest.mark.parametrize("names", [["mlx5_0/1"], []], ids=["port", "node"])
def test_the_drops_and_errors_of_the_work_do_not_count_afterwards(cards, daemon, names):
    port = cards[0].port()
    announce(daemon, *names)
    for _ in range(3):
        port.add("counters/link_downed", 1)
        set_up(daemon, cards[0], False)
        set_up(daemon, cards[0], True)
    # The daemon has not read these when the work ends.
    port.update({"counters/link_downed": 9, "counters/symbol_error": 4000, "counters/port_rcv_errors": 500})
    daemon.ask("maintenance", "end")
    daemon.wait_for_value("port_symbol_errors_total", 4000, device="mlx5_0")
    assert_alerts(daemon)
    assert not [message for message in timeline(daemon) if "firing" in message]
    port.add("counters/link_downed", 1)
    (alert,) = assert_alerts(daemon, ("RdmaLinkDowned", "mlx5_0", "warning"))
    assert alert["value"] == 1


def test_errors_from_before_the_work_alert_again_unless_the_repair_is_verified(cards, daemon):
    for card in cards:
        card.port().write("counters/symbol_error", 4000)
    assert_alerts(daemon, ("RdmaSymbolErrors", "mlx5_0", "critical"), ("RdmaSymbolErrors", "mlx5_1", "critical"))
    announce(daemon)
    daemon.ask("verify", "mlx5_0/1", "--for", "1s", "--clear")
    daemon.ask("maintenance", "end")
    assert_alerts(daemon, ("RdmaSymbolErrors", "mlx5_1", "critical"))


def test_the_accepted_state_does_not_get_worse(cards, daemon):
    announce(daemon, "mlx5_0")
    set_up(daemon, cards[0], False)
    cards[0].port().write("rate", HALF_WIDTH)
    function_of(cards[0]).set_link((32, 8))
    set_up(daemon, cards[0], True)
    for name in "mlx5_0/1", "mlx5_0", "*", function_of(cards[0]).address:
        refused = daemon.ask("ack", name, check=False)
        assert refused.status == 1 and b"maintenance" in refused.stderr
    daemon.ask("ack", "mlx5_1")
    daemon.stop()
    assert_alerts(daemon.start())
    daemon.ask("maintenance", "end")
    assert_alerts(daemon, ("RdmaLinkDegraded", "mlx5_0", "warning"), ("RdmaPcieDegraded", "mlx5_0", "warning"))


def test_a_new_card_that_is_slower_than_the_one_it_replaced_alerts_at_the_end(sysfs, tree, cards, daemon):
    slot = function_of(cards[0])
    announce(daemon, "mlx5_0/1")
    sysfs.remove_device("mlx5_0")
    daemon.wait_until(lambda scrape: scrape.devices() == {"mlx5_1"}, "the card to go")
    assert_alerts(daemon)
    tree.infiniband("mlx5_0", slot, gbps=100)
    daemon.wait_for_value("port_rate_bytes_per_second", 100e9 / 8, device="mlx5_0")
    daemon.ask("maintenance", "end")
    assert_alerts(daemon, ("RdmaLinkDegraded", "mlx5_0", "warning"))


def test_it_outlasts_a_kill_and_so_does_its_end(host, cards, daemon):
    host.run(["env", "SUDO_USER=operator", host.rdmawatch, "maintenance", "start", "mlx5_0/1", "--for", "2h",
              "--reason", "ticket 7", "--socket", daemon.socket])
    before = daemon.ask("maintenance", "list", "--json").json()["maintenance"]
    daemon.process.kill()
    cards[0].port().set_up(False)
    assert_alerts(daemon.start())
    assert daemon.ask("maintenance", "list", "--json").json()["maintenance"] == before
    end = datetime.datetime.fromisoformat(before[0]["end"]).astimezone()
    assert f"maintenance started by operator, until {end:%F %T %Z}: ticket 7" in timeline(daemon, "mlx5_0/1")
    daemon.ask("maintenance", "end")
    daemon.process.kill()
    assert_alerts(daemon.start(), ("RdmaPortDown", "mlx5_0", "critical"))


@pytest.mark.parametrize("stopped", [False, True], ids=["while the daemon runs", "while it is stopped"])
def test_it_runs_out(cards, daemon, stopped):
    announce(daemon, "mlx5_0/1")
    set_up(daemon, cards[0], False)
    announce(daemon, "mlx5_0/1", duration="1s", reason="nearly done")
    if stopped:
        end = daemon.scrape().value("excused_until_timestamp_seconds")
        daemon.process.kill()
        wait_until(lambda: time.time() > end, "its end")
        daemon.start()
    assert_alerts(daemon, ("RdmaPortDown", "mlx5_0", "critical"))
    daemon.stop()
    assert timeline(daemon.start()).count("maintenance ran out: nearly done") == 1
    assert in_maintenance(daemon) == []


def test_it_outlasts_the_loss_of_the_store(daemon):
    announce(daemon, "mlx5_0/1")
    (daemon.state_dir / "rdmawatch.db").unlink()
    daemon.ask("ack", "mlx5_1")
    daemon.stop()
    assert in_maintenance(daemon.start()) == ["mlx5_0/1"]


def test_a_part_of_it_cannot_be_ended(daemon):
    announce(daemon)
    refused = daemon.ask("maintenance", "end", "mlx5_0/1", check=False)
    assert refused.status == 1 and b"as a whole" in refused.stderr
    assert in_maintenance(daemon) == ["everything"]


def test_bad_input_starts_nothing(daemon):
    good = ["--for", "1h", "--reason", "swap"]
    for args in [["--for", "1h"], ["--reason", "swap"], ["mlx5_0/1", "mlx5_9", *good], ["mlx5_0/2", *good],
                 *(["--for", duration, "--reason", "swap"] for duration in ("0s", "31d", "-1h", "soon", "1e99d")),
                 *(["--for", "1h", "--reason", reason] for reason in ("", " ", "x" * 201))]:
        refused = daemon.ask("maintenance", "start", *args, check=False)
        assert refused.status in (1, 2) and refused.stderr and in_maintenance(daemon) == [], args
    assert daemon.get("/api/v1/maintenance/start?for=1h&reason=swap").status in (403, 405)


def test_an_empty_name_as_from_an_unset_variable_is_not_the_whole_node(daemon):
    assert daemon.ask("maintenance", "start", "", "--for", "1h", "--reason", "swap", check=False).status != 0
    announce(daemon, "mlx5_0/1")
    assert daemon.ask("maintenance", "end", "", check=False).status != 0
    assert in_maintenance(daemon) == ["mlx5_0/1"]


def test_a_hostile_reason_stays_text(daemon):
    announce(daemon, "mlx5_0/1", reason=HOSTILE_TEXT)
    assert covered(settle(daemon)) == {("mlx5_0", "1")}
    for text in daemon.ask("maintenance", "list").text, daemon.ask("events").text, daemon.process.output():
        assert "&port=*%0a" in text and "\x1b" not in text and "\nrdmawatch_up" not in text
    wait_until(lambda: b"&#60;b&#62;" in daemon.get("/").body, "the page's timeline", timeout=5)
    assert b'<b>"' not in daemon.get("/").body
