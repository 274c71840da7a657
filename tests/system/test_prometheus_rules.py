"""The shipped rule files under `promtool test rules`. Series have a sample a minute."""

import json
import re
from typing import NamedTuple

import pytest

from lab import tools
from lab.alerting import PROMETHEUS_FILES, rules_in
from lab.prometheus import PROMETHEUS, program

FORWARD, PROMQL, FLEET, RECORDING = "alerts.yml", "alerts-promql.yml", "fleet.yml", "recording.yml"
NODE = {"job": "rdmawatch", "instance": "n1"}
PORT = {**NODE, "device": "mlx5_0", "port": "1"}
NETDEV = {**PORT, "netdev": "eth0"}
PRIORITY = {**NETDEV, "priority": "3"}
PAUSE = {**PRIORITY, "direction": "sent"}
PATH = {**PORT, "peer": "10.0.0.7"}
FABRIC = {"job": "rdmawatch-fabric", "instance": "m1"}
SWITCH_PORT = {**FABRIC, "device": "leaf1", "guid": "0x0002c90300a00010", "port": "7", "check": "some_check"}
SHARED_WITH_FABRIC = ["RdmaSymbolErrors", "RdmaLinkErrors", "RdmaLinkDowned", "RdmaPortFlapping", "RdmaPacketLoss",
                      "RdmaCounterSaturated", "RdmaLinkDegraded", "RdmaSourceStale", "RdmaStoreFailing"]
ON_PATHS = ["RdmaProbeFailing", "RdmaLatencyDeviation"]
# A cable's description uses those that it has; test_paging_rules.py shows them.
CABLE_LABELS = {"far_end", "serial", "check", "guid", "netdev"}
GBPS_100 = 12_500_000_000


class Case(NamedTuple):
    """`firing` gives, for some minutes, the labels of every alert of this name that fires then."""

    file: str
    alert: str
    title: str
    series: list
    firing: dict


def selector(name, labels):
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in labels.items()) + "}"


def series(name, labels, values, **more):
    return {"series": selector(name if name == "up" else "rdmawatch_" + name, labels | more), "values": values}


def warning(labels, **more):
    return {**labels, "severity": "warning", **more}


def forwarded():
    return [rule["alert"] for rule in rules_in(FORWARD)
            if rule.get("alert") not in (None, "RdmaCustomRule", "RdmaSharedFault")]


def forwarding_cases():
    for alert, rule in [*zip(forwarded(), forwarded()), ("RdmaCustomRule", "RdmaPortDownOften")]:
        labels = warning(SWITCH_PORT if rule.startswith("RdmaFabric") else PATH if rule in ON_PATHS else PAUSE,
                         rule=rule)
        others = [series("alert", warning(PORT, rule=other), "1x12") for other in forwarded() if other != rule]
        yield Case(FORWARD, alert, "follows its own rule",
                   [series("up", NODE, "1x12"), series("alert", labels, "_ _ 1 1 1 stale"), *others],
                   {1: [], 2: [labels], 4: [labels], 7: []})

    for rule in SHARED_WITH_FABRIC:
        labels = warning(SWITCH_PORT, rule=rule)
        yield Case(FORWARD, rule, "follows the fabric daemon too", [series("alert", labels, "_ 1 stale")],
                   {0: [], 1: [labels], 5: []})

    for rule in ON_PATHS:
        first, second = (warning(PATH, rule=rule, peer=peer) for peer in ["10.0.0.7", "10.0.0.8"])
        yield Case(FORWARD, rule, "keeps peers apart",
                   [series("alert", first, "1 stale"), series("alert", second, "1x6")],
                   {0: [first, second], 5: [second]})

    reset = warning(NODE, device="mlx5_0", rule="RdmaDeviceReset")
    yield Case(FORWARD, "RdmaDeviceReset", "is about a device, without a port",
               [series("up", NODE, "1x70"), series("alert", reset, "_ 1x59 stale")],
               {0: [], 1: [reset], 60: [reset], 65: []})
    yield Case(FORWARD, "RdmaDeviceReset", "is quiet for a device that failed and did not come back",
               [series("alert", reset, "1x5", rule=rule) for rule in ["RdmaDriverFault", "RdmaDeviceMissing"]], {5: []})

    down = {**PORT, "rule": "RdmaPortDown", "severity": "critical"}
    for title, up, alert in [("one failed scrape", "1 1 0 1x30", "1 1 stale 1x30"),
                             ("a restart that answers before it alerts", "1 1 0 1x30", "1 1 stale _ 1x30"),
                             ("a restart between two scrapes", "1x30", "1 1 stale 1x30"),
                             ("a long outage", "1 1 0x20 1x10", "1 1 stale _x20 1x10")]:
        yield Case(FORWARD, "RdmaPortDown", f"outlasts {title}", [series("up", NODE, up), series("alert", down, alert)],
                   {minute: [down] for minute in range(30)})
    for title, up in [("mended during an outage", "1 1 0x7 1x10"), ("whose target is removed", "1 1 0x7 stale")]:
        yield Case(FORWARD, "RdmaPortDown", f"ends when {title}",
                   [series("up", NODE, up), series("alert", down, "1 1 stale")], {9: [down], 13: []})
    yield Case(FORWARD, "RdmaPortDown", "is not revived by a later outage or held by another node's",
               [series("up", NODE, "1x6 0x9"), series("up", NODE, "0x15", instance="n2"),
                series("alert", down, "1 1 stale")], {1: [down], 5: [], 7: [], 10: []})

    # test_paging_rules.py has its variants.
    rail = {"job": "rdmawatch", "cluster": "a", "shared": "rail mlx5_0/1", "since": "120", "severity": "critical"}
    node = {**rail, "shared": "node n4", "instance": "n4"}
    ports = [{"instance": name} for name in ("n1", "n2", "n3")] + [{"instance": "n4", "device": card} for card in "ab"]
    yield Case(FORWARD, "RdmaSharedFault", "is of a rail or of a node",
               [*(series("up", NODE, "1x9", instance=f"n{number}") for number in range(1, 5)),
                *(series("alert", down, "_ _ 1 1 stale", cluster="a", **port) for port in ports)],
               {1: [], 2: [rail, node], 8: []})


