"""`audit` and the daemon's checks on cards of the test driver, each with a fault of its own."""

import errno
import json

import pytest

from lab.lossless import (CLASSES, SILENT_SWITCH, SOUND, Setup, add_cards, audit_findings, batch, eight,
                          exported_findings, found, set_dcb)

pytestmark = pytest.mark.only_on_kernel("6.12")

ALL = list(range(8))
NOT_3 = [0, 1, 2, 4, 5, 6, 7]
AT_ONCE = {"rules": {"RdmaConfigMismatch": {"for": "0s", "clear_after": "0s"}}}

# Card to its setup, its warnings, and its findings that only inform.
FAULTS = {
    "reference": (Setup(switch_pfc=[3, 4]), "pfc_mismatch", ""),
    "host_more": (Setup(pfc=[3, 5]), "pfc_mismatch", ""),
    "no_pfc": (Setup(pfc=[], switch_pfc=[]), "roce_without_pfc", ""),
    "udp_on_5": (Setup(apps="dgram-port-prio 4791:5"), "roce_without_pfc", ""),
    "no_dscp": (Setup(apps="dscp-prio 10:1 26:2"), "roce_without_pfc", ""),
    "customary": (Setup(apps="dscp-prio 26:2 40:3"), "", "roce_without_pfc"),
    "all_eight": (Setup(pfc=ALL, switch_pfc=ALL), "", "pfc_on_all"),
    "also_pause": (Setup(link_pause=True), "pause_with_pfc", ""),
    "no_buffer": (Setup(buffers=[65536, 0]), "no_buffer", ""),
    "sum_90": (Setup(shares=[50, 40], switch_shares=[50, 40]), "ets_sum", ""),
    "share_9": (Setup(shares=[91, 9], switch_shares=[91, 9]), "ets_starves_roce", ""),
    "other_ets": (Setup(switch_shares=[40, 60]), "", "ets_mismatch"),
    "both": (Setup(switch_willing=True), "", "both_willing"),
    "neither_pfc": (Setup(willing=False, switch_pfc=[3, 4]), "pfc_mismatch neither_willing", ""),
    "neither_ets": (Setup(willing=False, switch_shares=[40, 60]), "", "ets_mismatch neither_willing"),
    # It leaves the bit at 0, willing or not.
    "mlx5": (Setup(willing=False, switch_pfc=[3, 4], driver="mlx5_core"), "pfc_mismatch", ""),
    "no_np": (Setup(ecn=(NOT_3, ALL)), "ecn_off", ""),
    "no_rp": (Setup(ecn=(ALL, NOT_3)), "ecn_off", ""),
    "mtu_4191": (Setup(mtu=4191), "", "mtu_too_small"),
    "v1_only": (Setup(roce_v1=True), "no_roce_v2_gid", ""),
    "no_address": (Setup(address=False), "", "link_local_gids"),
}
NEAR_MISSES = {
    "sound": SOUND,
    "silent": SILENT_SWITCH._replace(willing=False),
    "no_dcb": SILENT_SWITCH._replace(pfc=None, shares=None, buffers=None, apps="", ecn=None),
    "pause_only": Setup(pfc=[], switch_pfc=[], link_pause=True),
    "by_pcp": Setup(apps=""),
    "at_limits": Setup(shares=[90, 10], switch_shares=[90, 10], mtu=4192, ecn=([3], [3]), willing=False),
    "down": Setup(switch_pfc=[3, 4], mtu=1500),
}


@pytest.fixture
def audit(guest):
    """Without a daemon, and unprivileged."""
    def run(*args, **config):
        path = guest.scratch() / "config.yaml"
        guest.write(path, json.dumps({"devices": {"exclude": ["rxe*"]}, **config}))
        return guest.cli("audit", *args, "--config", path, user="nobody", check=False)

    return run


