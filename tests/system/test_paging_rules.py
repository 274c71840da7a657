"""What alerts.yml holds back, in the orders and timings that test_paging.py cannot arrange. Times are in minutes."""

import pytest

from lab import tools
from system.test_prometheus_rules import (  # noqa: F401
    FORWARD, expect, forwarded, promtool, promtool_release, run_rules, series)

END = 22
# An alert is sent once it has fired for the two minutes of group_wait.
SENT = f'max_over_time((count_over_time(ALERTS{{alertstate="firing"}}[135s]) == 5)[{END}m:30s])'
LEAF = "0xa0"


def during(name, labels, start=0, end=END + 1, value=1, **more):
    """A sample every half minute. `value` may be a function of the minute."""
    steps = [step / 2 for step in range(int(2 * end))]
    samples = ["_" if at < start else str(value(at) if callable(value) else value) for at in steps]
    return series(name, labels, " ".join([*samples, "stale"]), **more)


class Daemon:
    def __init__(self, name, job, start=0, off=END + 1):
        """It is a target from `start`, and fails its scrapes from `off`."""
        self.target, self._off = {"job": job, "instance": name}, off
        self.series = [during("up", self.target, start, value=lambda at: int(at < off))]

    def add(self, name, start=0, end=END + 1, value=1, **labels):
        self.series.append(during(name, self.target, start, min(end, self._off), value, **labels))
        return self

    def alert(self, rule, start, end, seen_until, cable, severity="critical", **labels):
        """Without `seen_until`, as release 0.1.0 gives it."""
        labels |= {"rule": rule, "severity": severity}
        self.add("alert", start, end, **labels)
        if seen_until is not None:
            self.add("alert_last_evidence_timestamp_seconds", start, end, lambda at: 60 * min(at, seen_until), **labels)
        if seen_until is not None and cable:
            self.add("alert_cable_info", start, end, **labels, **cable)
        return self

    def excuse(self, cable, start, until, cause="work", **labels):
        return self.add("excused_until_timestamp_seconds", start, value=lambda at: 60 * until(at), cable=cable,
                        cause=cause, **labels)


class Node(Daemon):
    def __init__(self, number, guid=None, **times):
        super().__init__(f"n{number}", "rdmawatch", **times)
        self._guid = guid or number
        for rail in 0, 1:
            self.add("device_info", device=f"mlx5_{rail}", node_guid=f"0x{self._guid}{rail}")
        self.add("port_up", device="spare", port="1")

    def fails(self, start, end=END + 1, rule="RdmaPortDown", rail=0, seen_until=END, serial="", **labels):
        cable = rule != "RdmaNoSubnetManager" and {"cable": f"0x{self._guid}{rail}/1", "serial": serial}
        return self.alert(rule, start, end, seen_until, cable, device=f"mlx5_{rail}", port="1", **labels)

    def hears(self, switch, until=3):
        return self.add("neighbor_info", end=until, device="mlx5_0", port="1", neighbor=switch)


class Fabric(Daemon):
    def __init__(self, name="m1", serial="", **times):
        super().__init__(name, "rdmawatch-fabric", **times)
        for number in range(1, 6):
            self.add("fabric_host_cable_info", cable=f"0x{number}0/1", far_end=f"leaf/{number}", serial=serial)

    def loses_leaf(self, start, back=END + 1, hosts=(1, 2, 3)):
        for number in hosts:
            self.excuse(f"0x{number}0/1", start, lambda at: min(at, back) + 2, "switch", guid=LEAF, host=f"n{number}")
        return self.alert("RdmaFabricSwitchDown", start + 0.5, back + 5, back, None, check="switch_down",
                          device="leaf", guid=LEAF)

    def sees(self, rule, start, end=END + 1, seen_until=END, node=1):
        return self.alert(rule, start, end, seen_until, {"cable": f"0x{node}0/1", "far_end": f"n{node}/1"},
                          check="some_check", device="leaf", guid=LEAF, port=str(node))