def promql_cases():
    def symbol_errors(title, values, firing, *more, name="port_symbol_errors_total", labels=PORT):
        rate = series("port_rate_bytes_per_second", PORT, f"{GBPS_100}x60")
        return Case(PROMQL, "RdmaSymbolErrors", title, [series(name, labels, values), rate, *more], firing)

    yield symbol_errors("warns and ends", "0x15 1+1x9 10x30", {15: [], 25: [warning(PORT)], 45: []})
    yield symbol_errors("is critical over 1e-12", "0+10x20", {20: [warning(PORT), {**PORT, "severity": "critical"}]})
    yield symbol_errors("does not page for a port without RDMA", "0+10x20", {20: [warning(PORT)]},
                        series("port_role_info", {**PORT, "role": "no_rdma"}, "1x20"))
    yield Case(PROMQL, "RdmaSymbolErrors", "does not page for one event on a slow link", [
        series("port_symbol_errors_total", PORT, "0x15 12x10"),
        series("port_rate_bytes_per_second", PORT, f"{GBPS_100 // 10}x60")], {18: [warning(PORT)]})
    yield symbol_errors("on RoCE", "0+1x20", {20: [warning(NETDEV)]}, name="phy_symbol_errors_total", labels=NETDEV)
    yield symbol_errors("ignores old errors and a reset", "900x15 0x15", {10: [], 17: []})
    yield symbol_errors("ignores two errors", "0x15 2x15", {17: []})
    yield symbol_errors("ignores those of a drop", "0x15 500x30", {minute: [] for minute in range(15, 35)},
                        series("port_link_downed_total", PORT, "0x15 1x30"))
    yield symbol_errors("outlasts a restart", "0+1x14 stale _ 17+1x9", {m: [warning(PORT)] for m in range(12, 25)})

    for name, labels in [("port_link_downed_total", PORT), ("phy_link_down_events_total", NETDEV)]:
        yield Case(PROMQL, "RdmaLinkDowned", f"by {name}", [series(name, labels, "4x5 5 5 stale 5x70")],
                   {5: [], 6: [warning(PORT)], 8: [warning(PORT)], 60: [warning(PORT)], 75: []})
    yield Case(PROMQL, "RdmaLinkDowned", "ignores a reboot and a reset",
               [series("port_link_downed_total", PORT, "4x5 stale _x3 1x5 0x5")], {12: [], 20: []})

    drop = series("port_link_downed_total", PORT, "4x5 5x20")
    card = series("device_info", NODE, "1x25", device="mlx5_0", node_guid="0x1")
    excuse = {**FABRIC, "cable": "0x1/1", "cause": "work"}
    for title, work in [("its node", series("maintenance", PORT, "_x4 1 1 stale")),
                        ("the fabric", series("excused_until_timestamp_seconds", excuse, "_x4 400x20"))]:
        yield Case(PROMQL, "RdmaLinkDowned", f"ignores work announced at {title}", [drop, card, work], {7: [], 20: []})
    yield Case(PROMQL, "RdmaLinkDowned", "counts a drop after the work",
               [drop, card, series("excused_until_timestamp_seconds", excuse, "60x20")], {7: [warning(PORT)]})
    yield symbol_errors("ignores those of announced work", "0x15 500x30", {minute: [] for minute in range(15, 35)},
                        series("maintenance", PORT, "_x14 1x3 stale"))

    def pauses(title, frames, seconds, firing, direction="sent"):
        counters = {f"pfc_pause_frames_{direction}_total": frames, f"pfc_pause_{direction}_seconds_total": seconds}
        return Case(PROMQL, "RdmaPfcPauseGrowth", title,
                    [series(name, PRIORITY, values) for name, values in counters.items() if values],
                    {minute: [{**PRIORITY, "direction": direction, "severity": severity} for severity in severities]
                     for minute, severities in firing.items()})

    both = ["info", "warning"]
    for direction in ["sent", "received"]:
        yield pauses(f"{direction} for 10% of the time", "0+60x10 600x15", "0+6x10 60x15", {4: [], 9: both, 20: []},
                     direction)
    yield pauses("many short ones are info", "0+600000x10", "0+1x10", {9: ["info"]})
    yield pauses("many without a duration counter", "0+120000x10", None, {9: both})
    yield pauses("few without a duration counter", "0+600x10", None, {9: ["info"]})
    yield pauses("ignores a burst", "0x5 900000x10", "0x5 50x10", {minute: [] for minute in range(15)})
    paused = pauses("waits for the end of announced work", "0+60x20", "0+6x20", {9: [], 19: both})
    yield paused._replace(series=[*paused.series, series("maintenance", PORT, "1x10 stale")])
    yield pauses("outlasts a restart", "0+60x9 stale _ 720+60x9", "0+6x9 stale _ 72+6x9",
                 {minute: both for minute in range(8, 20)})


