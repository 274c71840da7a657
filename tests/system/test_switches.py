"""The optional rule files that join Ethernet switches' counters to our ports."""

import contextlib

import pytest

from lab.alerting import PROMETHEUS_FILES
from lab.daemon import Daemon
from lab.host import Host
from lab.prometheus import Prometheus
from lab.promtool import assert_results
from lab.snmp import SnmpSwitch
from lab.wait import wait_until

FILES = [PROMETHEUS_FILES / f"switches{part}.yml" for part in ("-snmp", "-gnmic", "")]
GROUPS = [f"rdmawatch-{file.stem}" for file in FILES]
UNMATCHED = "instance:rdmawatch_switch_unmatched_ports:count"
ALWAYS = "1x10"


def recorded(counter):
    return f"port:rdmawatch_switch_{counter}:rate5m"


def growing(rate):
    return f"0+{60 * rate}x10"


def port(node, **labels):
    return {"job": "rdmawatch", "instance": node, "rack": "r1", "device": "mlx5_0", "port": "1", **labels}


def roce_port(node, up=ALWAYS, link_layer="Ethernet", **labels):
    return [("rdmawatch_port_up", port(node, **labels), up),
            ("rdmawatch_port_info", port(node, link_layer=link_layer, **labels), ALWAYS)]


def hears(node, switch, name, address="", description="", netdev="eth0", values=ALWAYS, **labels):
    where = port(node, netdev=netdev, **labels)
    alias = where | {"neighbor_address": address, "neighbor_port_description": description}
    return [("rdmawatch_neighbor_info", where | {"neighbor": switch, "neighbor_port": name}, values),
            *([("rdmawatch_neighbor_alias_info", alias, values)] if address or description else [])]


def cabled(node, *lldp, **more):
    return roce_port(node) + hears(node, *lldp, **more)


def snmp(target, name, rate, index="1", values=None, **labels):
    return [("ifInErrors", {"job": "snmp", "instance": target, "ifIndex": index, "ifName": name, **labels},
             values or growing(rate))]


def gnmic(source, name, rate, counter="in_errors", prefix="", **labels):
    return [(f"{prefix}interfaces_interface_state_counters_{counter}",
             {"job": "gnmic", "instance": "collector", "source": source, "interface_name": name, **labels},
             growing(rate))]


@pytest.fixture
def expect(host):
    """Each node's rate of a counter, and what the other nodes miss. promtool also fails if a rule ever does."""
    def check(series, rates, missing=None, counter="in_errors"):
        assert_results(host, series, {
            f"round({recorded(counter)})": [(port(node), rate) for node, rate in rates.items()],
            "count by (instance, missing) (netdev:rdmawatch_switch_unmatched:info)": [
                ({"instance": node, "missing": what}, 1) for node, what in (missing or {}).items()],
            f"sum by (instance) ({UNMATCHED})": [
                ({"instance": node}, int(node in (missing or {}))) for node in {*rates, *(missing or {})}],
        }, minute=8, files=FILES, groups=GROUPS)

    return check


@pytest.mark.parametrize("exporter", [snmp, gnmic])
def test_a_switch_is_found_by_any_form_of_its_name_or_by_its_address(expect, exporter):
    forms = [("a", "", "a"), ("b.example.org", "", "b"), ("c", "", "c.example.org:161"), ("d", "", "d:57400"),
             ("e.data.example.org", "", "e.mgmt.example.org"), ("f", "", "tcp://f:1161"),
             ("g", "192.0.2.7", "192.0.2.7"), ("h", "192.0.2.8", "192.0.2.8:161"),
             ("i", "2001:db8::9", "[2001:db8::9]:161"), ("j", "2001:db8::10", "2001:db8::10")]
    series = [one for rate, (name, address, target) in enumerate(forms, 1)
              for one in cabled(f"n{rate}", name, "swp1", address) + exporter(target, "swp1", rate)]
    expect(series, {f"n{rate}": rate for rate in range(1, len(forms) + 1)})