def test_each_fault_gives_its_findings_and_no_other(driver, audit):
    add_cards(driver, {name: setup for name, (setup, *_) in FAULTS.items()})
    result = audit("--json")
    findings = result.json()["findings"]
    assert audit_findings(findings) == {name: found(*expected) for name, (_, *expected) in FAULTS.items()}
    assert result.status == 1
    assert all(finding["message"] and finding["next_step"] and finding["port"] == 1 for finding in findings)
    (reference,) = [finding for finding in findings if finding["device"] == "reference"]
    assert reference["netdev"] == "referencen1" and "4" in reference["message"]

    informed = audit("all_eight/1")
    assert informed.status == 0 and "pfc_on_all" in informed.text and "reference" not in informed.text

    lossy = audit_findings(audit("--json", roce={"lossless": False}).json()["findings"])
    checks = {check for findings in lossy.values() for check, _ in findings}
    assert checks >= {"ecn_off", "ets_sum", "mtu_too_small", "no_roce_v2_gid"}
    assert not [check for check in checks if "pfc" in check or "willing" in check or check == "no_buffer"]


def test_what_is_sound_unknown_or_down_gives_no_finding(driver, audit):
    add_cards(driver, NEAR_MISSES)["down"].set_link(up=False)
    result = audit("--json")
    report = result.json()
    assert (report["findings"], result.status) == ([], 0)
    assert {entry["device"] for entry in report["unknown"]} - {"down"} == {"silent", "no_dcb"}
    netdevs = {port["device"]: port["netdevs"][0] for port in report["ports"]}
    assert [netdevs["silent"][key] for key in ("switch", "switch_source", "neighbor")] == [None] * 3
    assert [netdevs["no_dcb"][key] for key in ("buffers", "ecn")] == [None] * 2
    assert (netdevs["by_pcp"]["trust"], netdevs["pause_only"]["link_pause"]) == ("pcp", True)


def test_what_is_read_equals_dcb_and_ethtool(guest, driver, audit):
    setup = Setup(pfc=[3, 6], shares=[30, 70], switch_pfc=[2], switch_shares=[20, 80], link_pause=True, mtu=2200,
                  apps="dscp-prio 26:3 48:6 dgram-port-prio 4791:3", ecn=([3, 6], [3, 6]))
    netdev = add_cards(driver, {"roce0": setup})["roce0"].netdev()
    netdev.set_ets([0, 0, 1, 1, 0, 0, 2, 0], eight(30, 70), algorithms=eight(2, 2), willing=True)
    pfc, ets, buffer, app, dcbx = (guest.run(["dcb", "-j", "-N", part, "show", "dev", netdev.name]).json()
                                   for part in ("pfc", "ets", "buffer", "app", "dcbx"))
    (port,) = audit("--json").json()["ports"]
    (read,) = port["netdevs"]
    host = read["host"]

    assert host["pfc"] == [priority for priority, on in enumerate(pfc["prio_pfc"]) if on] == [3, 6]
    assert host["ets"] == {"classes": ets["prio_tc"], "shares": ets["tc_bw"], "algorithms": ets["tc_tsa"]}
    assert host["willing"] == ets["willing"]
    assert read["buffers"] == [buffer["buffer_size"][number] for number in buffer["prio_buffer"]]
    assert sorted((entry["selector"], entry["protocol"], entry["priority"]) for entry in host["apps"]) == [
        *(("dscp", *pair) for pair in sorted(app["dscp_prio"])), ("udp", *app["dgram_port_prio"][0])]
    assert set(read["dcbx"]) == {mode for mode, on in dcbx.items() if on} == {"host", "ieee"}
    (pause,) = netdev.ethtool("--json", "--show-pause").json()
    assert read["link_pause"] is pause["rx"] is True
    assert (read["trust"], read["ecn"], read["mtu"], read["rdma_mtu"]) == ("dscp", [3, 6], 2200, 2048)
    # dcb does not show the peer's side.
    switch = read["switch"]
    assert (read["switch_source"], switch["pfc"], switch["willing"]) == ("dcbnl", [2], False)
    assert (switch["ets"]["classes"], switch["ets"]["shares"]) == (CLASSES, eight(20, 80))
    assert [(gid["index"], gid["type"], gid["netdev"], gid["scope"]) for gid in port["gids"]] == [
        (0, "RoCE v2", netdev.name, "link-local"), (1, "RoCE v2", netdev.name, "routable")]


