"""`fleet cables`, on a week in a real Prometheus. The series are those of real daemons; their past is made up."""

import contextlib
import csv
import functools
import io
import re
import time

import pytest

from lab.remote_write import Receiver, encode
from lab.recorded_cluster import RecordedCluster
from lab.host import Host
from lab.prometheus import PROMETHEUS
from lab.victoria_metrics import VICTORIA_1_79

DAY, STEP = 86400, 240
# In days, from the oldest sample to the newest.
AGES = [second / DAY for second in range(7 * DAY + 2 * STEP, -1, -STEP)]
# 0.1.0 has all of these.
ASKED = re.compile("rdmawatch_(devices|(build|device|fabric_node|fabric_link)_info|fabric_up|(fabric_)?port_"
                   "(up|rate_bytes_per_second|(link_downed|symbol_errors|receive_errors)_total))")
FORMULA = '=HYPERLINK("x";"a,b")'


def steps(*values_from):
    """A counter: its first value, and then each age in days with the value from then on."""
    first, *rest = values_from
    return lambda age: next((value for since, value in reversed(rest) if age <= since), first)


class Week:
    """Six nodes with two cables each, and two fabric daemons. Every series keeps its value unless told."""

    def __init__(self):
        with RecordedCluster(None) as cluster:
            cluster.build(6, fabric_daemons=2)
            self._layout = cluster.layout
            self.series = {labels: self.level(value) for labels, value in cluster.scrape().items()
                           if ASKED.fullmatch(dict(labels)["__name__"])}
            self._target = {"cluster": cluster.label}

    @staticmethod
    @functools.cache
    def level(value):
        return steps(value)

    def select(self, metric, **wanted):
        found = [labels for labels in self.series
                 if wanted.items() <= dict(labels).items() and re.fullmatch("rdmawatch_" + metric, labels[0][1])]
        assert found, (metric, wanted)
        return found

    def node(self, number, rail):
        return {"instance": f"gpu-n{number}:19879", "device": f"mlx5_{rail}", "port": "1"}

    def end(self, name, port):
        return {"guid": f"{self._layout[name].guid:#018x}", "port": str(port)}

    def set(self, metric, past, **labels):
        self.series.update(dict.fromkeys(self.select(metric, **labels), past))

    def add(self, metric, past, **labels):
        self.series[tuple(sorted({"__name__": "rdmawatch_" + metric, **labels, **self._target}.items()))] = past

    def vanish(self, age, metric, **labels):
        for found in self.select(metric, **labels):
            self.series[found] = lambda now, past=self.series[found]: past(now) if now > age else None

    def write(self, server, end, cluster, keep=lambda labels: True):
        @functools.cache
        def samples(past):
            points = [(end - age * DAY, past(age)) for age in AGES]
            return encode(point for point, before in zip(points, [(0, None), *points])
                          if (point[1], before[1]) != (None, None))

        series = [(dict(labels) | {"cluster": cluster}, samples(past)) for labels, past in self.series.items()
                  if keep(dict(labels))]
        for first in range(0, len(series), 100):
            server.write(series[first:first + 100])