def fleet_cases():
    yield Case(FLEET, "RdmaWatchDown", "after longer than a reboot",
               [series("up", NODE, "1 0x9 1 0x19 1"), series("up", NODE, "0x40", job="other")],
               {10: [], 30: [warning(NODE)], 32: []})
    yield Case(FLEET, "RdmaWatchDown", "for the fabric daemon", [series("up", FABRIC, "1 0x19 1")],
               {10: [], 18: [warning(FABRIC)], 22: []})

    for title, labels, values, firing in [
            ("waits for the end of the node's maintenance", NODE, "1800 1800 stale", {40: [], 47: [warning(NODE)]}),
            ("ignores maintenance that was ended", NODE, "1800 stale", {20: [warning(NODE)]}),
            ("ignores maintenance on one port", PORT, "1800 1800 stale", {20: [warning(NODE)]})]:
        yield Case(FLEET, "RdmaWatchDown", title,
                   [series("up", NODE, "1 1 0x50"), series("maintenance_end_timestamp_seconds", labels, values)],
                   firing)

    def card(node, board, firmware, values="1x400"):
        return series("device_info", NODE, values, instance=node, device="mlx5_0", board_id=board, firmware=firmware)

    yield Case(FLEET, "RdmaFirmwareDrift", "within one model, across a failed scrape",
               [card("n1", "A", "1"), card("n2", "A", "2", "1x100 stale 1x300"), card("n3", "B", "3"),
                card("n4", "B", "3"), card("n5", "", "1"), card("n6", "", "2")],
               {300: [], 370: [warning({"job": "rdmawatch", "board_id": "A"})]})
    yield Case(FLEET, "RdmaFirmwareDrift", "leaves out a node in maintenance",
               [card("n1", "A", "1"), card("n2", "A", "2"),
                series("maintenance_end_timestamp_seconds", NODE, "90000x400")], {370: []})

    def peers(name, *values, group="gpu"):
        return [series(name, PORT, f"{value}x40", instance=f"n{number}", peer_group=group)
                for number, value in enumerate(values, 1) if value is not None]

    for alert, name, low, usual, labels, told_by in [
            ("RdmaFewerPortsThanPeers", "port_up", 0, 1, NODE, "RdmaPortDown"),
            ("RdmaSlowerThanPeers", "port_rate_bytes_per_second", GBPS_100, 4 * GBPS_100, PORT, "RdmaLinkDegraded")]:
        odd_one = peers(name, low, usual, usual)
        yield Case(FLEET, alert, "names the odd one", odd_one, {20: [], 35: [warning(labels, peer_group="gpu")]})
        for title, quiet in [
                ("ignores one that is better", peers(name, usual, low, low)),
                ("needs three nodes", peers(name, low, usual)),
                ("needs a peer group", peers(name, low, usual, usual, group="")),
                ("keeps groups apart", peers(name, low, group="storage") + peers(name, None, usual, usual, usual)),
                ("respects maintenance", [*odd_one, series("maintenance", PORT, "1x40")]),
                ("leaves it to the daemon", [*odd_one, series("alert", warning(PORT, rule=told_by), "1x40")])]:
            yield Case(FLEET, alert, title, quiet, {35: []})
    stand_ins = [series(name, PORT, "1x40", instance=node, peer_group="gpu", device="smi0", **more)
                 for node in ("n2", "n3") for name, more in [("port_up", {}), ("port_role_info", {"role": "plane"})]]
    yield Case(FLEET, "RdmaFewerPortsThanPeers", "counts no plane", [*peers("port_up", 1, 1, 1), *stand_ins], {35: []})
    unnamed = [series("port_up", PORT, "1x40", instance=node, peer_group="gpu", device="smi0") for node in ("n1", "n2")]
    yield Case(FLEET, "RdmaFewerPortsThanPeers", "counts no plane of a release that names no roles",
               [*peers("port_up", 1, 1, 1), *unnamed, *stand_ins[2:]], {35: []})
    yield Case(FLEET, "RdmaFewerPortsThanPeers", "counts a node without devices",
               [series("devices", NODE, "0x40", peer_group="gpu"), *peers("port_up", None, 1, 1)],
               {35: [warning(NODE, peer_group="gpu")]})


