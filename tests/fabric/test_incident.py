"""`fleet incident` on what real daemons said in each story of lab/incident_stories.py."""

import contextlib
import functools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.archive import prometheus_with, victoria_metrics_with
from lab.host import Host
from lab.incident_stories import BY_JOB, ODD_NODES, STORIES
from lab.incidents import CARD, DAY, END, GIVEN_UP, JOB, JOB_NODES, MINUTE, Story, clock
from lab.prometheus import PROMETHEUS, Prometheus
from lab.victoria_metrics import VICTORIA_1_79

# Between them, these make every kind of query.
ON_EVERY_SERVER = ["clocks_differ_by_seconds", "dead_leaf", "uplink_drops", "node_crashes", "odd_node", "pod",
                   "hostile_names", "job_id_used_twice", "probes_fail_at_a_leaf", "fault_before_the_start"]


def play(name, script):
    with contextlib.closing(Story(name)) as cluster:
        script(cluster)
        return cluster.lines


def idle_just_now(cluster):
    now = int(time.time()) - END
    cluster.start(job=None, at=now - 2 * MINUTE).until(now - MINUTE)


class Archive:
    """A server with these stories. One that could not be played fails only its own tests."""

    def __init__(self, host, load, release, played):
        self._host, self._played = host, played
        lines = [line for story in played.values() if not story.exception() for line in story.result()]
        self.url = f"http://127.0.0.1:{load(host, lines, release)}"

    def run(self, name, *question, check=True):
        if name:
            self._played[name].result()
        return self._host.run(["env", "TZ=UTC", self._host.rdmawatch, "fleet", "incident", "--prometheus", self.url,
                               *(["--label", f"cluster={name}"] if name else []), *question], check=check)

    @functools.cache
    def report(self, name, *question):
        return self.run(name, *(question or STORIES[name].question), "--json").json()

    def text(self, name):
        return " ".join(self.run(name, *STORIES[name].question).text.split())

    def refusal(self, name, *question):
        result = self.run(name, *question, check=False)
        assert result.status != 0 and not result.stdout, result
        return " ".join(result.stderr.decode().split())

    def check(self, name):
        _, verdict, suspects, _ = STORIES[name]
        report = self.report(name)
        print(*(seen["message"] for seen in report["timeline"]), *report["not_seen"], sep="\n")
        assert report["verdict"] == verdict
        assert len(report["suspects"]) == len(suspects)
        assert [{key: found[key] for key in wanted} for found, wanted in zip(report["suspects"], suspects)] \
            == list(suspects)


@pytest.fixture(scope="module")
def played():
    scripts = {name: story.play for name, story in STORIES.items()} | {"idle": idle_just_now}
    # A story mostly waits for its daemons' next readings.
    with ThreadPoolExecutor(4) as pool:
        return {name: pool.submit(play, name, script) for name, script in scripts.items()}


@pytest.fixture(scope="module")
def archive(played):
    with contextlib.closing(Host()) as host:
        yield Archive(host, prometheus_with, PROMETHEUS, played)


@pytest.fixture(scope="module")
def victoria(played):
    with contextlib.closing(Host()) as host:
        yield Archive(host, victoria_metrics_with, VICTORIA_1_79, {name: played[name] for name in ON_EVERY_SERVER})


@pytest.mark.parametrize("name", STORIES)
def test_verdict_and_suspects(archive, name):
    archive.check(name)


@pytest.mark.parametrize("name", ON_EVERY_SERVER)
def test_verdict_and_suspects_from_victoria_metrics(victoria, name):
    victoria.check(name)


def test_the_answer_in_words(archive):
    assert archive.text("one_cable_of_64_nodes").startswith(
        "network: gpu07 mlx5_4/1 <-> leaf4/8 (serial MT2312FT01234) was down for 8s from 02:12:51. "
        "4 peers then gave up connections. 64 of 64 nodes have data. "
        "This cable also dropped twice in the week before. Next: ")


def test_a_job_gives_its_nodes_and_its_end(archive):
    for name in "killed_job", "node_crashes", "clocks_differ_by_seconds", "fault_outside_the_job":
        report = archive.report(name)
        assert (report["nodes"], report["at"], report["at_is_end"]) == (JOB_NODES, clock(0), True), name
        assert (report["since"], report["until"]) == (clock(-5 * MINUTE), clock(5 * MINUTE)), name
    assert archive.report("pod")["nodes"] == ["gpu07"]


def test_a_cause_comes_before_its_symptoms(archive):
    """The peers were scraped before the node whose counter tells why."""
    causes = [seen["cause"] for seen in archive.report("drop_that_only_a_counter_shows")["timeline"]]
    assert [cause for cause in causes if cause != "other"] == ["link_down"] + ["connections_given_up"] * 4


