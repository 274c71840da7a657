"""What `verify` and the alerts on a cable need a kernel for: a module's serial, LLDP, and traffic over soft-RoCE."""

import contextlib

import pytest

from lab import lldp, optics, probe
from lab.privileges import as_nobody
from lab.probe import FAR
from lab.repairs import check, verify
from lab.wait import wait_until

pytestmark = pytest.mark.only_on_kernel("6.12")


def plug(card, serial, degrees=40):
    card.netdev().set_eeprom({
        0: optics.page({0: 0x11, 22: optics.celsius(degrees), 26: optics.volts(3.3), 128: 0x11, 148: "MADE UP INC.",
                        168: "QSFP28-SR4", 196: serial}),
        3: optics.page({128: optics.celsius(*optics.CELSIUS_LIMITS), 144: optics.volts(*optics.VOLT_LIMITS)})})


def test_a_dead_cable_keeps_its_far_end_and_serial_and_verify_sees_the_new_one(guest, driver, watch):
    def serials():
        status, report = verify(daemon, "roce0/1", "--clear")
        assert status == 0, report
        return [(end["serial"], end["earlier_serial"], end["serial_changed"]) for end in report["ends"]]

    card = driver.add("roce0")
    plug(card, "OLD")
    config = {"sources": {"lldp": True}, "intervals": {"dcb": "200ms"}, "rules": {"RdmaPortDown": {"for": "0s"}}}
    daemon = watch(config, launcher=as_nobody("net_admin", "net_raw"))
    with contextlib.closing(lldp.Switch(guest)) as switch:
        switch.connect(card)
        wait_until(lambda: lldp.listening(guest, card), "the daemon to listen")
        switch.send(card, lldp.frame(name="leaf8", port="swp3"))
        daemon.wait_until(lambda scrape: scrape.select("neighbor_info") and scrape.select("module_info"), "the cable")
        switch.disconnect()
    card.set_link(up=False)
    daemon.wait_until(lambda scrape: scrape.alerts("RdmaPortDown"), "the alert")
    daemon.stop()
    daemon.start().wait_for_value("alert_cable_info", 1, rule="RdmaPortDown", serial="OLD")
    (alert,) = (alert for alert in check(daemon)["alerts"] if alert["rule"] == "RdmaPortDown")
    for text in alert["far_end"], alert["message"]:
        assert "leaf8" in text and "swp3" in text

    plug(card, "NEW")
    card.set_link(up=True)
    daemon.wait_for_value("port_up", 1)
    assert serials() == [("NEW", "OLD", True)]
    assert daemon.scrape().alerts("RdmaPortDown") == []
    assert serials() == [("NEW", None, False)]


def test_verify_does_not_pass_a_module_past_its_alarm_limit(driver, watch):
    plug(driver.add("roce0"), "HOT", degrees=90)
    daemon = watch({"rules": {"RdmaOptics": {"for": "0s"}}}, launcher=as_nobody("net_admin"))
    daemon.wait_until(lambda scrape: scrape.alerts("RdmaOptics"), "the alert")
    assert verify(daemon, "roce0/1", "--clear")[0] == 1


def test_verify_loads_the_link_to_a_peer(guest, soft_roce, start_daemon):
    def carried():
        return int(guest.read("/sys/class/net/ve0/statistics/tx_bytes"))

    def start(**config):
        return start_daemon(guest, config={"devices": {"include": ["rxe*"]}, **config}, interval="500ms", user="nobody")

    soft_roce.restore()
    daemon = start()
    unanswered = daemon.ask("verify", "rxe0/1", "--for", "1s", "--peer", FAR, check=False)
    assert unanswered.status == 3 and b"answers no probe" in unanswered.stderr

    before = carried()
    with probe.listener(guest, "bandwidth"):
        status, report = verify(daemon, "rxe0/1", "--peer", FAR)
    assert (status, report["load"]["kind"]) == (0, "bandwidth"), report
    assert 0 < report["load"]["bits_per_second"] / 8 <= carried() - before

    start(probe={"respond": True})
    status, report = verify(daemon, "rxe0/1", "--peer", FAR)
    assert (status, report["load"]["kind"], report["load"]["lost"]) == (0, "round_trips", 0), report
    assert report["load"]["sent"] > 0