def drift_cases(alert, name, label, usual, odd):
    def port(number, setting, samples="{}x60", up=1, group="gpu", netdev="eth0", **more):
        where = PORT | {"instance": f"n{number}", "peer_group": group} | more
        shown = {"mtu": {"netdev": netdev}, "pfc": {"netdev": netdev, "pfc": setting}, "pkeys": {"pkeys": setting}}
        return [series(name, where | shown[label], samples.replace("{}", setting if label == "mtu" else "1")),
                *([] if up is None else [series("port_up", where, f"{up}x60")])]

    def case(title, ports, firing):
        return Case(FLEET, alert, title, [one for both in ports for one in both], {
            minute: [warning(PORT, instance=f"n{number}", peer_group="gpu", **{label: setting})
                     for number, setting in nodes.items()] for minute, nodes in firing.items()})

    others = [port(2, usual), port(3, usual)]
    yield case("names the odd one, across a failed scrape", [port(1, odd, "{}x9 stale {}x50"), *others],
               {20: {}, 35: {1: odd}})
    yield case("names all when there is no majority", [port(1, odd), port(4, odd), *others],
               {35: {1: odd, 4: odd, 2: usual, 3: usual}})
    yield case("ends once it is mended", [port(1, odd, "{}x35 stale" if label != "mtu" else f"{odd}x35 {usual}x24"),
                                          *others], {35: {1: odd}, 50: {}})
    for title, ports in [("ignores nodes that agree", [port(1, usual), *others]),
                         ("respects maintenance", [port(1, odd), *others, [series("maintenance", PORT, "1x60")]]),
                         ("ignores a lone node", [port(1, odd)]),
                         ("needs a peer group", [port(1, odd, group=""), port(2, usual, group="")]),
                         ("keeps groups apart", [port(1, odd, group="storage"), *others]),
                         ("keeps a node's ports apart", [port(1, odd, device="mlx5_1"), *others])]:
        yield case(title, ports, {35: {}})
    if label != "pkeys":
        yield case("ignores a port that is down", [port(1, odd, up=0), *others], {35: {}})
        yield case("counts a bond once", [port(1, odd), port(1, odd, netdev="eth1", up=None), *others], {35: {1: odd}})