@pytest.fixture(scope="module")
def week():
    week, admin = Week(), {"instance": "gpu-admin0:19880", "job": "rdmawatch-fabric"}
    # n0: errors each way, which the node and both fabric daemons count. Then the cable is replaced.
    week.set("port_symbol_errors_total", steps(7, (2.5, 30_007)), **week.node(0, 0))
    week.set("fabric_port_symbol_errors_total", steps(7, (2.5, 30_007)), **week.end("n0r0", 1))
    week.set("fabric_port_symbol_errors_total", steps(0, (2.5, 300)), **week.end("leaf0", 1))
    week.set("fabric_port_receive_errors_total", steps(0, (2.5, 12)), **week.end("leaf0", 1))
    week.add("fabric_cable_info", steps(1, (2, None)), **week.end("leaf0", 1), **admin, serial="MT2201FT00007")
    week.add("fabric_cable_info", steps(None, (2, 1)), **week.end("leaf0", 1), **admin, serial="MT2312FT01234")
    # n1: drops on three days.
    drops = steps(0, (5.5, 1), (3.5, 3), (0.5, 4))
    week.set("port_link_downed_total", drops, **week.node(1, 0))
    for end in ("n1r0", 1), ("leaf0", 2):
        week.set("fabric_port_link_downed_total", drops, **week.end(*end))
    week.add("module_info", steps(1), **week.node(1, 0), serial="MT2312FT04410")
    # n2: reboots, which its switch counts, and which its own counter starts anew from.
    week.set("fabric_port_link_downed_total", steps(0, (4.5, 1), (1.5, 2)), **week.end("leaf0", 3))
    week.set("port_link_downed_total", steps(3, (4.5, 1)), **week.node(2, 0))
    # n3: old errors, and one drop that a reboot wiped out within hours.
    week.set("port_symbol_errors_total", steps(9000), **week.node(3, 0))
    week.set("port_link_downed_total", steps(0, (3.6, 1), (3.5, 0)), **week.node(3, 1))
    week.add("alert", steps(None, (3.6, 1), (3.55, None)), **week.node(3, 1), rule="RdmaLinkDowned", severity="warning")
    week.add("module_info", steps(1), **week.node(3, 1), serial=FORMULA)
    # n2's other cable drops with its switch, and n1 has one drop more, during announced work.
    week.set("port_link_downed_total", steps(0, (2.2, 1)), **week.node(2, 1))
    week.add("alert", steps(None, (2.2, 1), (2.19, None)), **week.node(2, 1), rule="RdmaPortDown", severity="critical")
    week.set("port_link_downed_total", lambda age: drops(age) + (age <= 0.2), **week.node(1, 0))
    for adapter, cause, age in ("n2r1", "switch", 2.2), ("n1r0", "work", 0.2):
        week.add("excused_until_timestamp_seconds", steps(None, (age, time.time() + DAY), (age - 0.01, None)), **admin,
                 cable=week.end(adapter, 1)["guid"] + "/1", cause=cause)
    # An uplink has errors, and then dies.
    week.set("fabric_port_symbol_errors_total", steps(0, (5.5, 40)), **week.end("spine", 2))
    for end in ("spine", 2), ("leaf1", 7):
        week.vanish(4.5, "fabric_.*", **week.end(*end))
    return week


@pytest.fixture(scope="module", params=[PROMETHEUS, VICTORIA_1_79], ids=lambda release: release.split("/")[0])
def release(request):
    """tests/release/ has others."""
    return request.param


@pytest.fixture(scope="module")
def cables(week, release):
    """Runs the command on one of several views of that week."""
    with contextlib.closing(Host()) as host:
        server, end = Receiver(host, release=release), int(time.time()) - 60
        week.write(server, end, "whole")
        week.write(server, end, "nodes", lambda labels: "admin" not in labels["instance"])

        def run(*args, view="whole", **options):
            return host.cli("fleet", "cables", *args, "--prometheus", server.url, "--label", f"cluster={view}",
                            **options)

        run.server = server
        yield run


def by_name(report):
    return {cable["a"]["name"]: cable for cable in report["cables"]}


@pytest.fixture(scope="module")
def ranked(cables):
    print(cables().text, cables("--csv").text)
    return by_name(cables("--json").json())


def test_each_cable_with_trouble_is_listed_once_with_both_ends_and_no_other(ranked):
    """Not the cable of the host that rebooted, nor the one whose errors are older."""
    assert [(name, cable["b"]["name"]) for name, cable in ranked.items()] == [
        ("gpu-n1 mlx5_0/1", "leaf0/2"), ("gpu-n0 mlx5_0/1", "leaf0/1"), ("leaf1/7", "spine/2"),
        ("gpu-n3 mlx5_1/1", "leaf1/4")]