def test_the_config_says_which_priority_is_roces(driver, audit):
    both = Setup(pfc=[3, 5], switch_pfc=[3, 5], apps="dscp-prio 26:3 40:5")
    add_cards(driver, {
        "only_3": both._replace(pfc=[3], switch_pfc=[3]),
        "poor_5": both._replace(shares=[5, 95], switch_shares=[5, 95], ecn=([3], [3])),
        "poor_3": both._replace(shares=[95, 5], switch_shares=[95, 5], ecn=([5], [5]))})
    for roce in ({"priority": 5}, {"dscp": 40}):
        assert audit_findings(audit("--json", roce=roce).json()["findings"]) == {
            "only_3": found("roce_without_pfc"), "poor_5": found("ets_starves_roce ecn_off")}, roce


def test_ports_against_expect(driver, audit):
    add_cards(driver, {"r_met": SOUND, "r_pfc": SILENT_SWITCH._replace(pfc=[3, 4]), "r_mtu": Setup(mtu=1500),
                       "r_scope": Setup(address=False), "other_netdev": SOUND})
    for name, lmc, pkeys in [("ib_met", 2, [0x7fff, 0x8001, 0x8002]), ("ib_lmc", 0, [0x8001, 0x0002]),
                             ("ib_limited", 2, [0x0001, 0x8002]), ("ib_far", 2, [0x8001, 0, 0, 0, 0, 0, 0, 0x0002]),
                             ("ib_absent", 2, [0xffff, 0x8001])]:
        port = driver.add(name, "InfiniBand").port()
        port.set_state(lid=0x20, sm_lid=1, lmc=lmc)
        port.set_pkeys(pkeys)
    report = audit("--json", expect=[
        {"match": "r_*", "pfc": [3], "mtu": 4096, "gid": {"type": "RoCE v2", "scope": "routable", "netdev": "r_*"}},
        {"match": "other_netdev", "gid": {"netdev": "eth*"}},
        {"match": "ib_*", "lmc": 2, "pkeys": ["0x8001", "0x0002"]}]).json()

    assert audit_findings(report["findings"]) == {
        "r_pfc": found("pfc_mismatch"), "r_mtu": found("mtu_too_small"),
        "r_scope": found("gid_missing", "link_local_gids"), "other_netdev": found("gid_missing", "mixed_link_layers"),
        "ib_met": found(infos="pkey_order"), "ib_lmc": found("lmc_mismatch"),
        "ib_limited": found("pkey_mismatch", "pkey_order"), "ib_absent": found("pkey_mismatch")}
    (port,) = [port for port in report["ports"] if port["device"] == "ib_met"]
    assert port["lids"] == {"first": 0x20, "last": 0x23, "lmc": 2}
    assert [(entry["pkey"], entry["membership"]) for entry in port["pkeys"]] == [
        ("0x7fff", "limited"), ("0x8001", "full"), ("0x8002", "full")]


def test_members_of_a_bond_that_differ(guest, driver, audit):
    second = {"same": SOUND, "pfc": Setup(pfc=[3, 4], switch_pfc=[3, 4]), "mtu": Setup(mtu=8000),
              "ets": Setup(shares=[40, 60], switch_shares=[40, 60]), "apps": Setup(apps="dscp-prio 26:3 27:3")}
    add_cards(driver, {name: [SOUND, setup] for name, setup in second.items()})
    try:
        findings = audit("--json").json()["findings"]
    finally:
        batch(guest, "ip", [f"link del {name}b" for name in second])
    assert audit_findings(findings) == {name: found("bond_mismatch") for name in second if name != "same"}


def test_a_device_that_cannot_be_read_is_not_called_sound(driver, audit):
    card = add_cards(driver, {"roce0": SOUND})["roce0"]
    card.set_fault("query_port", error=errno.EIO)
    assert audit().status == 3


