"""`record`, then `serve --replay` without the hardware."""

import json
import shutil
import signal
import time

import pytest

from lab.spellings import PMA, numbered
from lab.wait import wait_until

ENDED = "the recording has ended"
OF_THE_RUN = ("rdmawatch_source_", "rdmawatch_baseline_timestamp", "rdmawatch_simulated", "rdmawatch_config_",
              "process_")


def readings(scrape):
    return [sample for sample in scrape.samples if not sample.name.startswith(OF_THE_RUN)]


@pytest.fixture
def recording(host):
    return host.scratch() / "node.recording"


@pytest.fixture
def record(host, sysfs, recording):
    config = host.scratch() / "config.yaml"
    host.write(config, json.dumps({"intervals": {"state": "100ms", "counters": "100ms"}}))
    return lambda *args: host.start(
        [host.rdmawatch, "record", recording, "--config", config, "--sysfs-root", sysfs.root, *args])


def test_a_replay_exports_what_the_hardware_did(host, sysfs, serve, start_daemon, record, recording):
    function = sysfs.add_function("bnxt_en")
    function.update({"current_link_width": 8, "numa_node": 1, "aer_dev_fatal": "TOTAL_ERR_FATAL 2",
                     "hwmon/hwmon0/temp1_input": 61500, "hwmon/hwmon0/temp1_crit": 105000})
    sysfs.add_netdev("eth0", function, dev_port=0, speed=400_000)
    sysfs.add_device("bnxt_re0", link_layer="Ethernet", function=function).update({
        "node_desc": b'quote" \xff\n', "hw_counters/Odd, name": 2**63 + 1, "ports/1/hw_counters/dup_req": 4})
    sysfs.add_device("mlx5_0", ports=2, counters=numbered(PMA)).port(2).write("counters/link_downed", "N/A (no PMA)")
    live = serve().wait_for_value("temperature_celsius", 61.5)
    assert record("--duration", "1s").wait() == 0
    shutil.rmtree(sysfs.root / "class")

    daemon = start_daemon(host, "--replay", recording)
    daemon.wait_for_log(ENDED)
    replayed = daemon.scrape()
    assert readings(replayed) == readings(live)
    assert (live.value("simulated"), replayed.value("simulated")) == (0, 1)


def test_a_replay_keeps_the_pace_and_then_holds_its_last_moment(host, sysfs, start_daemon, record, recording):
    port = sysfs.add_device("mlx5_0").port()
    started = time.monotonic()
    recorder = record("--duration", "3s")
    wait_until(lambda: port.add("counters/port_rcv_packets", 1) or recorder.poll() is not None, "the recording")
    assert recorder.poll() == 0 and time.monotonic() - started >= 3

    started = time.monotonic()
    daemon = start_daemon(host, "--replay", recording)
    values = []
    wait_until(lambda: values.append(daemon.scrape().value("port_receive_packets_total")) or daemon.log_lines(ENDED),
               "the replay to end")
    assert time.monotonic() - started > 2.5
    assert values == sorted(values) and len(set(values)) > 2

    last = daemon.scrape()
    assert values[-1] <= last.value("port_receive_packets_total") <= int(
        (port.path / "counters/port_rcv_packets").read_text())
    # Longer than it takes a live reading to go stale.
    time.sleep(3.5)
    assert readings(daemon.scrape()) == readings(last)


def test_an_interrupted_recording_can_be_played(host, sysfs, start_daemon, record, recording):
    sysfs.add_device("mlx5_0", counters={"port_rcv_packets": 987654})
    recorder = record("--duration", "1h")
    wait_until(lambda: recording.exists() and b"987654" in recording.read_bytes(), "the first readings")
    recorder.signal(signal.SIGINT)
    assert recorder.wait() == 0
    start_daemon(host, "--replay", recording).wait_for_value("port_receive_packets_total", 987654)


@pytest.mark.parametrize("content", [None, b"", b"\xff\x00 not a recording\n", b"{}\n", b"[" * 100_000],
                         ids=["missing", "empty", "binary", "other JSON", "deep JSON"])
def test_what_is_no_recording_is_refused_by_name(host, recording, content):
    if content is not None:
        recording.write_bytes(content)
    result = host.cli("serve", "--replay", recording, "--listen", "127.0.0.1:0", check=False)
    assert result.status in (1, 2) and recording.name.encode() in result.stderr
