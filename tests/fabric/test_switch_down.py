"""A switch that dies or bounces is one fault, which names the switch and counts its hosts."""

import time

import pytest

from lab import topology
from lab.fabric import mentions
from lab.repairs import announce, check, timeline
from lab.topology import End
from lab.wait import wait_until

RULE = "RdmaFabricSwitchDown"
AT_ONCE = {"rules": {RULE: {"for": "0s", "clear_after": "0s"}}}
HOSTS = [f"gpu{number}" for number in range(1, 7)]


class Rails:
    """Two rails of six hosts under a daemon."""

    def __init__(self, simulate, serve_fabric, layout=None, config=AT_ONCE):
        self.layout = layout or topology.rails(len(HOSTS))
        self.manager = simulate(self.layout).start_manager()
        self.subnet = self.manager.subnet
        self.daemon = serve_fabric(self.subnet, config=config)

    def console(self, *commands):
        """All within one sweep of the daemon, and one of the manager."""
        with self.daemon.process.paused(), self.manager.reconfiguring(), self.manager.process.paused():
            self.subnet.console(*commands)

    def count_drops(self, ends, count):
        with self.daemon.process.paused():
            for node, port in ends:
                self.subnet.set_counters(node, port, LinkDownedCounter=count)

    def bounce(self, switch, count):
        """A switch that restarts has lost its own counts."""
        self.count_drops(self.layout[switch].peers.values(), count)

    def assert_alerts(self, *wanted):
        """Waits for just these, each a rule, a name and a severity, and sees that no other follows."""
        def firing():
            return sorted((alert["rule"], alert["device"], alert["severity"]) for alert in self.alerts())

        try:
            wait_until(lambda: firing() == sorted(wanted), "the alerts", timeout=10)
        except AssertionError:
            raise AssertionError(f"wanted {sorted(wanted)}, but got {self.alerts()}") from None
        self.daemon.wait_for_sweeps(5)
        assert firing() == sorted(wanted), self.alerts()
        return self.alerts()

    def alerts(self):
        return [alert for alert in check(self.daemon)["alerts"] if alert["severity"] != "info"]

    def ever_fired(self):
        return {line.split()[1] for line in timeline(self.daemon) if line.startswith("firing: ")}

    def excused(self, cause):
        return self.daemon.scrape().select("excused_until_timestamp_seconds", cause=cause)

    def excused_hosts(self):
        return sorted(excuse.labels["host"] for excuse in self.excused("switch") if "host" in excuse.labels)


@pytest.fixture
def rails(simulate, serve_fabric):
    return lambda *args, **options: Rails(simulate, serve_fabric, *args, **options)


def test_a_dead_leaf_is_one_page_from_its_death_over_a_restart_to_its_return(rails):
    fabric = rails()
    daemon = fabric.daemon
    fabric.console('Unlink "leaf1"')
    for restart in False, True:
        if restart:
            daemon.process.kill()
            daemon.start()
        (alert,) = fabric.assert_alerts((RULE, "leaf1", "critical"))
        assert alert["value"] == 6 and mentions(alert["message"], "leaf1", "6 hosts", "gpu1")
        excuses = fabric.excused("switch")
        assert fabric.excused_hosts() == HOSTS
        assert {int(excuse.labels["guid"], 16) for excuse in excuses} == {fabric.layout["leaf1"].guid}
        known = daemon.scrape().select("fabric_host_cable_info")
        assert {excuse.labels["cable"] for excuse in excuses if "host" in excuse.labels} == {
            cable.labels["cable"] for cable in known if cable.labels["far_end"].startswith("leaf1/")}
    later = time.time()
    wait_until(lambda: min(excuse.value for excuse in fabric.excused("switch")) > later + 1, "the excuses to move on")
    for name in "gpu2", "gpu2 mlx5_1", "leaf1", "leaf1/2":
        assert check(daemon, name)["status"] == "critical" and RULE in " ".join(timeline(daemon, name)), name
    assert check(daemon, "gpu2 mlx5_0")["status"] == "ok"

    fabric.bounce("leaf1", 3)
    fabric.console('ReLink "leaf1"')
    fabric.assert_alerts()
    assert fabric.ever_fired() <= {RULE, "RdmaFabricLinkInit"}


def test_a_dead_spine_that_cuts_off_no_host_is_one_ticket_until_it_is_accepted(rails):
    fabric = rails()
    fabric.console('Unlink "spine2"')
    (alert,) = fabric.assert_alerts((RULE, "spine2", "warning"))
    assert alert["value"] == 0 and fabric.excused_hosts() == [] and len(fabric.excused("switch")) == 2
    assert fabric.daemon.ask("ack", "spine2").text.count("gone; it was 40 Gb/s") == 2
    fabric.daemon.stop()
    fabric.daemon.start()
    fabric.assert_alerts()


def test_hosts_behind_other_switches_count_and_each_host_counts_once(rails):
    layout = topology.rails(len(HOSTS), spines=1)
    layout.add("leaf2", "switch", 12, ports=3)
    layout.connect(End("leaf2", 3), End("spine1", 3))
    for port, name in enumerate(["gpu1 mlx5_2", "gpu7 mlx5_2"], start=1):
        layout.add_host(f"more{port}", 60 + port, End("leaf2", port))
        layout[f"more{port}"].description = name
    fabric = rails(layout)
    fabric.console('Unlink "spine1"')
    (alert,) = fabric.assert_alerts((RULE, "spine1", "critical"))
    assert alert["value"] == 7 and "behind it: 2" in alert["message"] and len(fabric.excused_hosts()) == 8
    assert check(fabric.daemon, "gpu7")["status"] == "critical"