def test_errors_stand_at_the_end_that_received_them_however_many_daemons_saw_them(week, ranked):
    cable = ranked["gpu-n0 mlx5_0/1"]
    assert [(cable[end]["bit_errors"], cable[end]["damaged_packets"]) for end in "ab"] == [
        (pytest.approx(30_000, rel=0.01), 0), (pytest.approx(300, rel=0.01), 12)]
    for end, errors, rate in [("a", 30_000, week.select("port_rate.*", **week.node(0, 0))),
                              ("b", 300, week.select("fabric_port_rate.*", **week.end("leaf0", 1)))]:
        bits = 8 * week.series[rate[0]](0) * 7 * DAY
        assert cable[end]["error_ratio"] == pytest.approx(errors / bits, rel=0.02, abs=0)
    assert (cable["serial"], cable["down"], cable["repeat_offender"]) == ("MT2312FT01234", False, False)


def test_drops_on_several_days_make_a_repeat_offender(ranked):
    cable = ranked["gpu-n1 mlx5_0/1"]
    assert (cable["drops"], cable["bad_days"], cable["repeat_offender"]) == (4, 3, True)


def test_a_cable_that_was_replaced_is_marked(cables, ranked):
    assert [cable["earlier_serial"] for cable in ranked.values()] == [None, "MT2201FT00007", None, None]
    assert "MT2312FT01234 replaced" in " ".join(cables().text.split())


def test_a_cable_that_died_stays_on_the_list(ranked):
    cable = ranked["leaf1/7"]
    assert (cable["down"], cable["a"]["bit_errors"], cable["b"]["bit_errors"]) == (True, 0, 40)


def test_without_a_fabric_daemon_the_far_end_is_unknown_and_not_clean(cables):
    cable = by_name(cables("--json", view="nodes").json())["gpu-n0 mlx5_0/1"]
    assert cable["a"]["error_ratio"] > 0 and set(cable["b"].values()) == {None}


def test_the_period_and_the_length_can_be_chosen(cables):
    assert [*by_name(cables("--json", "--since", "3d", "--until", "2d").json())] == ["gpu-n0 mlx5_0/1"]
    report = cables("--json", "--worst", "1").json()
    assert (len(report["cables"]), report["cables_with_trouble"]) == (1, 4)
    assert cables("--since", "1h").text.startswith("No cable had errors, drops or alerts from ")
    assert cables("--json").json()["not_seen"] == []
    (remark,) = cables("--json", "--since", "30d").json()["not_seen"]
    assert remark.startswith("Prometheus has no data before about ")


def test_the_work_list_keeps_a_formula_as_text(cables, ranked):
    rows = [*csv.DictReader(io.StringIO(cables("--csv").text))]
    assert [row["end_a"] for row in rows] == [*ranked]
    assert (rows[3]["serial"], rows[0]["drops"], rows[2]["down"]) == ("'" + FORMULA, "4", "yes")


def test_a_fleet_too_large_to_read_whole_gives_the_same_list(cables, ranked):
    """The drop that a reboot wiped out between two looks is found by its alert."""
    idle = {"__name__": "rdmawatch_port_up", "cluster": "whole", "device": "mlx5_0", "port": "1"}
    cables.server.write((idle | {"instance": f"idle{number}"}, encode([(time.time() - 60, 1)]))
                        for number in range(2000))
    assert [(name, cable["drops"]) for name, cable in by_name(cables("--json").json()).items()] == [
        (name, cable["drops"]) for name, cable in ranked.items()]


def test_a_prometheus_of_a_few_minutes_knows_a_dead_cable(host):
    with RecordedCluster(Receiver(host)) as cluster:
        cluster.build(1, fabric_daemons=1)
        cluster.record(*range(180, 60, -15))
        cluster.set_links(0, cluster.nodes, up=False)
        cluster.nodes[0].daemon.wait_for_value("port_link_downed_total", 1, device="mlx5_0")
        cluster.nodes[0].daemon.wait_for_value("port_up", 0, device="mlx5_0")
        cluster.fabrics[0].wait_until(lambda scrape: not scrape.select("fabric_link_info", name="gpu-n0 mlx5_0"),
                                      "the link to go")
        cluster.record(*range(60, -1, -15))
        (cable,) = cluster.fleet("cables", "--json").json()["cables"]
        assert (cable["b"]["name"], cable["drops"], cable["down"]) == ("leaf0/1", 1, True)
        assert cable["a"]["error_ratio"] == 0
