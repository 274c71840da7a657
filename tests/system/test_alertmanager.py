"""The Alertmanager example, and the whole way from a counter to a webhook."""

import contextlib
import json

import pytest

from lab.alerting import ALERTMANAGER_FILE, Alertmanager, Webhook, amtool, shipped_config
from lab.prometheus import Prometheus
from lab.wait import wait_until


@pytest.fixture
def start_alertmanager(host):
    with contextlib.ExitStack() as webhooks:
        def start():
            webhook = webhooks.enter_context(contextlib.closing(Webhook()))
            return Alertmanager(host, webhook), webhook

        yield start


def alert(name, severity, instance="n1", **labels):
    return {"alertname": name, "severity": severity, "instance": instance, **labels}


def test_the_example_is_valid(host):
    assert "SUCCESS" in amtool(host, "check-config", ALERTMANAGER_FILE).text


@pytest.mark.parametrize("name", ["RdmaSymbolErrors", "RdmaNoSubnetManager", "RdmaWatchDown", "RdmaProbeFailing"])
@pytest.mark.parametrize("severity, receiver", [("critical", "page"), ("warning", "ticket"), ("info", "nowhere")])
def test_severity_picks_the_receiver(host, name, severity, receiver):
    routed = amtool(host, "config", "routes", "test", f"--config.file={ALERTMANAGER_FILE}",
                    f"alertname={name}", f"severity={severity}")
    assert routed.text.strip() == receiver


def test_each_cause_is_a_group_of_its_own(start_alertmanager):
    alertmanager, webhook = start_alertmanager()

    def page(name, instance="n1", **labels):
        return alert(name, "critical", instance, **labels)

    causes = [
        [*(page("RdmaNoSubnetManager", node, cable=f"{node}/1") for node in ["n1", "n2"]),
         page("RdmaFabricSubnetManager", "m1", check="no_master_sm")],
        [page("RdmaNoSubnetManager", "n3", cluster="other")],
        *([page("RdmaPortDown", device=card), page("RdmaOptics", device=card)] for card in "ab"),
        *([page("RdmaPortDown", cable=cable), page("RdmaSymbolErrors", "m1", check="symbol_errors", cable=cable)]
          for cable in ["0x1/1", "0x2/1"]),
        *([page("RdmaFabricSwitchDown", daemon, check="switch_down", guid=guid) for daemon in ["m1", "m2"]]
          for guid in ["0x3", "0x4"]),
        [page("RdmaFabricRouting", daemon, check="credit_loop") for daemon in ["m1", "m2"]],
        [page("RdmaSharedFault", shared=f"rail mlx5_{rail}/1", since="1") for rail in (0, 1)],
        [page("RdmaSharedFault", shared="rail mlx5_0/1", since="600")],
        *([page("RdmaSharedFault", shared=f"switch {name}", since="1")] for name in ["leaf1", "leaf2"]),
        *([page("RdmaDeviceMissing", node, device=card) for card in "cd"] for node in ["n1", "n2"])]
    alerts = [labels for cause in causes for labels in cause]
    alertmanager.add(alerts)
    wait_until(lambda: len({a["fingerprint"] for a in webhook.alerts("/page", "firing")}) == len(alerts), "the pages")

    groups = {}
    for sent in webhook.notifications:
        groups.setdefault(sent["groupKey"], set()).update(alerts.index(one["labels"]) for one in sent["alerts"])
    assert sorted(map(sorted, groups.values())) == [[*map(alerts.index, cause)] for cause in causes]


def test_a_sick_peer_is_one_notification_and_a_path_silences_no_other(start_alertmanager):
    alertmanager, webhook = start_alertmanager()
    paths = [("n1", "10.0.0.3"), ("n2", "10.0.0.3"), ("n3", "10.0.0.1"), ("n3", "10.0.0.2")]
    silenced = alert("RdmaLatencyDeviation", "warning", "n3", peer="10.0.0.1")
    alertmanager.add([
        *(alert("RdmaLatencyDeviation", "critical", node, peer=peer) for node, peer in paths[:3]),
        silenced, alert("RdmaLatencyDeviation", "warning", "n3", peer="10.0.0.2"),
        *(alert("RdmaProbeFailing", "warning", node, peer=peer) for node, peer in paths),
        *(alert("RdmaMtuDrift", "warning", node) for node in ["n1", "n2"])])
    wait_until(lambda: len({a["fingerprint"] for path in ["/page", "/ticket"]
                            for a in webhook.alerts(path, "firing")}) >= 10, "all the notifications")
    assert {(sent["path"], *sent["groupLabels"].values()) for sent in webhook.notifications} == {
        ("/page", "RdmaLatencyDeviation"), ("/ticket", "RdmaLatencyDeviation"), ("/ticket", "RdmaProbeFailing"),
        ("/ticket", "RdmaMtuDrift")}
    assert alertmanager.inhibited() == [silenced]


