"""Nothing fails silently: idle settings, a lost store or socket, a stalled log, output that is not written."""

import contextlib
import fcntl
import os
import re
import signal
import socket
import sqlite3
import subprocess

import pytest

from lab.exposition import Exposition
from lab.wait import wait_until


def worries(daemon):
    return [event["message"] for event in daemon.ask("events", "--json").json()["events"] if event["worrying"]]


def wait_for_worry(daemon, words):
    return wait_until(lambda: [worry for worry in worries(daemon) if words in worry], f"an event with {words!r}")


@pytest.fixture
def port(sysfs):
    return sysfs.add_device("mlx5_0").port()


def test_a_share_without_its_per_cent_sign_fires_and_everyone_says_so(host, port, serve):
    daemon = serve({"rules": {"RdmaPfcStorm": {"critical": 90}}})
    (warning,) = wait_for_worry(daemon, "90 is read as 90%")
    assert daemon.log_lines(warning)
    checked = host.cli("config", "check", daemon.config_path, "--json").json()
    assert (checked["valid"], checked["warnings"]) == (True, [warning])
    storm = host.cli("check", "--demo", "pfc-storm", "--config", daemon.config_path, check=False)
    assert storm.status == 2 and warning in storm.stderr.decode() and len(storm.text.splitlines()) == 1


def test_selectors_in_nccls_spelling_work_and_one_that_matches_nothing_is_reported(host, sysfs, serve):
    for index in range(3):
        sysfs.add_device(f"mlx5_{index}", ports=2)
    daemon = serve({"devices": {"exclude": "mlx5_0,mlx5_1:2,mlx5_9"}})
    assert {(sample.labels["device"], sample.labels["port"]) for sample in daemon.scrape().select("port_up")} == {
        ("mlx5_1", "1"), ("mlx5_2", "1"), ("mlx5_2", "2")}
    (warning,) = wait_for_worry(daemon, "matches no")
    assert warning == "devices.exclude: 'mlx5_9' matches no device or port of this node"
    assert warning in host.cli("status", "--sysfs-root", sysfs.root, "--config", daemon.config_path).stderr.decode()
    assert b"mlx5_7" in daemon.ask("ack", "mlx5_1,mlx5_7", check=False).stderr
    assert daemon.ask("ack", "mlx5_1:1,mlx5_2:2", "--json").json()["accepted"] == ["mlx5_1/1", "mlx5_2/2"]


@pytest.mark.parametrize("text", ["", "tls_server_config:\nbasic_auth_users:\n"])
def test_a_web_config_that_protects_nothing_is_reported(host, sysfs, start_daemon, text):
    file = host.scratch() / "web.yml"
    file.write_text(text)
    wait_for_worry(start_daemon(host, "--sysfs-root", sysfs.root, "--web.config.file", file), "anyone can read")


def test_a_failed_reload_shows_in_a_metric_and_in_the_timeline(port, serve):
    daemon = serve()
    taken = daemon.wait_for_value("config_last_reload_successful", 1).value(
        "config_last_reload_success_timestamp_seconds")
    daemon.reload("boot_grace: soon")
    assert daemon.wait_for_value("config_last_reload_successful", 0).value(
        "config_last_reload_success_timestamp_seconds") == taken
    wait_for_worry(daemon, "reload failed")
    daemon.reload({})
    assert daemon.wait_for_value("config_last_reload_successful", 1).value(
        "config_last_reload_success_timestamp_seconds") > taken


def test_a_store_that_is_deleted_under_the_daemon_is_reported(port, serve):
    daemon = serve()
    daemon.ask("baseline", "save", "golden", "--use")
    (daemon.state_dir / "rdmawatch.db").unlink()
    wait_for_worry(daemon, "was deleted")
    daemon.stop()
    assert daemon.start().scrape().label_values("baseline_timestamp_seconds", "baseline") == {"golden"}


def test_a_store_that_is_deleted_just_before_a_stop_is_reported(port, serve):
    daemon = serve({"intervals": {"counters": "1h"}})
    (daemon.state_dir / "rdmawatch.db").unlink()
    daemon.stop()
    wait_for_worry(daemon.start(), "was deleted")


