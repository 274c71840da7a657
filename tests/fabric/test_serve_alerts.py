"""`fabric serve`: alerts that fire, clear, are accepted, and outlast a restart."""

import json

import pytest

from lab import topology
from lab.fabric import complaints, mentions

HOUR = {"for": "1h"}


def cut(manager, command='Unlink "S1"[4]'):
    with manager.reconfiguring():
        manager.subnet.console(command)


def test_growing_errors_fire_and_clear_but_old_ones_do_not(subnet, serve_fabric):
    subnet.set_counters("S2", 1, SymbolErrorCounter=100)
    daemon = serve_fabric(subnet, config={"rules": {"RdmaSymbolErrors": {"window": "2s", "clear_after": "0s"}}})
    port = daemon.labels("S2", "1")
    assert daemon.wait_for_sweeps().alerts() == []
    assert daemon.ask("check").status == 0

    subnet.set_counters("S2", 1, SymbolErrorCounter=600)
    assert daemon.wait_for_alert("RdmaSymbolErrors") == {
        "rule": "RdmaSymbolErrors", "severity": "critical", "check": "symbol_errors", "device": "S2", **port}
    verdict = daemon.ask("check", "--json", check=False)
    assert verdict.status == 2 and mentions(verdict.json()["alerts"][0]["message"], "S2", "H3")

    scrape = daemon.wait_for_no_alert()
    assert scrape.value("fabric_port_symbol_errors_total", **port) == 600
    assert scrape.select("fabric_finding") == []
    assert daemon.ask("events").text.count("RdmaSymbolErrors") == 2


def test_a_host_that_reboots_is_no_fault_until_it_flaps(manager, serve_fabric):
    subnet = manager.subnet
    daemon = serve_fabric(subnet)
    port = daemon.labels("S2", 2)
    cut(manager, 'Unlink "S2"[2]')
    daemon.wait_until(lambda s: len(s.select("fabric_link_info")) == 10, "the host to go")
    subnet.set_counters("S2", 2, LinkDownedCounter=1)
    cut(manager, 'ReLink "S2"[2]')
    daemon.wait_for_value("fabric_port_link_downed_total", 1, **port)
    daemon.wait_for_no_alert()
    assert "RdmaFabricLinkLost" not in daemon.ask("events").text

    subnet.set_counters("S2", 2, LinkDownedCounter=4)
    assert daemon.wait_for_alert("RdmaPortFlapping", **port)["severity"] == "critical"


def test_a_drop_between_switches_fires_and_causes_a_discovery(subnet, serve_fabric):
    daemon = serve_fabric(subnet)
    subnet.set_counters("S1", 3, LinkDownedCounter=1)
    assert daemon.wait_for_alert("RdmaLinkDowned", port=3)["severity"] == "warning"
    daemon.wait_for_value("fabric_discoveries_total", 2)
    daemon.ask("ack", "S1/3")
    daemon.wait_for_no_alert()


def test_a_cut_cable_is_seen_long_before_the_next_discovery_or_sweep(manager, serve_fabric):
    daemon = serve_fabric(manager.subnet, config={"fabric": {"sweep_interval": "1h"}})
    cut(manager)
    alert = daemon.wait_for_alert("RdmaFabricLinkLost")
    assert (alert["severity"], alert["check"], alert["port"]) == ("warning", "lost_link", "4")
    (finding,) = json.loads(daemon.get("/api/v1/fabric").body)["findings"]
    assert mentions(finding["message"], "S1", "S2")
    assert daemon.log_lines("QDR) is gone")[0].count("S1/4") == 1


def test_a_cut_cable_is_a_finding_at_once_an_alert_after_for_and_clears(manager, serve_fabric):
    daemon = serve_fabric(manager.subnet, config={"rules": {"RdmaFabricLinkLost": HOUR}})
    cut(manager)
    scrape = daemon.wait_for_value("fabric_finding", 1, check="lost_link", severity="warning")
    assert scrape.alerts("RdmaFabricLinkLost") == [] and len(scrape.select("fabric_link_info")) == 10
    daemon.reload({})
    daemon.wait_for_alert("RdmaFabricLinkLost")
    cut(manager, 'ReLink "S1"[4]')
    assert len(daemon.wait_for_no_alert().select("fabric_link_info")) == 12


@pytest.mark.parametrize("what", ["S1/4", "S2/4", "S2", "*"])
def test_ack_accepts_a_lost_cable_for_good(manager, serve_fabric, what):
    daemon = serve_fabric(manager.subnet)
    cut(manager)
    daemon.wait_for_alert("RdmaFabricLinkLost")
    daemon.ask("ack", what)
    daemon.wait_for_no_alert()
    daemon.stop()
    scrape = daemon.start().wait_for_sweeps()
    assert scrape.alerts() == scrape.select("fabric_finding") == []