def test_the_daemon_exports_the_settings_and_alerts_while_they_differ(driver, watch):
    cards = add_cards(driver, {"roce0": Setup(shares=[30, 70], switch_shares=[30, 70]),
                               "informed": Setup(pfc=[], switch_pfc=[], link_pause=True, apps="", mtu=1500)})
    # On a port that never carried RDMA the alert would be info.
    cards["roce0"].port().set_pma({"port_rcv_packets": 1000})
    infiniband, pkeys = driver.add("ib0", "InfiniBand").port(), [0xffff, 0, 0x8001, 0, 0, 0x8002]
    infiniband.set_pkeys(pkeys)
    daemon = watch({**AT_ONCE, "intervals": {"dcb": "200ms"}})
    scrape = daemon.wait_until(lambda s: exported_findings(s) and len(s.select("dcb_info")) == 2, "the first audit")
    assert (exported_findings(scrape), scrape.alerts()) == (
        {"informed": found(infos="mtu_too_small mixed_link_layers")}, [])
    assert {s.labels["netdev"]: (s.labels["pfc"], s.labels["trust"]) for s in scrape.select("dcb_info")} == {
        "roce0n1": ("3", "dscp"), "informedn1": ("none", "pcp")}
    assert scrape.value("netdev_mtu_bytes", device="roce0") == 9000
    assert scrape.value("ets_share_ratio", device="roce0", side="host", **{"class": 1}) == 0.7
    daemon.wait_for_value("port_pkeys_info", 1, device="ib0", pkeys="0x8001,0x8002,0xffff")
    # The empty entries are read in turn, so a key that comes later is found beyond any hole.
    infiniband.set_pkeys([*pkeys, *[0] * 30, 0x8003])

    set_dcb(cards["roce0"].netdev(), Setup(switch_pfc=[3, 4]))
    scrape = daemon.wait_until(lambda s: s.alerts(), "the alert")
    assert [(alert["rule"], alert["device"], alert["severity"]) for alert in scrape.alerts()] == [
        ("RdmaConfigMismatch", "roce0", "warning")]
    assert exported_findings(scrape)["roce0"] == found("pfc_mismatch")
    assert [[scrape.value("pfc_enabled", device="roce0", port=1, netdev="roce0n1", side=side, priority=priority)
             for priority in ALL] for side in ("host", "switch")] == [eight(0, 0, 0, 1), eight(0, 0, 0, 1, 1)]
    asked = daemon.ask("audit", "--json", check=False)
    assert (asked.status, audit_findings(asked.json()["findings"])) == (1, exported_findings(scrape))

    set_dcb(cards["roce0"].netdev(), Setup(pfc=[3, 4], switch_pfc=[3, 4]))
    scrape = daemon.wait_until(lambda s: not s.alerts(), "the alert to clear")
    assert "roce0" not in exported_findings(scrape)
    assert scrape.value("dcb_info", device="roce0", pfc="3,4") == 1
    daemon.wait_for_value("port_pkeys_info", 1, device="ib0", pkeys="0x8001,0x8002,0x8003,0xffff")


def test_findings_that_come_from_counters(driver, watch):
    # Card to the priorities that carry 100 MB/s of RDMA traffic, and that discard.
    flows = {"sound": (3, 0), "bytes_on_5": (5, None), "discards": (3, 3)}
    statistics = {f"{way}_prio{priority}_{what}": 0 for priority in ALL
                  for way, what in [("rx", "bytes"), ("tx", "bytes"), ("rx", "discards")]}
    for name, card in add_cards(driver, dict.fromkeys(flows, Setup(driver="mlx5_core"))).items():
        carrying, discarding = flows[name]
        card.netdev().set_statistics(statistics, growth={
            f"rx_prio{carrying}_bytes": 100, f"tx_prio{carrying}_bytes": 100, f"rx_prio{discarding}_discards": 1})
        card.port().set_pma_growth({"port_rcv_data": 25, "port_xmit_data": 25})
        card.pulse(length=1, every=1)
    daemon = watch({**AT_ONCE, "intervals": {"dcb": "200ms"}})
    scrape = daemon.wait_until(lambda s: len(exported_findings(s)) >= 2 and s.alerts("RdmaConfigMismatch"), "findings")
    assert exported_findings(scrape) == {
        "bytes_on_5": found("roce_without_pfc"), "discards": found("lossless_discards")}
    alerts = daemon.wait_for_polls("dcb", "discards", count=2).alerts("RdmaConfigMismatch")
    assert [alert["device"] for alert in alerts] == ["bytes_on_5"]
