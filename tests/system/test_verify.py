"""`verify` on a node. Serials and --peer need a kernel, and are in vm/test_repairs.py."""

import pytest

from lab.pci_tree import function_of
from lab.repairs import timeline, verify, verify_while
from lab.verdicts import assert_alerts, prompt


@pytest.fixture
def cards(tree):
    return tree.rails(2)


@pytest.fixture
def daemon(cards, serve):
    return serve(prompt())


def test_a_good_repair_clears_its_own_alerts_for_good_and_only_with_clear(cards, daemon):
    for card in cards:
        card.port().write("counters/symbol_error", 4000)
    alerts = [("RdmaSymbolErrors", name, "critical") for name in ("mlx5_0", "mlx5_1")]
    assert_alerts(daemon, *alerts)
    text = " ".join(daemon.ask("verify", "mlx5_0/1", "--for", "1s").text.split())
    assert "400 Gb/s" in text and "32 GT/s x16" in text and "That proves little" in text
    assert_alerts(daemon, *alerts)

    status, report = verify(daemon, "mlx5_0/1", "--clear", "--note", "new cable")
    (end,) = report["ends"]
    assert (status, report["result"], end["drops"], end["errors"], end["serial_changed"]) == (0, "good", 0, {}, None)
    assert end["bit_error_ratio_below"] * 400e9 * end["seconds"] == pytest.approx(3)
    assert [alert["subject"] for alert in report["cleared"]] == ["mlx5_0/1"]
    assert [line for line in timeline(daemon, "mlx5_0/1") if line.startswith("verified by ") and "new cable" in line]
    assert len(daemon.scrape().select("excused_until_timestamp_seconds", cause="work")) == 1
    daemon.process.kill()
    assert_alerts(daemon.start(), alerts[1])


FAULTS = {
    "DOWN": lambda card: card.port().set_up(False),
    "INIT": lambda card: card.port().write("state", "2: INIT"),
    "200 Gb/s": lambda card: card.port().write("rate", "200 Gb/sec (2X NDR)"),
    "x8": lambda card: function_of(card).set_link((32, 8)),
    "dropped": lambda card: card.port().add("counters/link_downed", 1),
    "port_symbol_errors grew by 1": lambda card: card.port().add("counters/symbol_error", 1),
    "port_receive_errors grew by 2": lambda card: card.port().add("counters/port_rcv_errors", 2),
    "grew by 3": lambda card: card.port().add("counters/link_error_recovery", 3),
}


def test_each_fault_ends_the_watch_with_a_no(tree, serve):
    cards = [tree.infiniband(f"mlx5_{number}") for number in range(len(FAULTS))]
    daemon = serve(prompt())
    for card, (words, cause) in zip(cards, FAULTS.items()):
        status, report = verify_while(daemon, lambda: cause(card), card.path.name, "--clear")
        assert (status, report["result"], report["cleared"]) == (1, "bad", None), words
        assert words in " ".join(report["problems"]) and report["ends"][0]["bit_error_ratio_below"] is None
    assert not [line for line in timeline(daemon) if "verified" in line]


def test_a_card_that_goes_or_has_gone_is_a_no(sysfs, daemon):
    assert verify_while(daemon, lambda: sysfs.remove_device("mlx5_0"), "mlx5_0/1")[0] == 1
    assert_alerts(daemon, ("RdmaDeviceMissing", "mlx5_0", "critical"))
    assert verify(daemon, "mlx5_0", "--clear")[0] == 1
    assert_alerts(daemon, ("RdmaDeviceMissing", "mlx5_0", "critical"))


def test_a_link_that_was_never_better_is_held_against_like_ports_and_expect(tree, serve):
    for card in tree.rails(6)[:1]:
        card.port().write("rate", "200 Gb/sec (2X NDR)")
    daemon = serve(prompt(expect=[{"match": "mlx5_1", "rate": "800Gb/s"}]))
    for name, wanted in ("mlx5_0/1", "400 Gb/s"), ("mlx5_1/1", "800 Gb/s"):
        status, report = verify(daemon, name)
        assert status == 1 and wanted in report["problems"][0]


def test_what_cannot_be_read_is_neither_yes_nor_no(cards, daemon):
    status, report = verify_while(daemon, lambda: cards[0].port().write("counters/symbol_error", "N/A"), "mlx5_0/1")
    assert (status, report["result"]) == (3, "unknown")
    cards[1].port().write("counters/symbol_error", 65535)
    daemon.wait_for_value("port_symbol_errors_total", 65535, device="mlx5_1")
    status, report = verify(daemon, "mlx5_1/1", "--clear")
    assert (status, report["cleared"]) == (3, None) and "maximum" in report["problems"][0]


def test_a_daemon_that_goes_away_is_no_verdict_on_the_cable(daemon):
    assert verify_while(daemon, daemon.stop, "mlx5_0/1")[0] == 3
    assert daemon.ask("verify", "mlx5_0/1", "--for", "1s", check=False).status == 3


def test_bad_input_is_refused_before_the_watch(daemon):
    for args in [["mlx5_0/1"], ["--for", "1h"], ["mlx5_0/1", "--for", "25h"], ["mlx5_0/1", "--for", "0s"],
                 ["mlx5_*", "--for", "1h", "--peer", "127.0.0.1"], ["mlx5_9", "--for", "1h"], ["", "--for", "1h"],
                 ["mlx5_0/1", "--for", "1h", "--clear", "--note", "x" * 201]]:
        refused = daemon.ask("verify", *args, check=False, timeout=10)
        assert (refused.status, refused.stdout) == (3, b"") and refused.stderr, args


def test_an_idle_port_that_counts_only_damaged_packets_vouches_for_no_bit(tree, serve):
    tree.roce("roce0").port().replace_folder("counters", {"port_rcv_errors": 0, "port_rcv_data": 5000})
    status, report = verify(serve(prompt()), "roce0/1")
    assert (status, report["ends"][0]["bit_error_ratio_below"]) == (0, None)
