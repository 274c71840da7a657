"""Jobs and pods that a prolog announces in `sources.job_folder`, and where their names then show."""

import contextlib
import re
import time

import pytest

from lab.jobs import named, running, told, wait_for_running
from lab.prometheus import Prometheus
from lab.terminal import Terminal
from lab.verdicts import assert_alerts, diagnoses, prompt
from lab.wait import wait_until

ENDS = "workload_end_timestamp_seconds"


@pytest.fixture
def folder(host):
    return host.scratch()


@pytest.fixture
def announce(host, folder):
    def write(content, device="mlx5_0"):
        host.write(folder / "draft", content)
        (folder / "draft").rename(folder / device)

    return write


@pytest.fixture
def cards(tree):
    return tree.rails(2)


@pytest.fixture
def daemon(cards, serve, folder):
    return serve(prompt(sources={"job_folder": str(folder)}))


def test_files_are_read_as_people_save_them(daemon, announce):
    forms = ["{}\n{}\n", "{}\n{}", "{}\r\n{}\r\n", "{}\r{}\r", "\ufeff{}\r\n\ufeff{}\r\n", "\n  {} \n\n\t{}\t\n \n",
             "# by the prolog\n{}\n{}\n", "{0}\n{1}\n{0}\n"]
    for number, form in enumerate(forms):
        names = f"47{number}", f"ml/train-{number}"
        announce(form.format(*names))
        wait_for_running(daemon, *names)
    scrape = daemon.scrape()
    assert scrape.value("workload_info", device="mlx5_0", port=1, namespace="ml", pod="train-0") == 1
    assert scrape.value("workload_info", device="mlx5_0", port=1, hpc_job=470) == 1
    assert not named(scrape, device="mlx5_1")


def test_a_name_stays_text(daemon, announce):
    announce(b'a"b\\c\n\x1b[2J\xff\n')
    scrape = daemon.wait_until(lambda scrape: len(named(scrape)) == 2, "both names")
    assert 'a"b\\c' in named(scrape) and "\x1b" not in daemon.ask("events").text


def test_half_a_name_is_no_job(daemon, announce):
    announce("4711\n/\nml/\n")
    scrape = daemon.wait_until(lambda scrape: "4711" in named(scrape), "the job")
    assert named(scrape) == {"4711"}


@pytest.mark.parametrize("content, complaint", [
    ("4711\n".encode("utf-16"), "save it as UTF-8"), ("x" * 400 + "\n4711\n", "mlx5_0:1: a name may be at most")],
    ids=["UTF-16", "a long line"])
def test_a_file_that_cannot_be_read_is_named_and_ends_no_job(daemon, announce, content, complaint):
    announce("4711")
    wait_for_running(daemon, "4711")
    announce(content)
    daemon.wait_for_log(complaint)
    assert running(daemon.wait_for_polls("state", "mlx5_0")) == {"4711"}
    assert len(daemon.log_lines(complaint)) == 1


def test_the_number_of_series_is_bounded(daemon, announce):
    announce("\n".join(map(str, range(1000))))
    daemon.wait_for_log("more than 256 jobs")
    assert len(named(daemon.scrape())) == 256


def test_a_short_job_stays_to_be_scraped_and_gives_its_true_end(daemon, announce, folder):
    announce("4711")
    wait_for_running(daemon, "4711")
    assert not daemon.scrape().select(ENDS)
    before = time.time()
    (folder / "mlx5_0").unlink()
    wait_for_running(daemon)
    after = time.time()
    scrape = daemon.wait_for_polls("workloads", "mlx5_0")
    assert named(scrape) == {"4711"} and before - 1 <= scrape.value(ENDS, hpc_job=4711) <= after + 1

    announce("4711")
    wait_for_running(daemon, "4711")


def test_the_timeline_has_one_start_and_one_end_for_a_job_on_two_cards_and_keeps_them(daemon, announce):
    for device in "mlx5_0", "mlx5_1":
        announce("4711", device)
        daemon.wait_for_value("workload_info", 1, device=device)
    announce("")
    assert running(daemon.wait_for_polls("workloads", "mlx5_0")) == {"4711"}
    announce("", "mlx5_1")
    wait_for_running(daemon)
    daemon.stop()
    began, stopped = told(daemon.start())
    assert began == "job 4711 began to use RDMA, on mlx5_0/1" and stopped.startswith("job 4711 stopped using RDMA")
    assert began in daemon.ask("events", "mlx5_0/1").text


def test_top_diagnose_and_an_alert_name_the_job_of_that_port_alone(daemon, announce, cards):
    announce("4711")
    wait_for_running(daemon, "4711")
    with contextlib.closing(Terminal(*daemon.args, "--config", daemon.config_path)) as top:
        wait_until(lambda: re.search(r"mlx5_0/1 .*job 4711", top.frame()), "the job in top")
        assert top.frame().count("job 4711") == 1

    # A fault is often found only after the job has died of it.
    announce("")
    wait_for_running(daemon)
    assert [port["workloads"] for port in diagnoses(daemon).values()] == [["job 4711"], []]
    assert "Used by: job 4711" in daemon.ask("diagnose", "mlx5_0").text
    for card in cards:
        card.port().set_up(False)
    used, unused = assert_alerts(daemon, *[("RdmaPortDown", name, "critical") for name in ("mlx5_0", "mlx5_1")])
    assert (used["workloads"], unused["workloads"]) == (["job 4711"], [])
    assert "Used by job 4711." in used["message"] and "Used by" not in unused["message"]


def test_a_reload_turns_the_folder_on_and_off(cards, serve, announce, folder):
    announce("4711")
    daemon = serve()
    assert not named(daemon.wait_for_polls("state", "mlx5_0"))
    daemon.reload({"sources": {"job_folder": str(folder)}})
    wait_for_running(daemon, "4711")
    daemon.reload({})
    wait_for_running(daemon)


def test_fleet_incident_finds_a_pod_whichever_labels_its_target_has(host, daemon, announce):
    announce("ml/train-0")
    targets = {"plain": {}, "operator": {"namespace": "monitoring", "pod": "rdmawatch-x"},
               "chart": {"namespace": "monitoring"}}
    prometheus = Prometheus(host, config={"global": {"scrape_interval": "1s"}, "scrape_configs": [
        {"job_name": "rdmawatch", "static_configs": [
            {"targets": [f"127.0.0.1:{daemon.port}"], "labels": {"instance": "node7", "cluster": name, **labels}}
            for name, labels in targets.items()]}]})
    prometheus.wait_for(f"count(rdmawatch_workload_info) == {len(targets)}")
    for name in targets:
        host.cli("fleet", "incident", "--pod", "ml/train-0", "--label", f"cluster={name}",
                 "--prometheus", f"http://127.0.0.1:{prometheus.port}")
