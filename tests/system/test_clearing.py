"""An alert that has not fired yet, or only waits to clear, says so wherever it shows."""

import re

from lab.pci_tree import function_of
from lab.repairs import check
from lab.verdicts import assert_alerts, diagnoses, prompt, settle
from lab.wait import wait_until

LINGERING = {"for": "0s", "clear_after": "1h"}


def wait_for_clearing(daemon, count):
    wait_until(lambda: sum(bool(alert["clears_at"]) for alert in check(daemon)["alerts"]) == count, "the recovery")


def test_a_port_that_is_up_again_is_nowhere_called_down(tree, serve):
    port = tree.infiniband("mlx5_0").port()
    daemon = serve(prompt({"RdmaPortDown": LINGERING}))
    port.set_up(False)
    (alert,) = assert_alerts(daemon, ("RdmaPortDown", "mlx5_0", "critical"))
    assert "DOWN" in alert["message"] and alert["clears_at"] is None
    port.set_up(True)
    for restart in False, True:
        if restart:
            daemon.stop()
            daemon.start()
        wait_for_clearing(daemon, 1)
        assert "(clearing)" in check(daemon)["summary"]
        assert diagnoses(daemon)["mlx5_0"]["cause"] != "link_down"
        page = daemon.get("/").body.decode().partition("Timeline")[0]
        for text in daemon.ask("check", check=False).text, daemon.ask("diagnose").text, page:
            text = " ".join(text.split())
            assert re.search(r"up since \d\d:\d\d.*clears at .*\d\d:\d\d", text) and "is DOWN" not in text, text
    port.set_up(False)
    wait_for_clearing(daemon, 0)
    assert "DOWN" in check(daemon)["alerts"][0]["message"]


def test_other_states_that_are_over_say_so_too(sysfs, tree, serve):
    init, slow, gone = (tree.infiniband(name, board_id=name) for name in ("init", "slow", "gone"))
    slot, identity = function_of(gone), (gone.path / "node_guid").read_text().strip()
    daemon = serve(prompt(dict.fromkeys(["RdmaNoSubnetManager", "RdmaLinkDegraded", "RdmaDeviceMissing"], LINGERING)))
    init.port().write("state", "2: INIT")
    slow.port().write("rate", "200 Gb/sec (2X NDR)")
    sysfs.remove_device("gone")
    daemon.wait_until(lambda scrape: len(scrape.alerts()) == 3, "three alerts")
    init.port().set_up(True)
    slow.port().write("rate", "400 Gb/sec (4X NDR)")
    tree.infiniband("gone", slot, board_id="gone", node_guid=identity)
    wait_for_clearing(daemon, 3)
    starts = {alert["device"]: alert["message"].partition(" since ")[0] for alert in check(daemon)["alerts"]
              if alert["clears_at"]}
    assert starts == {"init": "It is up", "slow": "It has been over", "gone": "It is back"}


def test_a_port_that_went_from_one_bad_state_to_another_is_not_called_up(tree, serve):
    first, second = (card.port() for card in tree.rails(2))
    daemon = serve(prompt(dict.fromkeys(["RdmaPortDown", "RdmaNoSubnetManager"], LINGERING)))
    first.write("state", "2: INIT")
    second.set_up(False)
    daemon.wait_until(lambda scrape: len(scrape.alerts()) == 2, "two alerts")
    first.set_up(False)
    second.update({"state": "2: INIT", "phys_state": "5: LinkUp"})
    daemon.wait_until(lambda scrape: scrape.alerts("RdmaPortDown", device="mlx5_0"), "the next alert")
    settle(daemon)
    assert [alert["message"] for alert in check(daemon)["alerts"] if "It is up" in alert["message"]] == []


def test_the_headline_says_what_is_pending(tree, serve):
    port = tree.rails(2)[0].port()
    daemon = serve(prompt({"RdmaPortDown": {"for": "1h"}}))
    port.set_up(False)
    wait_until(lambda: check(daemon)["pending"], "the pending alert")
    for text in daemon.ask("check", check=False).text, daemon.get("/").body.decode():
        assert "pending: RdmaPortDown mlx5_0/1" in text
    assert "pending" not in check(daemon, "mlx5_1")["summary"] and daemon.scrape().alerts() == []
    port.set_up(True)
    wait_until(lambda: "RdmaPortDown" not in check(daemon)["summary"], "it to go")
