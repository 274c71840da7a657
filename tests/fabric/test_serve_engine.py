"""`fabric serve` has the node's custom rules, warnings and routes."""

import gzip
import json

from lab.wait import wait_until


def messages(daemon):
    return [event["message"] for event in daemon.ask("events", "--json").json()["events"]]


def test_a_custom_rule_runs_if_it_asks_to_and_the_others_are_logged(subnet, serve_fabric):
    rule = {"counter": "port_vl15_dropped", "warning": 5}
    daemon = serve_fabric(subnet, config={
        "custom_rules": [{"name": "Both", "fabric": True, **rule}, {"name": "NodesOnly", **rule}]})
    subnet.set_counters("S2", 1, VL15Dropped=50)
    assert daemon.wait_for_alert("Both") == {
        "rule": "Both", "severity": "warning", "check": "custom", "device": "S2", **daemon.labels("S2", "1")}
    assert len(daemon.wait_for_sweeps().alerts()) == 1
    daemon.wait_for_log("NodesOnly is skipped")
    daemon.ask("ack", "S2/1")
    daemon.wait_for_no_alert()


def test_doubtful_settings_and_a_failed_reload_are_reported(subnet, serve_fabric):
    names = subnet.file("0x1 = spine\n")
    daemon = serve_fabric(subnet, "--node-name-map", names, config={
        "fabric": {"sweep_interval": "1h", "expect": [{"match": "core*", "width": "4X"}]}})
    assert daemon.scrape().value("config_last_reload_successful") == 1
    daemon.reload("boot_grace: soon")
    daemon.wait_for_value("config_last_reload_successful", 0)
    for words in f"{names}:1: the '='", "'core*' matches no node", "reload failed":
        assert sum(words in message for message in messages(daemon)) == 1


def test_a_deleted_store_is_reported_and_gets_the_known_cables_again(manager, serve_fabric):
    daemon = serve_fabric(manager.subnet)
    daemon.wait_for_sweeps()
    (daemon.state_dir / "rdmawatch.db").unlink()
    wait_until(lambda: any("was deleted" in message for message in messages(daemon)), "the loss to be reported")
    daemon.stop()
    with manager.reconfiguring():
        manager.subnet.console('Unlink "S1"[4]')
    daemon.start().wait_for_alert("RdmaFabricLinkLost")


def test_an_answer_that_is_shared_is_packed_only_for_those_who_ask(subnet, serve_fabric):
    daemon = serve_fabric(subnet, config={"fabric": {"sweep_interval": "1h"}})
    plain = daemon.get("/api/v1/fabric").body
    assert gzip.decompress(daemon.get("/api/v1/fabric", {"Accept-Encoding": "gzip"}).body) == plain
    assert daemon.get("/api/v1/fabric").body == plain and json.loads(plain)["simulated"] is False