def test_a_port_is_found_by_its_name_or_by_a_description_that_is_its_own(expect):
    expect([*cabled("n1", "a", "Et1", description="uplink"), *snmp("a", "Et1", 1),
            *cabled("n2", "a", "Ethernet2"), *snmp("a", "Et2", 2, "2", ifDescr="Ethernet2", ifAlias="uplink"),
            *cabled("n3", "a", "517", description="to n3"), *snmp("a", "Et3", 3, "3", ifAlias="to n3"),
            *cabled("n4", "a", "Ethernet4"), *snmp("a", "", 4, "4", ifDescr="Ethernet4"),
            *cabled("n5", "b", "518", description="to n5"), *gnmic("b", "Et5", 5),
            ("interfaces_interface_state_description",
             {"source": "b", "interface_name": "Et5", "description": "to n5"}, ALWAYS),
            *cabled("n6", "a", "519", description="server"),
            *snmp("a", "Et6", 6, "6", ifAlias="server"), *snmp("a", "Et7", 7, "7", ifAlias="server"),
            *cabled("n7", "a", "Et1/1"), *snmp("a", "Et1/1", 8, "8"), *snmp("a", "Et9", 9, "9", ifAlias="Et1/1")],
           {"n1": 1, "n2": 2, "n3": 3, "n4": 4, "n5": 5, "n7": 8}, {"n6": "port"})


def test_no_port_gets_the_counters_of_another_switch_with_a_like_name(expect):
    expect([*cabled("n1", "a.east", "swp1"), *snmp("a.east", "swp1", 1), *snmp("a.west", "swp1", 2),
            *cabled("n2", "b", "swp1"), *snmp("b.east", "swp1", 3), *snmp("b.west", "swp1", 4),
            *cabled("n3", "c.east", "swp1"), *cabled("n4", "c.west", "swp1"), *snmp("c.west", "swp1", 5),
            *cabled("n5", "192.0.2.1", "swp1"), *snmp("192.0.2.2", "swp1", 6),
            *cabled("n6", "d", "swp1"), *snmp("d", "swp1", 7, cluster="another")],
           {"n1": 1, "n4": 5}, dict.fromkeys(["n2", "n3", "n5", "n6"], "switch"))


def test_duplicates_fail_no_rule_and_count_once(expect):
    expect([*cabled("n1", "a", "swp1"), *snmp("a", "swp1", 1), *snmp("a", "swp1", 1, job="again"),
            *snmp("a:161", "swp1", 1), *gnmic("a:57400", "swp1", 1), *gnmic("a:57400", "swp1", 1, prefix="gnmic_"),
            # A description changes, and a cable moves. The old series are not marked as stale.
            *cabled("n2", "b", "swp1"), *snmp("b", "swp1", 2, values="0+120x5", ifAlias="old"),
            *snmp("b", "swp1", 2, values="_ _ 240+120x8", ifAlias="new"),
            *cabled("n3", "c", "swp1", "192.0.2.1", "old", values="1x2"), *snmp("c", "swp1", 9),
            *hears("n3", "c", "swp2", "192.0.2.1", "new", values="_ 1x9"), *snmp("c", "swp2", 3, "2"),
            *cabled("n4", "d", "swp1", "192.0.2.4"), *snmp("d", "swp1", 4), *gnmic("192.0.2.4:6030", "swp1", 4)],
           {"n1": 1, "n2": 2, "n3": 3, "n4": 4})


def test_a_bonds_members_add_up_and_one_without_a_match_shows(expect):
    expect([*cabled("n1", "a", "swp1"), *hears("n1", "b", "swp1", netdev="eth1"),
            *cabled("n2", "a", "swp2"), *hears("n2", "absent", "swp2", netdev="eth1"),
            *snmp("a", "swp1", 1), *snmp("b", "swp1", 2), *snmp("a", "swp2", 5, "2")],
           {"n1": 3, "n2": 5}, {"n2": "switch"})


def test_only_roce_ports_that_are_up_and_have_a_cable_can_lack_a_match(expect):
    expect([*roce_port("deaf"), *roce_port("down", up="0x10"), *roce_port("infiniband", link_layer="InfiniBand"),
            *roce_port("guest"), ("rdmawatch_port_role_info", port("guest", role="virtual_function"), ALWAYS),
            *roce_port("rail"), ("rdmawatch_port_role_info", port("rail", role="rail"), ALWAYS)],
           {}, {"deaf": "lldp", "rail": "lldp"})


def test_a_node_that_has_just_gone_silent_keeps_its_switchs_side(host):
    series = hears("n1", "x", "517", "192.0.2.1", "swp1", values="1x5 stale") + snmp("192.0.2.1", "swp1", 3)
    assert_results(host, series, {f"round({recorded('in_errors')})": [(port("n1"), 3)]}, 8, FILES, GROUPS)


