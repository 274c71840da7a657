"""What can happen around the end of a job, each with the answer that `fleet incident` owes."""

from typing import Callable, NamedTuple

from lab import tools
from lab.incidents import (CARD, DAY, JOB, JOB_NODES, MINUTE, SERIAL, UPLINKS, PausedNode, clock, labels_text,
                           switch_port)

STORIES = {}
BY_JOB = ("--job", JOB)
BY_NODES = ("--nodes", ",".join(JOB_NODES), "--at", clock(0))
GPU07 = {"node": "gpu07", "device": CARD, "port": 1}
CABLE = {**GPU07, "switch": "leaf4", "switch_port": "8"}
ODD_NODES = ['gpu"}or{a="', "gpu\\d+", "gpu(1|.*", "gpü"]
ODD_JOB = '47"} or {a=~".*\\'


class Expected(NamedTuple):
    play: Callable
    verdict: str
    suspects: tuple  # all of them in order, each as some of its fields
    question: tuple


def story(verdict, *suspects, question=BY_JOB):
    def register(play):
        STORIES[play.__name__] = Expected(play, verdict, suspects, question)
        return play

    return register


def outage(cluster, node, start, end):
    cluster.until(start)
    cluster.set_link(node, False)
    cluster.until(end)
    cluster.set_link(node, True)


def crash(cluster, node, moment):
    cluster.until(moment)
    cluster[node].answers = False


def peers_give_up(cluster, moment=-3):
    cluster.until(moment)
    cluster.give_up("gpu01")
    cluster.finish()


# Links

@story("network", {"cause": "link_down", **CABLE, "serial": SERIAL, "time": clock(-9), "earlier_drops": 2})
def one_cable_of_64_nodes(cluster):
    peers = ["gpu01", "gpu02", "gpu05", "gpu06"]
    rest = [name for number in range(1, 65) if (name := f"gpu{number:02}") not in [*peers, "gpu07"]]
    cluster.start("gpu07", others=peers, fabric="with serial", job=None, at=-3 * DAY)
    for moment in -3 * DAY + 30, -3 * DAY + 60:
        cluster.until(moment)
        cluster["gpu07"].port().add("counters/link_downed", 1)
    cluster.until(-3 * DAY + 90)
    cluster.add_node(*rest)
    cluster.jump(-6 * MINUTE)
    for node in cluster.each_node():
        node.run(JOB)
    outage(cluster, "gpu07", -9, -1)
    cluster.give_up(*peers)
    cluster.finish()


@story("network", {"cause": "link_down", **GPU07, "switch": None, "time": clock(-70)})
def cable_pulled(cluster):
    cluster.start("gpu07").until(-70)
    cluster.set_link("gpu07", False)
    cluster.until(-40)
    cluster["gpu07"].wait_for_alert("RdmaPortDown")
    peers_give_up(cluster)


@story("network", {"cause": "link_down", **GPU07})
def drop_that_only_a_counter_shows(cluster):
    cluster.start("gpu07").until(-20)
    cluster["gpu07"].port().add("counters/link_downed", 1)
    peers_give_up(cluster)


@story("network", {"cause": "link_errors", **GPU07})
def symbol_errors(cluster):
    cluster.start("gpu07").until(-90)
    cluster["gpu07"].port().add("counters/symbol_error", 4000)
    peers_give_up(cluster)


@story("no_fault_seen")
def stray_symbol_error(cluster):
    cluster.start("gpu07").until(-90)
    cluster["gpu07"].port().add("counters/symbol_error", 1)
    cluster.finish()


@story("network", {"cause": "link_errors", **CABLE})
def errors_that_only_the_switch_counts(cluster):
    cluster.start(fabric=True).until(-90)
    cluster.fabric.subnet.set_counters("leaf4", 8, PortRcvErrors=900)
    peers_give_up(cluster)


@story("network", {"cause": "link_degraded", **GPU07})
def link_loses_lanes(cluster):
    cluster.start("gpu07").until(-90)
    cluster["gpu07"].port().write("rate", "25 Gb/sec (1X EDR)")
    cluster.finish()


@story("network", {"cause": "link_down", **GPU07}, {"cause": "link_errors", "node": "gpu02"})
def two_faults_at_once(cluster):
    cluster.start("gpu02", "gpu07").until(-45)
    cluster["gpu02"].port().add("counters/symbol_error", 4000)
    outage(cluster, "gpu07", -30, -10)
    peers_give_up(cluster)