def three(*starts, **fault):
    return [Node(number).fails(start, **fault) for number, start in enumerate(starts or (3, 3.5, 4), 1)]


def bare(node):
    """Without the spare port, which is up."""
    node.series = [one for one in node.series if "spare" not in one["series"]]
    return node


def both_rails(number, start):
    return bare(Node(number)).fails(start).fails(start, rail=1)


RAIL, SWITCH_DOWN = "RdmaSharedFault rail mlx5_0/1", "RdmaFabricSwitchDown m1"
# For each story its daemons, and the alerts that are sent.
STORIES = {
    "two nodes are no shared fault": (three()[:2], ["RdmaPortDown n1", "RdmaPortDown n2"]),
    "nor are three that fail minutes apart": (three(3, 6, 9), [f"RdmaPortDown n{number}" for number in (1, 2, 3)]),
    "nor are old faults that Prometheus finds at its start": (
        [Node(number, start=5).fails(5) for number in (1, 2, 3)], [f"RdmaPortDown n{number}" for number in (1, 2, 3)]),
    "nodes of 0.1.0 share a fault too": (three(seen_until=None), [RAIL]),
    "another rail at the same moment pages": ([*three(), Node(4).fails(3, rail=1)], [RAIL, "RdmaPortDown n4"]),
    "the same rail ten minutes later pages": ([*three(), Node(4).fails(13)], [RAIL, "RdmaPortDown n4"]),
    "a second leaf on the rail pages": ([*three(), *(Node(number).fails(13) for number in (4, 5, 6))], [RAIL, RAIL]),
    "LLDP tells switches apart": (
        [*(node.hears("leaf1") for node in three()), Node(4).fails(3).hears("leaf2")],
        ["RdmaSharedFault switch leaf1", "RdmaPortDown n4"]),
    "a port that stays dead pages when the others are back": (
        [*three(end=11, seen_until=6), Node(4).fails(3)], [RAIL, "RdmaPortDown n4"]),
    "one that only clears later does not": (
        [*three(end=11, seen_until=6), Node(4).fails(3, end=15, seen_until=10)], [RAIL]),
    "one bounce is one warning": (three(rule="RdmaLinkDowned", severity="warning", seen_until=3), [RAIL]),
    "a member that dies later pages": (
        [node.fails(13) if index == 0 else node
         for index, node in enumerate(three(rule="RdmaLinkDowned", severity="warning", seen_until=3))],
        [RAIL, "RdmaPortDown n1"]),
    "a leaf that returns and then flaps stays one fault": (
        [node.fails(8, rule="RdmaPortFlapping") for node in three(end=8)], [RAIL]),
    "a node that loses all its ports is one page": ([both_rails(1, 3)], ["RdmaSharedFault node n1 n1"]),
    "one that keeps a port is not": ([Node(1).fails(3).fails(3, rail=1)], ["RdmaPortDown n1"] * 2),
    "rails go before nodes": (
        [both_rails(number, 2.5 + number / 2) for number in (1, 2, 3)], [RAIL, "RdmaSharedFault rail mlx5_1/1"]),

    "the fabric names the switch first": ([*three(), Fabric().loses_leaf(2)], [SWITCH_DOWN]),
    "or after the shared fault has begun": ([*three(3, 3, 3), Fabric().loses_leaf(4.5)], [SWITCH_DOWN]),
    "a cable of another leaf on that rail pages": (
        [*three(), Node(4).fails(3), Fabric().loses_leaf(4)], [SWITCH_DOWN, "RdmaPortDown n4"]),
    "a switch explains no symbol errors": (
        [Node(1).fails(3, rule="RdmaSymbolErrors"), Fabric().loses_leaf(3)], [SWITCH_DOWN, "RdmaSymbolErrors n1"]),
    "it explains ports that wait for the manager": (
        [*three(rule="RdmaNoSubnetManager"), Fabric().loses_leaf(3)], [SWITCH_DOWN]),
    "a host that stays dead pages when the switch is back": (
        [*three(end=11, seen_until=6)[:2], Node(3).fails(3), Fabric().loses_leaf(3, back=6)],
        [SWITCH_DOWN, "RdmaPortDown n3"]),
    "the hosts stay quiet when the fabric daemon stops": ([*three(), Fabric(off=6).loses_leaf(3)], [SWITCH_DOWN]),
    "two fabric daemons give one, even if they disagree on a serial": (
        [*three(end=11, seen_until=6), Fabric(serial="A").loses_leaf(3, back=6),
         Fabric("m2", serial="B").loses_leaf(4, back=9)], [SWITCH_DOWN]),
    "the fabric's word on the manager stands for its hosts'": (
        [*three(rule="RdmaNoSubnetManager"), Node(9).fails(3, rule="RdmaNoSubnetManager"),
         Fabric().alert("RdmaFabricSubnetManager", 4, END, END, None, check="no_master_sm")],
        ["RdmaFabricSubnetManager m1", "RdmaNoSubnetManager n9"]),

    "the host reports a cable first": (
        [Node(1).fails(3, end=12, rule="RdmaSymbolErrors", seen_until=5),
         Fabric().sees("RdmaSymbolErrors", 7, end=17, seen_until=7)], ["RdmaSymbolErrors n1"]),
    "the fabric does": (
        [Node(1).fails(9, rule="RdmaSymbolErrors"), Fabric().sees("RdmaSymbolErrors", 3)], ["RdmaSymbolErrors m1"]),
    "the second speaks if the fault outlasts the first's alert": (
        [Node(1).fails(3, end=9, rule="RdmaSymbolErrors"), Fabric().sees("RdmaSymbolErrors", 4)],
        ["RdmaSymbolErrors n1", "RdmaSymbolErrors m1"]),
    "a fabric daemon that starts later makes no new alert": (
        [Node(1).fails(3), Daemon("m1", "rdmawatch-fabric").add("fabric_host_cable_info", 9, cable="0x10/1")],
        ["RdmaPortDown n1"]),
    "hosts with one GUID neither merge nor excuse each other": (
        [Node(1).fails(3), Node(2, guid=1).fails(3), Node(3, guid=1).excuse("0x10/1", 0, lambda _: 60),
         Fabric().sees("RdmaSymbolErrors", 3)], ["RdmaPortDown n1", "RdmaPortDown n2", "RdmaSymbolErrors m1"]),

    "what is still broken at the end of the work pages": (
        [*three(end=11, seen_until=6)[:2], Node(3).fails(3),
         Fabric().excuse("0x10/1", 1, lambda _: 8).excuse("0x20/1", 1, lambda _: 8).excuse("0x30/1", 1, lambda _: 8)],
        ["RdmaPortDown n3"]),
    "a node's work covers the fabric's view while the node is off": (
        [Node(1, off=2).excuse("0x10/1", 1, lambda _: 60), Fabric().sees("RdmaPortFlapping", 8)], []),
    "but only until its end": (
        [Node(1, off=2).excuse("0x10/1", 1, lambda _: 10), Fabric().sees("RdmaPortFlapping", 8)],
        ["RdmaPortFlapping m1"]),
    "work announced in time stops a page, though the node is then switched off": (
        [Node(1, off=4.5).fails(3, end=4).add("maintenance", 4)], []),
    "work on one port stops no other's": (
        [Node(1, off=4.5).fails(3, end=4).fails(3, rail=1).add("maintenance", 4, device="mlx5_0", port="1")],
        ["RdmaPortDown n1"]),
}