CASES = [*forwarding_cases(), *promql_cases(), *fleet_cases(),
         *drift_cases("RdmaPfcDrift", "dcb_info", "pfc", "3,4", "3"),
         *drift_cases("RdmaMtuDrift", "netdev_mtu_bytes", "mtu", "9000", "1500"),
         *drift_cases("RdmaPkeyDrift", "port_pkeys_info", "pkeys", "0x8001,0xffff", "0xffff")]
SHIPPED = [(path.name, rule) for path in sorted(PROMETHEUS_FILES.iterdir()) if path.name != "prometheus.yml"
           for rule in rules_in(path.name) if "alert" in rule]


def expect(expression, minute, samples):
    return {"expr": expression, "eval_time": f"{minute}m",
            "exp_samples": [{"labels": selector("", labels), "value": value} for labels, value in samples]}


def as_promtool_test(case):
    firing = f'sum without (alertname, alertstate) (ALERTS{{alertname="{case.alert}", alertstate="firing"}})'
    return {"name": f"{case.alert} {case.title}", "input_series": case.series,
            "promql_expr_test": [expect(firing, minute, [(labels, 1) for labels in alerts])
                                 for minute, alerts in case.firing.items()]}


@pytest.fixture
def promtool_release():
    """tests/release/ runs this file with another."""
    return PROMETHEUS


@pytest.fixture
def promtool(host, promtool_release):
    def run(*args):
        result = host.run([program(promtool_release, "promtool"), *args], check=False, timeout=180)
        assert result.status == 0, result.text + result.stderr.decode()

    return run


@pytest.fixture
def run_rules(host, promtool):
    def run(files, tests, interval="1m"):
        path = host.scratch() / "tests.yml"
        host.write(path, json.dumps({
            "rule_files": [str(PROMETHEUS_FILES / file) for file in files], "evaluation_interval": interval,
            "group_eval_order": ["rdmawatch-promql", "rdmawatch-alerts"] if len(files) > 1 else [],
            "tests": [{"interval": interval, **test} for test in tests]}))
        promtool("test", "rules", path)

    return run


def test_the_example_and_its_rule_files_are_valid(promtool):
    promtool("check", "config", PROMETHEUS_FILES / "prometheus.yml")


@pytest.mark.parametrize("file", [FORWARD, PROMQL, FLEET])
def test_alerts_fire_when_they_should_and_only_then(run_rules, file):
    run_rules([file], [as_promtool_test(case) for case in CASES if case.file == file])


def test_a_wrong_expectation_fails(run_rules):
    with pytest.raises(AssertionError, match="got:"):
        run_rules([FORWARD], [as_promtool_test(CASES[0]._replace(firing={4: []}))])


def test_the_promql_file_takes_over_its_rules_and_no_others(run_rules):
    taken = {rule["alert"] for rule in rules_in(PROMQL) if "alert" in rule}
    run_rules([FORWARD, PROMQL], [{
        "input_series": [series("alert", warning(PORT, rule=rule), "1x3") for rule in forwarded()],
        "promql_expr_test": [expect("count by (alertname) (ALERTS)", 2,
                                    [({"alertname": rule}, 1) for rule in forwarded() if rule not in taken])]}])


def test_the_promql_file_leaves_the_fabric_to_its_daemon(run_rules):
    run_rules([FORWARD, PROMQL], [{
        "input_series": [series("alert", warning(SWITCH_PORT, rule=rule), "1x3") for rule in SHARED_WITH_FABRIC],
        "promql_expr_test": [expect("count by (alertname) (ALERTS)", 2,
                                    [({"alertname": rule}, 1) for rule in SHARED_WITH_FABRIC])]}])