def test_a_last_write_that_fails_is_logged(host, sysfs, port, start_daemon):
    daemon = start_daemon(host, "--sysfs-root", sysfs.root, state_dir="/dev/null/state")
    daemon.stop()
    assert daemon.log_lines("rows of history are lost")


def test_config_check_says_when_the_name_map_is_refused(host):
    folder = host.scratch()
    (folder / "map").write_text("leaf1 0x200001\n")
    (folder / "config").write_text(f"fabric: {{node_name_map: {folder / 'map'}}}")
    assert "'leaf1' is no GUID" in host.cli("config", "check", folder / "config", "--json").json()["warnings"][0]


def test_a_store_that_was_locked_at_the_start_is_taken_up_when_it_is_free(port, serve):
    daemon = serve({"rules": {"RdmaStoreFailing": {"clear_after": "0s"}}})
    daemon.ask("baseline", "save", "golden", "--use")
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.state_dir / "rdmawatch.db")) as database:
        database.execute("BEGIN EXCLUSIVE")
        daemon.start().wait_until(lambda s: s.alerts("RdmaStoreFailing"), "the store's alert")
    scrape = daemon.wait_until(lambda s: not s.alerts(), "the store to work")
    assert scrape.label_values("baseline_timestamp_seconds", "baseline") == {"golden"}


def test_a_deleted_socket_is_made_again(port, serve):
    daemon = serve()
    for count in (1, 2):
        daemon.socket.unlink()
        wait_until(lambda: len(daemon.log_lines("made again")) == count, "a new socket")
        assert len(wait_for_worry(daemon, "made again")) == count


def test_a_socket_that_another_daemon_has_taken_is_left_to_it_across_its_restart(port, serve):
    daemon = serve()
    with socket.socket(socket.AF_UNIX) as other:
        with daemon.process.paused():
            daemon.socket.unlink()
            other.bind(str(daemon.socket))
            other.listen()
        daemon.wait_for_log("commands cannot reach this daemon any more")
    daemon.socket.unlink()
    daemon.wait_for_polls("state", "mlx5_0", count=25)
    assert not daemon.socket.exists()


def test_a_stalled_log_reader_costs_counted_lines_and_neither_a_scrape_nor_the_shutdown(host, sysfs, port):
    folder = host.scratch()
    # Each reload repeats these warnings, which soon outgrow what the daemon holds for a reader.
    (folder / "config").write_text("overrides: [" + "{match: mlx5_0}, " * 50 + "]")
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    process = subprocess.Popen(
        [host.rdmawatch, "serve", "--listen", "127.0.0.1:0", "--sysfs-root", sysfs.root, "--config", folder / "config",
         "--state-dir", folder, "--socket", folder / "socket"], stderr=writer)
    os.close(writer)
    with open(reader, "rb") as log, contextlib.ExitStack() as stack:
        stack.callback(process.kill)
        http_port = int(re.search(rb"127\.0\.0\.1:(\d+)", log.readline())[1])

        def stall(more_than):
            def dropped():
                process.send_signal(signal.SIGHUP)
                count = Exposition(host.get(http_port, "/metrics").body).value("log_lines_dropped_total")
                return count > more_than and count

            return wait_until(dropped, "log lines to be dropped", timeout=120, pause=0)

        dropped = stall(0)
        told = next(int(found[1]) for line in log if (found := re.search(rb"(\d+) log lines were dropped", line)))
        assert told >= dropped
        stall(told)
        process.terminate()
        assert process.wait(30) == 0


@pytest.mark.parametrize("scenario", ["healthy", "bad-cable", "port-down"])
@pytest.mark.parametrize("options", [[], ["--json"], ["--caller", "slurm"]])
def test_check_exits_3_when_it_cannot_write(host, scenario, options):
    reader, closed_pipe = os.pipe()
    os.close(reader)
    with open("/dev/full", "wb") as full, open(closed_pipe, "wb") as pipe:
        for output in (full, pipe):
            done = subprocess.run([host.rdmawatch, "check", "--demo", scenario, *options], stdout=output,
                                  stderr=subprocess.PIPE)
            assert done.returncode == 3 and b"cannot write the output" in done.stderr
