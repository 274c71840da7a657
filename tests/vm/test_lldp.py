"""The switch's side from LLDP frames that arrive over a veth."""

import contextlib
import json

import pytest

from lab import lldp
from lab.lossless import CLASSES, SILENT_SWITCH, add_cards, audit_findings, eight, exported_findings, found
from lab.privileges import as_nobody
from lab.wait import wait_until

pytestmark = pytest.mark.only_on_kernel("6.12")

CONFIG = {"sources": {"lldp": True}, "intervals": {"dcb": "200ms"},
          "rules": {"RdmaConfigMismatch": {"for": "0s", "clear_after": "0s"}}}
MATCHING = lldp.ieee_pfc([3]) + lldp.ieee_ets([50, 50])
REFERENCE = lldp.ieee_pfc([3, 4]) + lldp.ieee_ets([50, 50])


@pytest.fixture(scope="module")
def switch(guest):
    with contextlib.closing(lldp.Switch(guest)) as switch:
        yield switch


@pytest.fixture
def cable(driver, switch):
    """Adds sound cards whose driver does not know the switch's side, as most do not."""
    def add(*names):
        cards = add_cards(driver, dict.fromkeys(names, SILENT_SWITCH)).values()
        switch.connect(*cards)
        return cards

    yield add
    switch.disconnect()


@pytest.fixture
def listen(guest, watch):
    def start(*cards):
        daemon = watch(CONFIG, launcher=as_nobody("net_raw"))
        wait_until(lambda: all(lldp.listening(guest, card) for card in cards), "the daemon to listen")
        return daemon

    return start


def switch_pfc(scrape, device):
    return [int(s.labels["priority"]) for s in scrape.select("pfc_enabled", device=device, side="switch") if s.value]


def test_frames_give_the_switchs_side_and_none_is_sent(guest, switch, cable, listen):
    frames = {
        "ieee": lldp.frame(REFERENCE),
        "cee": lldp.frame(lldp.cee([3, 4], [50, 50]), name="leaf8", port="swp3"),
        "sound": lldp.frame(MATCHING),
        "no_dcbx": lldp.frame(),
        "advice": lldp.frame(MATCHING, lldp.ieee_ets([20, 80], recommendation=True)),
        "udp_on_5": lldp.frame(MATCHING, lldp.ieee_app(lldp.UDP_PORT, 4791, 5))}
    cards = cable(*frames)
    daemon = listen(*cards)
    for card in cards:
        switch.send(card, frames[card.name])
    daemon.wait_until(lambda s: len(s.select("neighbor_info")) == len(frames), "every neighbour")
    scrape = daemon.wait_for_polls("dcb", "ieee", count=2)

    assert exported_findings(scrape) == {"ieee": found("pfc_mismatch"), "cee": found("pfc_mismatch"),
                                         "advice": found(infos="ets_mismatch"), "udp_on_5": found("roce_without_pfc")}
    assert [switch_pfc(scrape, device) for device in ("ieee", "cee", "no_dcbx")] == [[3, 4], [3, 4], []]
    assert scrape.value("neighbor_info", device="cee", netdev="ceen1", neighbor="leaf8", neighbor_port="swp3") == 1
    report = daemon.ask("audit", "--json", check=False).json()
    assert {entry["device"] for entry in report["unknown"]} == {"no_dcbx"}
    for (netdev,) in (port["netdevs"] for port in report["ports"] if port["device"] in ("ieee", "cee")):
        assert (netdev["switch_source"], netdev["host"]["pfc"], netdev["switch"]["pfc"]) == ("lldp", [3], [3, 4])
        assert (netdev["switch"]["ets"]["classes"], netdev["switch"]["ets"]["shares"]) == (CLASSES, eight(50, 50))

    def transmitted(name):
        return int(guest.read(f"/sys/class/net/{name}n1/statistics/tx_packets"))

    # One frame of the test's own shows that the driver counts.
    switch.send_from("soundn1", frames["sound"])
    wait_until(lambda: transmitted("sound"), "the test's frame")
    assert {name: transmitted(name) for name in frames} == dict.fromkeys(frames, 0) | {"sound": 1}