def test_a_killed_job_is_called_that(archive):
    assert "5 nodes gave up connections, as happens when a peer is killed." in archive.text("killed_job")
    assert archive.report("killed_job")["not_seen"] == []


@pytest.mark.parametrize("name, words", [
    ("dead_fabric_daemon", "Not seen: No fabric daemon watched"),
    ("dead_fabric_daemon_and_nothing_else", "Not seen: No fabric daemon watched"),
    ("ethernet_switch_counts_errors", "for 4 of 5 Ethernet ports"),
    ("cable_pulled", "Not seen: No fabric daemon watched"),
    ("pause_storm", "Not seen: Prometheus has no counters of the switch's side for 5 of 5 Ethernet ports"),
    ("management_network_fails", "Not seen: Most nodes stopped answering at once"),
    ("node_without_data", "2 of 3 nodes have data; there is none of gpu03."),
    ("scraping_began_late", "Not seen: There is no data of gpu01 before 02:12:03"),
    ("fault_after_the_end", "was down for 30s from 02:14:30, after the end."),
    ("fault_on_a_card_that_the_job_did_not_use", "mlx5_5/1 went down at 02:12:30; the job did not use it."),
    ("metrics_of_version_0_1_0", "was down for about 30s"),
    ("pause_storm_from_outside", "none of these nodes sent the pauses")])
def test_it_says_what_it_left_aside_or_could_not_see(archive, name, words):
    assert words in archive.text(name)


def test_names_are_text(archive):
    assert sorted(archive.report("hostile_names")["nodes"]) == sorted(ODD_NODES)
    assert "knows no job .*" in archive.refusal("hostile_names", "--job", ".*", "--at", clock(0))
    report = archive.report("hostile_names", "--nodes", "gpu.", "--at", clock(0))
    assert (report["verdict"], report["nodes_without_data"]) == ("unknown", ["gpu."])


def test_a_job_id_that_was_used_twice(archive):
    assert "ran more than once" in archive.refusal("job_id_used_twice", *BY_JOB)
    assert archive.report("job_id_used_twice")["nodes"] == JOB_NODES
    first = archive.report("job_id_used_twice", *BY_JOB, "--at", clock(-52 * MINUTE))
    assert (first["verdict"], first["nodes"]) == ("network", ["gpu08"])
    assert "did not use RDMA at" in archive.refusal("job_id_used_twice", *BY_JOB, "--at", clock(-DAY // 2))
    assert "several clusters" in archive.refusal(None, *BY_JOB, "--at", clock(0))


def test_an_unknown_job(archive):
    refusal = archive.refusal("idle", *BY_JOB)
    assert f"knows no job {JOB}" in refusal and "--nodes and --at" in refusal


@pytest.mark.parametrize("who", [BY_JOB, ("--nodes", "gpu07")])
def test_a_time_before_the_retention(archive, who):
    assert "before its retention" in archive.refusal("idle", *who, "--at", "60d")


def test_with_a_prometheus_that_scrapes(host):
    """Here the times are real, and the series of a daemon that is gone end in stale markers."""
    with contextlib.closing(Story("live")) as cluster:
        cluster.start("gpu01", "gpu02", "gpu07", others=[])
        server = Prometheus(host, config={"scrape_configs": [{
            "job_name": "rdmawatch", "scrape_interval": "1s", "static_configs": [
                {"targets": [f"127.0.0.1:{node.daemon.port}"], "labels": {"instance": name}}
                for name, node in cluster.nodes.items()]}]})

        def report():
            return host.cli("fleet", "incident", *BY_JOB, "--json", "--prometheus",
                            f"http://127.0.0.1:{server.port}").json()

        server.wait_for("count(count_over_time(rdmawatch_workload_info[1m]) > 1) == 3")
        running = report()
        assert (running["nodes"], running["at_is_end"]) == (["gpu01", "gpu02", "gpu07"], False)
        assert running["verdict"] != "network"

        cluster.set_link("gpu07", False)
        server.wait_for("rdmawatch_port_up == 0")
        cluster["gpu01"].port().add(GIVEN_UP, 16)
        cluster.end_job()
        server.wait_for("count(rdmawatch_workload_end_timestamp_seconds) == 3")
        server.wait_for("rdmawatch_transport_retries_exceeded_total > 0")
        cluster["gpu07"].daemon.stop()
        server.wait_for('absent(rdmawatch_port_up{instance="gpu07"})')
        ended = report()
    assert (ended["verdict"], ended["at_is_end"], ended["nodes_that_gave_up"]) == ("network", True, 1)
    assert [ended["suspects"][0][key] for key in ("cause", "node", "device")] == ["link_down", "gpu07", CARD]