@story("network", {"cause": "link_down", **GPU07, "time": clock(-20)}, {"node": "gpu02", "time": clock(-16)})
def clocks_differ_by_seconds(cluster):
    """By their own clocks, gpu02 was the first."""
    cluster.start("gpu02", "gpu07")
    cluster["gpu07"].clock_error, cluster["gpu02"].clock_error = 7, -6
    for moment, node, up in (-20, "gpu07", False), (-16, "gpu02", False), (-12, "gpu07", True), (-8, "gpu02", True):
        cluster.until(moment)
        cluster.set_link(node, up)
    peers_give_up(cluster)


# Cards

@story("network", {"cause": "device_reset", "node": "gpu07", "device": CARD})
def card_is_reset(cluster):
    node = cluster.start("gpu07", cards=[CARD, "mlx5_5"])["gpu07"]
    cluster.until(-40)
    node.remove_card()
    cluster.until(-10)
    node.return_card()
    peers_give_up(cluster)


@story("network", {"cause": "device_reset", "node": "gpu07", "device": CARD})
def card_is_reset_between_two_scrapes(cluster):
    node = cluster.start("gpu07")["gpu07"]
    cluster.until(-20)
    node.remove_card()
    node.return_card()
    node.wait_for_alert("RdmaDeviceReset")
    peers_give_up(cluster)


@story("network", {"cause": "device_missing", "node": "gpu07", "device": CARD})
def card_falls_off_the_bus(cluster):
    cluster.start("gpu07", cards=[CARD, "mlx5_5"]).until(-25)
    cluster["gpu07"].remove_card()
    peers_give_up(cluster)


# Traffic

def storm(cluster, **ways):
    cluster.add_node("gpu07", kind=PausedNode)
    cluster.add_node(*JOB_NODES[:-1], kind=PausedNode)
    cluster.jump(-6 * MINUTE)
    for moment in -30, -15:
        cluster.until(moment)
        for node, way in ways.items():
            cluster[node].pause(way, 14)
    cluster.until(6 * MINUTE)


@story("network", {"cause": "pause_storm", **GPU07}, question=BY_NODES)
def pause_storm(cluster):
    storm(cluster, gpu01="rx", gpu07="tx")


@story("network", {"cause": "pause_storm", **GPU07}, question=BY_NODES)
def pause_storm_from_outside(cluster):
    storm(cluster, gpu07="rx")


def time_out(cluster, minutes):
    for minute in range(-minutes, 0):
        cluster.until(minute * MINUTE + 20)
        cluster["gpu07"].port().add("hw_counters/local_ack_timeout_err", 3000)
        cluster["gpu01"].port().add("hw_counters/local_ack_timeout_err", 20)
    cluster.finish()


@story("unknown", {"cause": "odd_one_out", **GPU07})
def odd_node(cluster):
    time_out(cluster.start("gpu07"), minutes=5)


@story("no_fault_seen")
def node_that_is_odd_for_a_minute(cluster):
    time_out(cluster.start("gpu07"), minutes=1)


# Not the network

@story("no_fault_seen")
def killed_job(cluster):
    peers_give_up(cluster.start(fabric=True))


@story("unknown", {"cause": "node_silent", "node": "gpu07"})
def node_crashes(cluster):
    crash(cluster.start("gpu07"), "gpu07", -40)
    peers_give_up(cluster)


@story("unknown", {"cause": "node_silent", "node": "gpu07"})
def node_crashes_and_its_switch_sees_it(cluster):
    """A switch counts errors while the light goes out."""
    crash(cluster.start("gpu07", fabric=True), "gpu07", -40)
    cluster.fabric.subnet.set_counters("leaf4", 8, SymbolErrorCounter=9000)
    cluster.until(-25)
    cluster.fabric.unlink("leaf4", 8)
    peers_give_up(cluster)


@story("unknown", {"cause": "node_silent", "node": "gpu07"})
def node_reboots(cluster):
    """Its daemon is back before its link is."""
    crash(cluster.start("gpu07"), "gpu07", -40)
    cluster.until(0)
    cluster.end_job()
    cluster.until(2 * MINUTE)
    cluster.add_node("gpu07")
    outage(cluster, "gpu07", 2 * MINUTE, 3 * MINUTE)
    cluster.until(6 * MINUTE)


@story("unknown", {"cause": "node_silent", "node": "gpu03"}, question=("--nodes", "gpu[01-03]", "--at", clock(0)))
def node_that_only_the_fabric_sees_crashes(cluster):
    cluster.start(fabric=True).until(-40)
    cluster.fabric.unlink(*switch_port("gpu03"))
    peers_give_up(cluster)


@story("network", {"cause": "link_down", **GPU07}, {"cause": "node_silent", "node": "gpu02"})
def daemon_is_away_and_later_a_link_drops(cluster):
    crash(cluster.start("gpu02", "gpu07"), "gpu02", -4 * MINUTE)
    cluster.until(-2 * MINUTE)
    cluster["gpu02"].answers = True
    outage(cluster, "gpu07", -30, -10)
    cluster.finish()


