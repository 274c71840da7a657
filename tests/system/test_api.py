"""The routes under /api/v1/, and the form of the JSON that they share with the commands."""

import contextlib
import csv
import datetime
import http.client
import io
import json

import pytest


@pytest.fixture
def daemon(sysfs, serve):
    sysfs.add_device("mlx5_0")
    sysfs.add_device("mlx5_1", ports=2)
    return serve()


def get(daemon, target, status=200):
    response = daemon.get("/api/v1/" + target)
    assert response.status == status, response.body
    return json.loads(response.body)


@pytest.mark.parametrize("query, ports", [
    ("", {("mlx5_0", 1), ("mlx5_1", 1), ("mlx5_1", 2)}), ("?port=mlx5_1", {("mlx5_1", 1), ("mlx5_1", 2)}),
    ("?port=mlx5_1/2", {("mlx5_1", 2)}), ("?port=*/2", {("mlx5_1", 2)})])
def test_port_narrows_status_and_counters(daemon, query, ports):
    devices = get(daemon, "status" + query)["devices"]
    assert {device["device"] for device in devices} == {name for name, _ in ports}
    assert {(device["device"], port["port"]) for device in devices for port in device["ports"]} == ports
    assert {(entry["device"], entry["port"]) for entry in get(daemon, "counters" + query)["counters"]} == ports


def test_a_port_that_is_not_there_is_not_found(daemon):
    for route in "status", "counters", "diagnose", "audit", "events", "history":
        for port in "nope", "mlx5_0/2":
            assert get(daemon, f"{route}?port={port}", 404) == {"error": f"no device or port matches {port}"}


def test_an_unknown_parameter_is_refused_with_the_known_ones(daemon):
    assert get(daemon, "history?counter=zzz", 400) == {
        "error": "unknown parameter 'counter'; this route takes port, since, until, step, counters"}
    assert get(daemon, "baselines?port=mlx5_0", 400)["error"].endswith("takes none")


def test_counters_are_split_at_commas(daemon):
    daemon.wait_for_polls("counters", "mlx5_0")
    series = get(daemon, "history?port=mlx5_0&counters=port_symbol_errors,port_link_downed")["series"]
    assert {one["counter"] for one in series} == {"port_symbol_errors", "port_link_downed"}
    asked = daemon.ask("history", "mlx5_0", "port_symbol_errors", "--counter", "port_link_downed", "--json").json()
    assert [one["counter"] for one in asked["series"]] == [one["counter"] for one in series]


def test_the_wrong_method_is_refused_in_json(daemon):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=30)) as connection:
        connection.request("POST", "/api/v1/check")
        response = connection.getresponse()
        assert (response.status, json.load(response)) == (405, {"error": "use GET"})


@pytest.mark.parametrize("command, key", [
    ("check", "alerts"), ("counters", "counters"), ("history", "series"), ("baseline diff", "growth")])
def test_a_priority_is_a_number_or_null(host, command, key):
    entries = host.cli(*command.split(), "--json", "--demo", check=False).json()[key]
    assert {type(entry["priority"]) for entry in entries} == {int, type(None)}
    assert {type(entry["netdev"]) for entry in entries} <= {str, type(None)}


def test_source_and_daemon_error_are_always_there(host, sysfs, daemon):
    for source, args in [("daemon", ["--socket", daemon.socket]), ("demo", ["--demo"]),
                         ("own_reading", ["--sysfs-root", sysfs.root])]:
        for command in ["check"], ["diagnose", "--window", "1s"], ["audit"]:
            report = host.cli(*command, "--json", *args, check=False).json()
            assert (report["source"], report["daemon_error"]) == (source, None), command


def test_history_has_the_same_times_and_names_in_json_and_csv(host, start_daemon):
    def time(text):
        return datetime.datetime.strptime(text, "%Y-%m-%dT%H:%M:%S%z")

    daemon = start_daemon(host, "--demo", config="\n")
    question = ["history", "mlx5_5/1", "pfc_pause_frames_received:3"]
    report = daemon.ask(*question, "--json").json()
    (series,) = report["series"]
    starts = [point["start"] for point in series["points"]]
    assert time(report["since"]) <= time(starts[0]) < time(starts[-1]) <= time(report["until"])
    assert abs(datetime.datetime.now(datetime.timezone.utc) - time(report["until"])).total_seconds() < 60
    rows = list(csv.DictReader(io.StringIO(daemon.ask(*question, "--csv").text)))
    assert [(row["start"], row["priority"], row["name"]) for row in rows[:len(starts)]] == [
        (start, "3", "") for start in starts]
    drawn = host.run(["env", "TZ=EST5", host.rdmawatch, *question, "--socket", daemon.socket]).text
    assert f"{time(starts[0]) - datetime.timedelta(hours=5):%H:%M:%S} EST (" in drawn and "priority=3" in drawn