def test_the_neighbour_is_named_in_alerts_and_baselines(switch, cable, listen):
    (card,) = cable("roce0")
    daemon = listen(card)
    switch.send(card, lldp.frame(MATCHING, name="leaf7", port="Ethernet12"))
    daemon.wait_for_value("neighbor_info", 1, neighbor="leaf7")
    daemon.ask("baseline", "save", "cabled")

    switch.send(card, lldp.frame(REFERENCE, name="leaf9", port="Ethernet31"))
    daemon.wait_until(lambda s: s.alerts("RdmaConfigMismatch"), "the alert")
    (line,) = daemon.log_lines("firing: RdmaConfigMismatch")
    assert "leaf9" in line and "Ethernet31" in line
    changes = daemon.ask("baseline", "diff", "cabled", "--json").json()["changes"]
    before, after = (" ".join(str(change[side]) for change in changes) for side in ("before", "after"))
    assert "leaf7" in before and "Ethernet12" in before and "leaf9" in after and "Ethernet31" in after


def test_dcbx_that_stops_is_found_and_its_old_values_are_not_judged(switch, cable, listen):
    stops, goes_on, never = cards = cable("stops", "goes_on", "never")
    daemon = listen(*cards)

    def speak_until(dcbx, condition, what):
        def speak(scrape):
            switch.send(stops, lldp.frame(dcbx, ttl=2))
            switch.send(goes_on, lldp.frame(MATCHING, ttl=2))
            switch.send(never, lldp.frame(ttl=2))
            return condition(exported_findings(scrape))

        return daemon.wait_until(speak, what)

    speak_until(REFERENCE, lambda findings: findings == {"stops": found("pfc_mismatch")}, "the mismatch")
    scrape = speak_until(b"", lambda findings: findings == {"stops": found("dcbx_stopped")}, "DCBX to be missed")
    assert switch_pfc(scrape, "stops") == []
    speak_until(MATCHING, lambda findings: not findings, "the finding to go")


def test_malformed_frames_are_dropped_and_counted(switch, cable, listen):
    liar = lldp.identity(name="liar") + REFERENCE
    malformed = {
        "a TLV longer than the frame": lldp.ethernet(liar + lldp.tlv(127, bytes(400))[:20]),
        "no chassis, port or lifetime": lldp.ethernet(REFERENCE + lldp.tlv(0, b"")),
        "a short PFC TLV": lldp.frame(lldp.tlv(127, lldp.IEEE + b"\x0b\x08"), name="liar"),
        "a short ETS TLV": lldp.frame(lldp.tlv(127, lldp.IEEE + b"\x09" + bytes(5)), name="liar"),
        "a CEE feature longer than its TLV": lldp.frame(
            lldp.tlv(127, lldp.CEE + b"\x02" + lldp.tlv(3, bytes(90))[:8]), name="liar"),
        "half a TLV header": lldp.ethernet(liar + b"\xfe")}
    (card,) = cable("roce0")
    daemon = listen(card)
    switch.send(card, lldp.frame(MATCHING))
    daemon.wait_for_value("neighbor_info", 1, neighbor="leaf7")
    for count, (what, frame) in enumerate(malformed.items(), 1):
        switch.send(card, frame)
        daemon.wait_until(lambda s: s.value("lldp_malformed_frames_total") == count, f"a count for {what}")
    scrape = daemon.wait_for_polls("dcb", "roce0", count=2)
    assert scrape.value("lldp_frames_total") == 1
    assert scrape.label_values("neighbor_info", "neighbor") == {"leaf7"}
    assert (switch_pfc(scrape, "roce0"), exported_findings(scrape)) == ([3], {})


def test_audit_listens_by_itself(guest, switch, cable):
    (card,) = cable("roce0")
    output = guest.scratch() / "audit.json"
    audit = guest.start(f"exec {guest.rdmawatch} audit roce0/1 --lldp 2s --json >{output}")
    wait_until(lambda: switch.send(card, lldp.frame(REFERENCE)) or audit.poll() is not None, "the audit", pause=0.2)
    report = json.loads(guest.read(output))
    assert (audit.poll(), audit_findings(report["findings"])) == (1, {"roce0": found("pfc_mismatch")})
    assert report["ports"][0]["netdevs"][0]["neighbor"] == {"name": "leaf7", "port": "Ethernet12"}


def test_without_the_capability_it_says_so_and_goes_on(guest, driver, watch):
    add_cards(driver, {"roce0": SILENT_SWITCH._replace(link_pause=True)})
    daemon = watch(CONFIG)
    daemon.wait_for_log("CAP_NET_RAW")
    assert exported_findings(daemon.wait_for_polls("dcb", "roce0")) == {"roce0": found("pause_with_pfc")}
    assert len(daemon.log_lines("CAP_NET_RAW")) == 1

    result = guest.cli("audit", "roce0/1", "--lldp", "1s", user="nobody", check=False)
    assert result.status == 1 and "pause_with_pfc" in result.text and b"CAP_NET_RAW" in result.stdout + result.stderr