def test_a_shared_rule_does_not_put_a_switch_on_the_management_node(run_rules):
    node, fabric = (warning(where, rule="RdmaPortFlapping") for where in (PORT, SWITCH_PORT))
    steps = ("Clean and reseat both ends of the cable; if it goes on, replace the cable, then try another switch port. "
             "Confirm the repair with 'rdmawatch verify")
    socket = "--socket /run/rdmawatch-fabric/rdmawatch.sock"
    texts = [f"mlx5_0/1 on n1 has dropped or retrained repeatedly. Drain the node first. {steps} mlx5_0/1 --for 15m "
             "--clear'. For the details, run 'rdmawatch check' on n1.",
             f"leaf1/7 in the fabric of m1 has dropped or retrained repeatedly. {steps} 0x0002c90300a00010/7 --for 15m "
             f"--clear {socket}'. For the details, run 'rdmawatch check {socket}' on m1."]
    run_rules([FORWARD], [{
        "input_series": [series("alert", labels, "1 1") for labels in (node, fabric)],
        "alert_rule_test": [{"eval_time": "1m", "alertname": "RdmaPortFlapping", "exp_alerts": [{
            "exp_labels": labels,
            "exp_annotations": {"summary": "An RDMA link keeps dropping.", "description": text,
                                "runbook_url": "/usr/share/doc/rdmawatch/docs/alerts.md#rdmaportflapping"}}
            for labels, text in zip((node, fabric), texts)]}]}])


def test_a_failing_probe_names_its_peer_and_its_port_if_it_has_one(run_rules):
    paths = {" through mlx5_0/1": PATH, "": {**NODE, "peer": PATH["peer"]}}
    run_rules([FORWARD], [{
        "input_series": [series("alert", warning(path, rule="RdmaProbeFailing"), "1 1") for path in paths.values()],
        "alert_rule_test": [{"eval_time": "1m", "alertname": "RdmaProbeFailing", "exp_alerts": [{
            "exp_labels": warning(path, rule="RdmaProbeFailing"),
            "exp_annotations": {
                "summary": "A peer does not answer RDMA probes.",
                "description": f"n1 loses some or all probes to 10.0.0.7{through}. "
                               "Check that the peer is up, responds and allows this host; if it does, RDMA traffic is "
                               "being lost on the way. If many nodes name this peer, look at the peer. "
                               "For the details, run 'rdmawatch check' on n1.",
                "runbook_url": "/usr/share/doc/rdmawatch/docs/alerts.md#rdmaprobefailing"}}
            for through, path in paths.items()]}]}])


@pytest.mark.parametrize("external, base", [
    ({}, "/usr/share/doc/rdmawatch/docs"), ({"rdmawatch_docs": "https://example.org/r"}, "https://example.org/r")])
def test_annotations_name_the_port_and_link_to_the_runbook(run_rules, external, base):
    labels = warning(PAUSE, rule="RdmaPfcPauseGrowth")
    run_rules([FORWARD], [{
        "external_labels": external, "input_series": [series("alert", labels, "1 1")],
        "alert_rule_test": [{"eval_time": "1m", "alertname": "RdmaPfcPauseGrowth", "exp_alerts": [{
            "exp_labels": labels,
            "exp_annotations": {
                "summary": "PFC pauses keep growing.",
                "description": "mlx5_0/1 on n1 (eth0) has sent pauses for minutes on priority 3. "
                               "Pauses sent mean that this host cannot keep up: check PCIe, NUMA placement and memory "
                               "bandwidth. Pauses received mean that the network holds it back: look for incast or a "
                               "slow receiver, and check that ECN marks first. "
                               "For the details, run 'rdmawatch check' on n1.",
                "runbook_url": f"{base}/alerts.md#rdmapfcpausegrowth"}}]}]}])


@pytest.mark.parametrize("direction, advice", [
    ("sent", "This host cannot keep up: check the card's PCIe link, and the job's NUMA placement and memory load."),
    ("received", "The network holds this host back: look for incast or a peer that sends pauses, and check that the "
                 "switches mark with ECN before they pause.")])
def test_the_advice_on_pauses_follows_their_direction(run_rules, direction, advice):
    run_rules([PROMQL], [{
        "input_series": [series(f"pfc_pause_frames_{direction}_total", PRIORITY, "0+60x10")],
        "alert_rule_test": [{"eval_time": "9m", "alertname": "RdmaPfcPauseGrowth", "exp_alerts": [{
            "exp_labels": {**PRIORITY, "direction": direction, "severity": "info"},
            "exp_annotations": {
                "summary": "PFC pauses keep growing.",
                "description": f"mlx5_0/1 on n1 (eth0) has {direction} pauses for minutes on priority 3. "
                               f"Run 'rdmawatch diagnose mlx5_0/1' there. {advice}",
                "runbook_url": "/usr/share/doc/rdmawatch/docs/alerts.md#rdmapfcpausegrowth"}}]}]}])