def test_ack_of_something_else_accepts_nothing(manager, serve_fabric):
    daemon = serve_fabric(manager.subnet)
    cut(manager)
    daemon.wait_for_alert("RdmaFabricLinkLost")
    daemon.ask("ack", "S1/3")
    refused = daemon.ask("ack", "S9", check=False)
    assert refused.status != 0 and "S9" in complaints(refused)
    assert len(daemon.wait_for_sweeps().alerts("RdmaFabricLinkLost")) == 1


def test_a_restart_keeps_cables_alerts_and_events(manager, serve_fabric):
    daemon = serve_fabric(manager.subnet)
    daemon.stop()
    cut(manager)
    alert = daemon.start().wait_for_alert("RdmaFabricLinkLost")
    daemon.stop()
    # With this setting, only the store can be the source of the alert.
    daemon.configure({"rules": {"RdmaFabricLinkLost": HOUR}})
    assert daemon.start().wait_for_sweeps().alerts() == [alert]
    assert daemon.ask("events").text.count("firing: RdmaFabricLinkLost") == 1


def test_a_link_narrower_than_before_until_it_is_accepted(managed, serve_fabric):
    # One host to a switch, so that there is no other cable to compare with.
    subnet = managed(topology.fat_tree(leaves=2, spines=1, hosts_per_leaf=1, rate="4xQDR"))
    daemon = serve_fabric(subnet, config={"fabric": {"discovery_interval": "100ms"}})
    subnet.tool("ibportstate", 3, 1, "width", 1)
    assert daemon.wait_for_alert("RdmaLinkDegraded")["check"] == "narrow_link"
    assert daemon.scrape().value("fabric_port_rate_bytes_per_second", **daemon.labels("leaf2", 1)) == 10e9 / 8
    daemon.ask("ack", "H2")
    daemon.wait_for_no_alert()
    daemon.stop()
    assert daemon.start().wait_for_sweeps().select("fabric_finding") == []


def test_failover_to_the_standby(subnet, manager, serve_fabric):
    manager.add_standby("H3", priority=5, settings=["sminfo_polling_timeout 200", "polling_retry_number 2"])
    daemon = serve_fabric(subnet, on="H2")
    assert daemon.scrape().alerts() == []
    manager.kill()
    assert daemon.wait_for_alert("RdmaFabricSubnetManager", check="sm_failover")["severity"] == "warning"
    daemon.wait_until(lambda s: [alert["check"] for alert in s.alerts()] == ["sm_failover"], "only the failover")
    (finding,) = json.loads(daemon.get("/api/v1/fabric").body)["findings"]
    assert mentions(finding["message"], "H1", "H3")


def test_a_handover_while_the_daemon_was_stopped(subnet, manager, standby, serve_fabric):
    daemon = serve_fabric(subnet, on="H2")
    daemon.stop()
    manager.hand_over(standby)
    assert daemon.start().wait_for_alert("RdmaFabricSubnetManager")["check"] == "sm_failover"


def test_counters_go_on_when_the_only_manager_dies(manager, serve_fabric):
    daemon = serve_fabric(manager.subnet, on="H2")
    manager.kill()
    assert daemon.wait_for_alert("RdmaFabricSubnetManager", check="no_master_sm")["severity"] == "critical"
    manager.subnet.set_counters("S2", 1, PortXmitWait=5)
    scrape = daemon.wait_for_value("fabric_port_transmit_wait_ticks_total", 5, **daemon.labels("S2", 1))
    assert len(scrape.alerts()) == 1


def test_a_daemon_started_before_the_manager_notices_it(simulate, serve_fabric):
    subnet = simulate()
    daemon = serve_fabric(subnet, on="H2")
    daemon.wait_for_alert("RdmaFabricSubnetManager", check="no_master_sm")
    subnet.start_manager()
    daemon.wait_until(lambda s: not s.alerts() and len(s.select("fabric_port_symbol_errors_total")) == 12, "health")


def test_losing_its_own_link_is_one_alert_and_resolves_no_other(manager, serve_fabric):
    daemon = serve_fabric(manager.subnet, on="H2", config={"fabric": {"expect": [{"match": "H4", "speed": "HDR"}]}})
    daemon.wait_for_alert("RdmaLinkDegraded")
    cut(manager, 'Unlink "S1"[2]')
    assert daemon.wait_for_alert("RdmaFabricNodeSilent", check="isolated_node")["severity"] == "critical"
    daemon.wait_until(lambda s: sorted(alert["check"] for alert in s.alerts()) == ["isolated_node", "slow_link"],
                      "no lost cables and no missing manager", timeout=15)
    cut(manager, 'ReLink "S1"[2]')
    assert len(daemon.wait_for_no_alert("RdmaFabricNodeSilent").alerts("RdmaLinkDegraded")) == 1