def test_a_dead_leaf_hides_no_bad_cable_elsewhere(rails):
    fabric = rails()
    fabric.subnet.set_counters("leaf0", 2, SymbolErrorCounter=5000)
    fabric.console('Unlink "leaf1"')
    fabric.assert_alerts((RULE, "leaf1", "critical"), ("RdmaSymbolErrors", "leaf0", "critical"))


def test_a_lost_cable_is_not_called_up_when_its_switch_dies_too(rails):
    fabric = rails(config={"rules": {**AT_ONCE["rules"], "RdmaFabricLinkLost": {"for": "0s", "clear_after": "1h"}}})
    fabric.console('Unlink "spine1"[2]')
    fabric.daemon.wait_for_alert("RdmaFabricLinkLost")
    fabric.console('Unlink "leaf1"')
    fabric.daemon.wait_for_alert(RULE)
    fabric.daemon.wait_for_sweeps()
    assert [alert["message"] for alert in fabric.alerts() if "It is up" in alert["message"]] == []


def test_a_leaf_that_bounces_again_and_again_blames_no_cable(rails):
    fabric = rails()
    for count in 1, 2, 3:
        fabric.bounce("leaf1", count)
        (alert,) = fabric.assert_alerts((RULE, "leaf1", "critical"))
        assert mentions(alert["message"], "6 hosts", "is back")
    assert "3 times" in alert["message"] and fabric.ever_fired() == {RULE}
    assert fabric.excused_hosts() == HOSTS

    last = max(excuse.value for excuse in fabric.excused("switch"))
    wait_until(lambda: time.time() > last, "the excuses to run out")
    fabric.daemon.wait_for_sweeps()
    fabric.count_drops([("gpu2-1", 1), ("leaf1", 2)], 7)
    fabric.assert_alerts((RULE, "leaf1", "critical"), ("RdmaPortFlapping", "leaf1", "critical"))


def test_a_spine_with_two_cables_that_bounces_is_no_page(rails):
    fabric = rails()
    fabric.bounce("spine1", 1)
    fabric.daemon.wait_until(lambda scrape: scrape.alerts(), "an alert")
    assert {alert["severity"] for alert in fabric.daemon.wait_for_sweeps().alerts()} == {"warning"}


@pytest.mark.parametrize("seen_away", [True, False], ids=["seen away", "between two sweeps"])
def test_a_rack_of_hosts_that_reboots_is_no_fault(rails, seen_away):
    fabric = rails()
    adapters = [f"{host}-1" for host in HOSTS]
    ports = [("leaf1", port) for port in range(1, len(HOSTS) + 1)]

    def set_traffic(packets):
        for adapter in adapters:
            fabric.subnet.set_counters(adapter, 1, "PortCountersExtended", PortXmitPkts=packets)

    set_traffic(10**6)
    fabric.daemon.wait_for_sweeps()
    if seen_away:
        fabric.console(*(f'Unlink "{adapter}"' for adapter in adapters))
        fabric.count_drops(ports, 1)
        fabric.daemon.wait_for_sweeps(5)
        set_traffic(0)
        fabric.console(*(f'ReLink "{adapter}"' for adapter in adapters))
        # The firmware brings a link up, and the driver, which loads much later, drops it once more.
        fabric.daemon.wait_for_sweeps(10)
        fabric.count_drops(ports, 2)
    else:
        with fabric.daemon.process.paused():
            set_traffic(0)
            for node, port in ports:
                fabric.subnet.set_counters(node, port, LinkDownedCounter=1)
    fabric.assert_alerts()
    assert RULE not in fabric.ever_fired() and fabric.excused("switch") == []


def test_maintenance_on_a_switch_covers_its_hosts_and_forgives_its_restart(rails):
    fabric = rails()
    announce(fabric.daemon, "leaf1", reason="firmware")
    cables = fabric.daemon.scrape().select("fabric_host_cable_info")
    assert {cable.labels["cable"] for cable in cables if cable.labels["far_end"].startswith("leaf1/")} == {
        cable.labels["cable"] for cable in cables} & {excuse.labels["cable"] for excuse in fabric.excused("work")}
    fabric.console('Unlink "leaf1"')
    fabric.assert_alerts()
    fabric.bounce("leaf1", 5)
    fabric.console('ReLink "leaf1"')
    fabric.daemon.wait_until(lambda scrape: len(scrape.select("fabric_node_info")) == 17, "the switch")
    fabric.daemon.ask("maintenance", "end", "leaf1")
    fabric.assert_alerts()
    assert fabric.ever_fired() == set()


def test_an_outage_before_the_maintenance_is_no_news_after_it(rails):
    fabric = rails()
    fabric.console('Unlink "leaf1"')
    fabric.assert_alerts((RULE, "leaf1", "critical"))
    fabric.console('ReLink "leaf1"')
    fabric.assert_alerts()
    announce(fabric.daemon, "leaf1")
    for order, nodes in ("Unlink", 10), ("ReLink", 17):
        fabric.console(f'{order} "leaf1"')
        fabric.daemon.wait_until(lambda scrape: len(scrape.select("fabric_node_info")) == nodes, f"{nodes} nodes")
    fabric.daemon.ask("maintenance", "end", "leaf1")
    fabric.assert_alerts()


def test_a_switch_that_is_still_gone_after_its_maintenance_pages(rails):
    fabric = rails()
    announce(fabric.daemon, "leaf1")
    fabric.console('Unlink "leaf1"')
    fabric.daemon.process.kill()
    fabric.daemon.start()
    fabric.assert_alerts()
    announce(fabric.daemon, "leaf1", duration="1s")
    fabric.assert_alerts((RULE, "leaf1", "critical"))