def test_a_cause_silences_its_effects_and_nothing_else(start_alertmanager):
    alertmanager, _ = start_alertmanager()
    here, beside = {"device": "a", "port": "1"}, {"device": "b", "port": "1"}
    silenced = [
        alert("RdmaSymbolErrors", "warning", "n1", **here), alert("RdmaPortDown", "critical", "n2", **here),
        alert("RdmaSourceStale", "warning", "n3", device="a"), alert("RdmaLinkDowned", "warning", "n4", **here),
        alert("RdmaPfcPauseGrowth", "warning", "n5", **here)]
    alertmanager.add([
        *silenced,
        alert("RdmaSymbolErrors", "critical", "n1", **here), alert("RdmaSymbolErrors", "warning", "n1", **beside),
        alert("RdmaCustomRule", "critical", "n1", rule="A"), alert("RdmaCustomRule", "warning", "n1", rule="B"),
        alert("RdmaWatchDown", "warning", "n2"), alert("DiskFull", "critical", "n2"),
        alert("RdmaDeviceMissing", "critical", "n3", device="a"), alert("RdmaPortDown", "critical", "n3", **beside),
        alert("RdmaPortDown", "critical", "n4", **here), alert("RdmaLinkDowned", "warning", "n4", **beside),
        alert("RdmaOptics", "warning", "n4", **here),
        alert("RdmaPfcStorm", "critical", "n5", **here), alert("RdmaPfcPauseGrowth", "warning", "n5", **beside)])
    wait_until(lambda: all(labels in alertmanager.inhibited() for labels in silenced), "the inhibitions")
    assert [labels for labels in alertmanager.inhibited() if labels not in silenced] == []


def test_a_page_silences_the_warnings_of_its_own_cable_or_shared_fault(start_alertmanager):
    alertmanager, _ = start_alertmanager()
    silenced = [alert("RdmaLinkErrors", "warning", "m1", cable="0x1/1"),
                alert("RdmaSharedFault", "warning", shared="switch leaf1")]
    alertmanager.add([
        alert("RdmaSymbolErrors", "critical", cable="0x1/1"), alert("RdmaOptics", "warning", "m1", cable="0x2/1"),
        alert("RdmaNoSubnetManager", "critical", cable="0x2/1"), alert("RdmaOptics", "warning", "m1"),
        alert("RdmaSharedFault", "critical", shared="switch leaf1"),
        alert("RdmaSharedFault", "warning", shared="switch leaf2"), *silenced])
    wait_until(lambda: all(labels in alertmanager.inhibited() for labels in silenced), "the inhibitions")
    assert [labels for labels in alertmanager.inhibited() if labels not in silenced] == []


def test_a_fabric_alert_is_silenced_only_by_its_own_cause(start_alertmanager):
    alertmanager, _ = start_alertmanager()

    def fabric(name, severity, check, guid="0x1"):
        return alert(name, severity, job="rdmawatch-fabric", check=check, device="switch", guid=guid, port="1")

    silenced = [fabric("RdmaFabricAddressing", "warning", "duplicate_lid"),
                fabric("RdmaLinkDegraded", "warning", "slow_link")]
    alertmanager.add([
        alert("RdmaWatchDown", "warning", job="rdmawatch"),
        fabric("RdmaFabricAddressing", "critical", "duplicate_lid"),
        fabric("RdmaPortFlapping", "critical", "link_flapping"),
        fabric("RdmaFabricAddressing", "warning", "unknown_to_sa"),
        # Switches often keep their maker's description, and so share a name.
        fabric("RdmaFabricAddressing", "warning", "duplicate_lid", guid="0x2"),
        fabric("RdmaLinkDegraded", "warning", "slow_link", guid="0x2"), *silenced])
    wait_until(lambda: all(labels in alertmanager.inhibited() for labels in silenced), "the inhibitions")
    assert [labels for labels in alertmanager.inhibited() if labels not in silenced] == []