@story("unknown", question=("--nodes", "gpu[01-03]", "--at", clock(0)))
def node_without_data(cluster):
    cluster.start().finish()


@story("no_fault_seen", question=BY_NODES)
def scraping_began_late(cluster):
    cluster.start(at=-MINUTE).finish()


@story("unknown")
def management_network_fails(cluster):
    crash(cluster.start("gpu07"), "gpu01", -2 * MINUTE)
    cluster.finish()


@story("no_fault_seen")
def fault_outside_the_job(cluster):
    cluster.start(fabric=True).add_node("gpu08").run("4712")
    outage(cluster, "gpu08", -40, -10)
    cluster.finish()


@story("no_fault_seen")
def fault_on_a_card_that_the_job_did_not_use(cluster):
    cluster.start("gpu07", cards=[CARD, "mlx5_5"]).until(-30)
    cluster["gpu07"].set_link(False, "mlx5_5")
    cluster.finish()


@story("no_fault_seen")
def fault_after_the_end(cluster):
    cluster.start("gpu07").until(0)
    cluster.end_job()
    outage(cluster, "gpu07", 90, 120)
    cluster.until(6 * MINUTE)


@story("no_fault_seen")
def fault_before_the_start(cluster):
    outage(cluster.start("gpu07", job=None), "gpu07", -4 * MINUTE, -4 * MINUTE + 20)
    cluster.until(-90)
    for node in cluster.each_node():
        node.run(JOB)
    cluster.finish()


@story("no_fault_seen")
def outage_that_ends_just_before_the_start(cluster):
    outage(cluster.start("gpu07", job=None), "gpu07", -3 * MINUTE, -135)
    cluster.until(-90)
    for node in cluster.each_node():
        node.run(JOB)
    cluster.finish()


@story("network", {"cause": "link_down", **CABLE, "serial": SERIAL,
                   "message": f"gpu07 {CARD}/1 <-> leaf4/8 (serial {SERIAL}) was down for 8s from 02:12:51."})
def cable_is_pulled_for_its_repair_after_the_end(cluster):
    outage(cluster.start("gpu07", fabric="with serial"), "gpu07", -9, -1)
    cluster.until(0)
    cluster.end_job()
    outage(cluster, "gpu07", 90, 120)
    cluster.until(6 * MINUTE)


@story("unknown", question=(*BY_JOB, "--around", "20s"))
def node_that_was_not_scraped_since_the_end(cluster):
    """The window ends before its silence is long enough to be called a crash."""
    crash(cluster.start("gpu07"), "gpu07", -2)
    cluster.finish()


@story("network", {"cause": "link_down", **GPU07, "serial": "A-OLD"}, question=BY_NODES)
def cable_is_replaced_soon_after(cluster):
    """The data begins within the window. A module's series needs a real card, so it is made up."""
    def plug(serial):
        cluster["gpu07"].made_up = {("rdmawatch_module_info", labels_text(device=CARD, port="1", serial=serial)): 1}

    cluster.start("gpu07", at=-MINUTE)
    plug("A-OLD")
    outage(cluster, "gpu07", -30, -10)
    cluster.until(MINUTE)
    plug("B-NEW")
    cluster.until(6 * MINUTE)


# Switches

def cut_off_leaf4(cluster):
    cluster.until(-40)
    cluster["gpu07"].set_link(False)
    if cluster.fabric:
        cluster.fabric.unlink("leaf4")
        cluster.until(-10)
        cluster.fabric.wait_for_alert("RdmaFabricSwitchDown")
    peers_give_up(cluster)


def start_by_leaf(cluster, **options):
    cluster.start(others=["gpu01", "gpu02"], **options).add_node("gpu05", "gpu06", "gpu07").run(JOB)
    return cluster


@story("network", {"cause": "switch_down", "switch": "leaf4", "message": "leaf4 was down by 02:12:20."})
def dead_leaf(cluster):
    cut_off_leaf4(start_by_leaf(cluster, fabric=True))


@story("network", {"cause": "switch_down", "switch": None, "device": CARD, "nodes": ["gpu05", "gpu06", "gpu07"]})
def dead_leaf_without_a_fabric_daemon(cluster):
    cut_off_leaf4(start_by_leaf(cluster))


@story("network", {"cause": "link_down", "switch": "leaf4", "switch_port": "11", "far_switch": "spine1"})
def uplink_drops(cluster):
    cluster.start(fabric=True).until(-40)
    cluster.fabric.unlink("leaf4", UPLINKS["spine1"])
    cluster.until(-10)
    cluster.fabric.relink("leaf4", UPLINKS["spine1"])
    peers_give_up(cluster)