def inputs(daemons):
    return [one for daemon in daemons for one in daemon.series]


def test_what_is_sent(run_rules):  # noqa: F811
    named = (f'count by (sent) (label_replace(label_replace(label_join({SENT}, "sent", " ", "alertname", "shared", '
             '"instance"), "sent", "$1 $2", "sent", "(.*)  (.*)"), "sent", "$1", "sent", "(.*) "))')
    run_rules([FORWARD], [
        {"name": title, "input_series": inputs(daemons),
         "promql_expr_test": [expect(f"{named} # {title}", END,
                                     [({"sent": name}, sent.count(name)) for name in set(sent)])]}
        for title, (daemons, sent) in STORIES.items()], interval="30s")


def described(daemons, name, labels, summary, description, page="alerts.md"):
    annotations = {"summary": summary, "description": description,
                   "runbook_url": f"/usr/share/doc/rdmawatch/docs/{page}#{name.lower()}"}
    return {"input_series": inputs(daemons), "alert_rule_test": [{"eval_time": "5m", "alertname": name, "exp_alerts": [
        {"exp_labels": {"job": "rdmawatch", "severity": "critical", **labels}, "exp_annotations": annotations}]}]}


@pytest.mark.parametrize("device", ["mlx5_0", 'a "quoted" \\name'])
def test_a_cables_page_has_both_ends_the_serial_and_the_numbers(run_rules, device):  # noqa: F811
    rule = "RdmaLinkDegraded"
    port = {"device": device.replace("\\", "\\\\").replace('"', '\\"'), "port": "1"}
    node = Node(1).alert(rule, 3, END, END, {"cable": "0x10/1"}, **port)
    for name, value in ("alert_value", 10**10), ("alert_limit", 4 * 10**11):
        node.add(name, 3, value=value, rule=rule, severity="critical", **port)
    node.add("alert_value", 3, value=10**12, rule=rule, severity="critical", device="other", port="1")
    run_rules([FORWARD], [described(
        [node, Fabric(serial="S1")], rule,
        {"instance": "n1", "rule": rule, "device": device, "port": "1", "cable": "0x10/1", "far_end": "leaf/1",
         "serial": "S1"},
        "An RDMA link is slower than it should be.",
        f"{device}/1 on n1 became slower than it should be. "
        "The rate is 10Gb/s, and should be 400Gb/s. The far end is leaf/1. The cable's serial is S1. Reseat "
        "the cable and compare the settings of both ends. Confirm the repair with "
        f"'rdmawatch verify {device}/1 --for 15m --clear'. If the link is meant to be so, accept it with "
        "'rdmawatch ack'. For the details, run 'rdmawatch check' on n1.")], interval="30s")