@pytest.mark.parametrize("counter, rate", [("in_discards", 2), ("out_discards", 3), ("ecn_marked", 30)])
def test_gnmics_names_with_a_prefix_and_a_subscription(expect, counter, rate):
    named = {"prefix": "gnmic_roce_", "subscription_name": "roce"}
    marks = [("gnmic_qos_qos_interfaces_interface_output_queues_queue_state_ecn_marked_pkts",
              {"instance": collector, "source": "a:57400", "interface_interface_id": "Ethernet1", "queue_name": queue},
              growing(marked)) for queue, marked in [("3", 10), ("4", 20)] for collector in ("one", "two")]
    expect([*cabled("n1", "a", "Ethernet1"), *marks, *gnmic("a:57400", "Ethernet1", 1, **named),
            *gnmic("a:57400", "Ethernet1", 2, "in_discards", **named),
            *gnmic("a:57400", "Ethernet1", 3, "out_discards", **named)], {"n1": rate}, counter=counter)


RATES = {"in_errors": ("ifInErrors", 100), "in_discards": ("ifInDiscards", 400),
         "out_discards": ("ifOutDiscards", 1600), "pfc_received": ("ieee8021PfcIndications", 6400),
         "pfc_sent": ("ieee8021PfcRequests", 25600)}


@pytest.fixture(scope="module")
def site():
    """The demo's mlx5_4 to mlx5_7 hear Ethernet4 to Ethernet7 of simulated-leaf. Only Ethernet5 counts anything."""
    with contextlib.closing(Host()) as host, contextlib.closing(Daemon(host, "--demo", "healthy", config="{}")) as node:
        switch = SnmpSwitch(host, [
            {"ifName": "Ethernet4"}, {"ifName": "Et5", "ifDescr": "Ethernet5", **dict(RATES.values())},
            {"ifName": "swp6", "ifAlias": "Ethernet6"}, {"ifName": "Management1"}])
        targets = [{"targets": [f"127.0.0.1:{node.start().port}"], "labels": {"instance": "gpu1"}}]
        prometheus = Prometheus(host, config={
            "global": {"scrape_interval": "2s", "evaluation_interval": "1s"}, "rule_files": list(map(str, FILES)),
            "scrape_configs": [{"job_name": "rdmawatch", "static_configs": targets},
                               *(switch.scrape_config(job, "simulated-leaf.example.org:161") for job in ("a", "b"))]})
        prometheus.wait_for(" and ".join(f"{recorded(counter)} > 0" for counter in RATES))
        yield host, prometheus


def test_a_real_snmp_exporters_counters_reach_their_ports(site):
    _, prometheus = site
    for counter, (_, rate) in RATES.items():
        rates = {labels["device"]: value for labels, value in prometheus.query(recorded(counter))}
        assert rates.pop("mlx5_5") > 0 and rates == {"mlx5_4": 0, "mlx5_6": 0}
        # Early on, rate() spreads a few seconds' growth over its whole window. It does so for each counter alike.
        prometheus.wait_for(f"0.8 < {recorded(counter)} / {recorded('in_errors')} / {rate / 100} < 1.25")
    assert [value for _, value in prometheus.query(UNMATCHED)] == [1]
    assert [(labels["device"], labels["missing"], labels["neighbor_port"]) for labels, _ in prometheus.query(
        "netdev:rdmawatch_switch_unmatched:info")] == [("mlx5_7", "port", "Ethernet7")]
    assert [rule["name"] for rule in prometheus.rules() if rule["health"] == "err"] == []


def test_fleet_incident_blames_the_cable_whose_errors_only_the_switch_has_counted(site):
    host, prometheus = site

    def report():
        found = host.cli("fleet", "incident", "--nodes", "gpu1", "--around", "1m", "--json",
                         "--prometheus", f"http://127.0.0.1:{prometheus.port}").json()
        return found["suspects"] and found

    # It reads the series in steps, of which the last may be older than their first sample.
    found = wait_until(report, "a suspect", pause=0.5)
    assert found["verdict"] == "network"
    assert {(suspect["node"], suspect["device"], suspect["switch"], suspect["switch_port"])
            for suspect in found["suspects"]} == {("gpu1", "mlx5_5", "simulated-leaf", "Ethernet5")}
    assert "made its switch count" in found["suspects"][0]["message"]