def pause_recording():
    """Priority 3 is paused a fifth of the time for 20 s and calm for 18 s, over and over: a slow start misses one."""
    def reading(after, source, payload):
        return {"after": after, "reading": {"device": "roce0", "source": source, "interval": 0.25, "payload": payload}}

    lines = [{"format": "rdmawatch recording", "version": 1, "host": "paused", "started": 1.7e9},
             {"after": 0, "listing": [{"name": "roce0", "driver": "mlx5_core", "pci_address": "0000:18:00.0"}]}]
    lines += [reading(0, source, {"not_offered": {}}) for source in ["counters", "driver_counters"]]
    paused = 0
    for tick in range(4 * 240):
        after = tick / 4
        paused += after % 38 < 20
        counters = [{"name": "rx_prio3_pause", "value": 100 * paused},
                    {"name": "rx_prio3_pause_duration", "value": 50_000 * paused}]
        lines += [
            reading(after, "inventory", {"inventory": {"ports": [{"port": 1, "link_layer": 2, "netdev": "eth0"}]}}),
            reading(after, "state", {"state": [{"port": 1, "state": 4, "physical_state": 5}]}),
            reading(after, "ethtool",
                    {"counters": [{"origin": "ethtool", "port": 1, "netdev": "eth0", "counters": counters}]})]
    return "".join(json.dumps(line) + "\n" for line in lines)


def shipped_prometheus(host, daemons, alertmanager, with_promql):
    config = shipped_config(host, alertmanager, with_promql=with_promql)
    config["scrape_configs"][0]["static_configs"][0]["targets"] = [f"127.0.0.1:{daemon.port}" for daemon in daemons]
    return Prometheus(host, config=config)


def test_symbol_errors_and_pauses_reach_a_webhook_and_resolve_with_either_file(
        host, sysfs, serve, start_daemon, start_alertmanager):
    """Both set-ups run side by side, since nearly all of the time is spent waiting."""
    port = sysfs.add_device("mlx5_0").port()
    recording = host.scratch() / "recording"
    host.write(recording, pause_recording())
    receivers = {with_promql: start_alertmanager() for with_promql in (False, True)}
    config = {"rules": {rule: {"window": "3s", "clear_after": "1s"}
                        for rule in ["RdmaSymbolErrors", "RdmaPfcPauseGrowth"]}}
    daemons = [serve(config), start_daemon(host, "--replay", recording, config=config)]
    for with_promql, (alertmanager, _) in receivers.items():
        shipped_prometheus(host, daemons, alertmanager, with_promql)

    symbol_errors = "/page", {"alertname": "RdmaSymbolErrors", "severity": "critical", "device": "mlx5_0", "port": "1"}
    pauses = "/ticket", {"alertname": "RdmaPfcPauseGrowth", "severity": "warning", "device": "roce0", "port": "1",
                         "netdev": "eth0", "priority": "3", "direction": "received"}

    def both_got(status, path, labels):
        return all(webhook.alerts(path, status, **labels) for _, webhook in receivers.values())

    wait_until(lambda: port.add("counters/symbol_error", 20) or both_got("firing", *symbol_errors),
               "symbol errors to page", timeout=90, pause=0.2)
    wait_until(lambda: both_got("firing", *pauses), "pauses to open a ticket", timeout=90)
    wait_until(lambda: both_got("resolved", *symbol_errors) and both_got("resolved", *pauses), "both to resolve", 90)

    for with_promql, (_, webhook) in receivers.items():
        for path, labels in [symbol_errors, pauses]:
            for fired in webhook.alerts(path, "firing", **labels):
                # Only the daemon's own verdict has this label.
                assert ("rule" in fired["labels"]) != with_promql
                assert fired["annotations"]["description"].startswith(f"{labels['device']}/1 on 127.0.0.1:")
                assert fired["annotations"]["runbook_url"].endswith("/alerts.md#" + labels["alertname"].lower())