def test_a_shared_fault_lists_its_nodes_or_blames_its_one_node(run_rules):  # noqa: F811
    def shared(daemons, labels, description):
        return described(daemons, "RdmaSharedFault", {"since": "180", **labels}, "Several RDMA ports failed together.",
                         description, "prometheus.md")

    names = sorted(f"n{number}" for number in range(70))
    run_rules([FORWARD], [
        shared([Node(number).fails(3) for number in range(70)], {"shared": "rail mlx5_0/1"},
               "70 ports of the rail mlx5_0/1 lost their links together. Check the power and the log of the switch "
               f"that they lead to, before any cable. The nodes: {' '.join(names[:64])} and more, 70 in all."),
        shared([both_rails(1, 3)], {"shared": "node n1", "instance": "n1"},
               "2 ports of the node n1 lost their links together. Check the node's cards and its kernel log, and "
               "whether its cables were pulled. For the details, run 'rdmawatch check' there.")], interval="30s")


def test_the_rules_of_0_1_0_forward_every_alert_of_today(run_rules):  # noqa: F811
    node = Node(1)
    for rule in forwarded():
        node.fails(0, rule=rule)
    run_rules([tools.ROOT / "tests/released/alerts-0.1.0.yml"], [{
        "input_series": node.series,
        "promql_expr_test": [expect("count by (rule) (ALERTS)", 1, [({"rule": rule}, 1) for rule in forwarded()])]}],
        interval="30s")