@story("no_fault_seen", {"kind": "possible", "switch": "core", "far_switch": "spine1"})
def fault_higher_up(cluster):
    cluster.start(fabric=True).until(-40)
    cluster.fabric.subnet.set_counters("spine1", 9, SymbolErrorCounter=9000)
    # This one leads only to another job's nodes.
    cluster.fabric.subnet.set_counters("leaf5", UPLINKS["spine2"], SymbolErrorCounter=9000)
    peers_give_up(cluster)


@story("network", {"cause": "link_down", **CABLE})
def dead_fabric_daemon(cluster):
    cluster.start("gpu07", fabric=True).until(-4 * MINUTE)
    cluster.fabric.answers = False
    cluster.until(-30)
    cluster["gpu07"].set_link(False)
    peers_give_up(cluster)


@story("unknown")
def dead_fabric_daemon_and_nothing_else(cluster):
    cluster.start(fabric=True).until(-4 * MINUTE)
    cluster.fabric.answers = False
    peers_give_up(cluster)


# Who is asked about

@story("network", {"cause": "link_down", **GPU07}, question=("--pod", "training/llama-0"))
def pod(cluster):
    cluster.start("gpu07", others=[], job="training/llama-0").add_node("gpu01").run("other/llama-0")
    outage(cluster, "gpu07", -30, -10)
    cluster.finish()


@story("network", {"cause": "link_down", **GPU07}, question=BY_NODES)
def metrics_of_version_0_1_0(cluster):
    for node in cluster.start("gpu07", job=None).each_node():
        node.only_metrics = set((tools.ROOT / "tests/released/metrics-0.1.0.txt").read_text().split())
    outage(cluster, "gpu07", -40, -10)
    peers_give_up(cluster)


@story("network", {"cause": "link_down", "node": ODD_NODES[0]}, question=("--job", ODD_JOB))
def hostile_names(cluster):
    """As patterns, they would match gpu1 and its job too."""
    cluster.start(ODD_NODES[0], others=ODD_NODES[1:], job=ODD_JOB).add_node("gpu1").run("47")
    cluster.until(-50)
    cluster.set_link("gpu1", False)
    outage(cluster, ODD_NODES[0], -30, -10)
    cluster.finish()


@story("no_fault_seen", question=(*BY_JOB, "--at", clock(0)))
def job_id_used_twice(cluster):
    """The first time on gpu08, whose link dropped."""
    cluster.start("gpu08", others=[], at=-55 * MINUTE)
    outage(cluster, "gpu08", -53 * MINUTE, -52 * MINUTE)
    cluster.end_job()
    cluster.until(-51 * MINUTE)
    cluster.start().finish()


# Probes and LLDP need real cards, so their series are made up, on top of real daemons' own.

PROBERS = {"gpu01": "leaf3", "gpu02": "leaf3", "gpu05": "leaf4", "gpu06": "leaf4", "gpu07": "leaf4", "gpu09": "leaf5"}


def lose_probes(cluster, is_lost):
    def add(node, name, value, **labels):
        cluster[node].made_up["rdmawatch_" + name, labels_text(device=CARD, port="1", **labels)] = value

    def address(node):
        return f"10.0.0.{int(node[3:])}"

    cluster.start(*PROBERS, link_layer="Ethernet")
    for node, leaf in PROBERS.items():
        add(node, "neighbor_info", 1, neighbor=leaf, neighbor_port=f"swp{switch_port(node).port}")
        add(node, "port_address_info", 1, address=address(node))
    for failing in False, True:
        for node in PROBERS:
            for peer in PROBERS.keys() - {node}:
                add(node, "probe_up", int(not (failing and is_lost(node, peer))), peer=address(peer))
        cluster.until(-40)
    cluster.finish()


@story("network", {"cause": "probes_fail_at_nic", **CABLE, "switch_port": "swp8"})
def probes_fail_at_a_nic(cluster):
    lose_probes(cluster, lambda *ends: "gpu07" in ends)


@story("network", {"cause": "probes_fail_at_leaf", "switch": "leaf4", "node": None})
def probes_fail_at_a_leaf(cluster):
    lose_probes(cluster, lambda *ends: "leaf4" in map(PROBERS.get, ends))


@story("network", {"cause": "probes_fail_above_leaves", "switch": None, "node": None})
def probes_fail_above_the_leaves(cluster):
    lose_probes(cluster, lambda node, peer: PROBERS[node] != PROBERS[peer])


@story("network", {"cause": "link_errors", **GPU07})
def ethernet_switch_counts_errors(cluster):
    cluster.start("gpu07", link_layer="Ethernet").until(-50)
    cluster["gpu07"].made_up["port:rdmawatch_switch_in_errors:rate5m", labels_text(device=CARD, port="1")] = 3
    cluster.finish()
