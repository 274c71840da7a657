"""Memory stays bounded, however much is asked for or fed in."""

import contextlib
import json
import socket
import sqlite3
import subprocess

import pytest

from lab import usage

ROWS, EVENTS = 34 * 288, 19_000
HISTORY, TIMELINE = "/api/v1/history?since=35d", "/api/v1/events?limit=20000"


@pytest.fixture
def veteran(sysfs, serve):
    """A daemon with a month of history for three ports, and a full timeline."""
    ports = [sysfs.add_device(f"mlx5_{index}").port() for index in range(3)]
    daemon = serve()
    daemon.wait_for_polls("counters", "mlx5_2")
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.state_dir / "rdmawatch.db")) as store, store:
        rows = store.execute("SELECT unit, min(start), packed FROM history GROUP BY unit").fetchall()
        assert len(rows) == len(ports)
        store.executemany("INSERT INTO history VALUES(?, ?, 0, ?)", (
            (unit, start - 300_000 * age, packed) for age in range(ROWS, 0, -1) for unit, start, packed in rows))
        store.executemany("INSERT INTO events VALUES(?, 'link', '', NULL, '', ?, 0)",
                          ((rows[0][1], f"{number} {'long ' * 60}") for number in range(EVENTS)))
    return daemon.start()


@pytest.mark.parametrize("path", [HISTORY, TIMELINE])
def test_a_crowd_that_asks_for_everything_and_does_not_read(veteran, path):
    before = usage.peak_mb(veteran.process.pid)
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(socket.create_connection(("127.0.0.1", veteran.port), 60)) for _ in range(12)]
        for client in clients:
            client.sendall(f"GET {path} HTTP/1.1\r\nHost: a\r\n\r\n".encode())
        assert {client.recv(12, socket.MSG_WAITALL) for client in clients} == {b"HTTP/1.1 200"}
        assert veteran.get(path).status == 200
        assert usage.peak_mb(veteran.process.pid) - before < 8


def test_a_long_answer_is_whole_over_http_and_at_the_shell(veteran):
    for answer in json.loads(veteran.get(HISTORY).body), veteran.ask("history", "--since", "35d", "--step", "5m",
                                                                     "--json").json():
        assert len(answer["series"]) == 6 and all(len(series["points"]) > ROWS for series in answer["series"])
    events = json.loads(veteran.get(TIMELINE + "&kind=link").body)["events"]
    assert [int(event["message"].split()[0]) for event in events] == list(range(EVENTS))


@pytest.mark.parametrize("line, cause", [("[" * 16_000_000, "deeper"), ("[" + "{}," * 5_000_000 + "0]", "more values")],
                         ids=["deep", "wide"])
def test_a_recording_of_brackets_is_refused_before_it_is_parsed(host, sysfs, line, cause):
    file = host.scratch() / "recording"
    host.cli("record", file, "--sysfs-root", sysfs.root, "--duration", "10ms")
    file.write_text(file.read_text().splitlines()[0] + "\n" + line + "\n")
    done = subprocess.run(["prlimit", "--data=100000000", host.rdmawatch, "serve", "--listen", "127.0.0.1:0",
                           "--socket", file.with_name("socket"), "--replay", file], capture_output=True, timeout=60)
    assert done.returncode == 1 and cause in done.stderr.decode()