def test_descriptions_name_a_command_that_works(host):
    commands = set()
    for rule in [rule for file, rule in SHIPPED if file != FORWARD]:
        text = re.sub(r"\{\{ \$labels\.(device|port) \}\}", lambda m: PORT[m[1]], rule["annotations"]["description"])
        named = re.findall(r"'rdmawatch ([^']+)'", text)
        assert named, rule["alert"]
        commands.update(named)
    for command in commands:
        subject = [tools.ROOT / "config/rdmawatch.yaml"] if command == "config check" else ["--demo", "healthy"]
        host.cli(*command.split(), *subject)


def recording_test():
    per_second = {"port_receive_bytes": 512, "port_transmit_bytes": 256, "port_receive_packets": 1024,
                  "ecn_marked_packets": 128, "out_of_sequence": 64}
    inputs = [series(f"{name}_total", PORT, f"0+{60 * rate}x10") for name, rate in per_second.items()] + [
        series("port_rate_bytes_per_second", PORT, "1024x10"),
        series("pfc_pause_received_seconds_total", PRIORITY, "0+30x10"),
        series("pfc_pause_sent_seconds_total", PRIORITY, "0+15x10"),
        *(series(f"{name}_total", PORT, "0+1x10", device="idle")
          for name in ["port_receive_packets", "ecn_marked_packets", "out_of_sequence"])]
    expected = {
        "port:rdmawatch_receive_bytes:rate5m": (PORT, 512),
        "port:rdmawatch_transmit_bytes:rate5m": (PORT, 256),
        "port:rdmawatch_receive_utilisation:ratio_rate5m": (PORT, 0.5),
        "port:rdmawatch_transmit_utilisation:ratio_rate5m": (PORT, 0.25),
        "port:rdmawatch_ecn_marked:ratio_rate5m": (PORT, 0.125),
        "port:rdmawatch_out_of_sequence:ratio_rate5m": (PORT, 0.0625),
        "priority:rdmawatch_pause_received:ratio_rate5m": (PRIORITY, 0.5),
        "priority:rdmawatch_pause_sent:ratio_rate5m": (PRIORITY, 0.25)}
    assert set(expected) == {rule["record"] for rule in rules_in(RECORDING)}
    return {"input_series": inputs, "promql_expr_test": [
        expect(f"{name} + 0", 10, [sample]) for name, sample in expected.items()]}


def test_recording_rules(run_rules):
    run_rules([RECORDING], [recording_test()])


def test_every_alert_has_a_firing_and_a_quiet_case():
    for file, rule in SHIPPED:
        moments = [alerts for case in CASES if (case.file, case.alert) == (file, rule["alert"])
                   for alerts in case.firing.values()]
        assert [] in moments, f"{rule['alert']} in {file} is never shown to be quiet"
        assert any(rule.get("labels", {}).items() <= labels.items() for alerts in moments for labels in alerts), (
            f"{rule['alert']} {rule.get('labels', '')} in {file} is never shown to fire")


def test_every_alert_is_described_and_has_a_runbook_heading():
    for file, rule in SHIPPED:
        name, annotations = rule["alert"], rule["annotations"]
        assert annotations["summary"] and "{{" not in annotations["summary"], name
        known = {key for case in CASES if (case.file, case.alert) == (file, name)
                 for alerts in case.firing.values() for labels in alerts for key in labels}
        used = set(re.findall(r"\$labels\.(\w+)", annotations["description"]))
        assert used and used <= known | CABLE_LABELS, name
        page, anchor = re.search(r"\}\}/(\w+\.md)#(\w+)$", annotations["runbook_url"]).groups()
        assert anchor == name.lower()
        assert re.search(rf"^##+ {name}$", (tools.ROOT / "docs" / page).read_text(), re.M), f"{name} is not in {page}"


def test_every_rule_of_the_daemon_is_forwarded_under_its_name(host):
    empty = host.scratch() / "config.yaml"
    host.write(empty, "{}")
    assert sorted(host.cli("config", "print", "--config", empty, "--json").json()["rules"]) == sorted(forwarded())


def test_rules_use_only_metrics_that_the_daemon_has():
    reference = (tools.ROOT / "docs/metrics.md").read_text()
    used = {name for file in [FORWARD, PROMQL, FLEET, RECORDING] for rule in rules_in(file)
            for name in re.findall(r"(?<![:\w])rdmawatch_\w+", rule["expr"])}
    assert "rdmawatch_alert" in used
    assert {name for name in used if f"`{name}`" not in reference} == set()
