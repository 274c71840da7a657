"""Named baselines, `events` and `history`."""

import contextlib
import csv
import http.client
import io
import json

import pytest

from lab.wait import wait_until


@pytest.fixture
def port(sysfs):
    sysfs.add_device("mlx5_1")
    return sysfs.add_device("mlx5_0", counters={"symbol_error": 100}).port()


@pytest.fixture
def daemon(port, serve):
    return serve({"rules": {"RdmaPortDown": {"for": "0s", "clear_after": "0s"}}})


@pytest.fixture
def symbol_errors(port, daemon):
    """Sets the counter, and returns its growth since the active baseline."""
    def write(value):
        port.write("counters/symbol_error", value)
        scrape = daemon.wait_for_value("port_symbol_errors_total", value, device="mlx5_0")
        return scrape.value("baseline_delta", device="mlx5_0", counter="port_symbol_errors")

    return write


def baselines(daemon):
    return {row["name"]: row["active"] for row in daemon.ask("baseline", "list", "--json").json()["baselines"]}


def growth(daemon, *names):
    rows = daemon.ask("baseline", "diff", *names, "--json").json()["growth"]
    return {(row["device"], row["counter"]): row["growth"] for row in rows}


def refused(daemon, *args):
    result = daemon.ask(*args, check=False)
    assert result.status in (1, 2), result
    return result.stderr.decode()


def test_save_use_and_delete(daemon, symbol_errors):
    assert baselines(daemon) == {"initial": True}
    symbol_errors(107)
    daemon.ask("baseline", "save", "recabled")
    assert baselines(daemon) == {"initial": True, "recabled": False}
    assert symbol_errors(110) == 10

    daemon.ask("baseline", "use", "recabled")
    assert symbol_errors(110) == 3
    daemon.stop()
    assert baselines(daemon.start()) == {"initial": False, "recabled": True}
    assert daemon.scrape().label_values("baseline_timestamp_seconds", "baseline") == {"recabled"}
    assert symbol_errors(111) == 4

    assert "recabled" in refused(daemon, "baseline", "delete", "recabled")
    daemon.ask("baseline", "use", "initial")
    daemon.ask("baseline", "delete", "recabled")
    assert baselines(daemon) == {"initial": True}
    assert symbol_errors(111) == 11


def test_a_name_is_overwritten_only_with_replace(daemon, symbol_errors):
    symbol_errors(101)
    daemon.ask("baseline", "save", "good", "--use")
    assert symbol_errors(105) == 4
    assert "good" in refused(daemon, "baseline", "save", "good")
    assert symbol_errors(105) == 4
    daemon.ask("baseline", "save", "good", "--replace")
    assert symbol_errors(106) == 1


@pytest.mark.parametrize("command", ["use", "delete", "diff"])
def test_an_unknown_baseline_is_refused_by_name(daemon, command):
    assert "nowhere" in refused(daemon, "baseline", command, "nowhere")


def test_diff_shows_growth_across_a_reset(daemon, symbol_errors):
    assert growth(daemon) == {}
    symbol_errors(107)
    daemon.ask("baseline", "save", "later")
    symbol_errors(0)
    symbol_errors(4)
    for names, expected in [([], 11), (["later"], 4), (["initial", "later"], 7)]:
        assert growth(daemon, *names) == {("mlx5_0", "port_symbol_errors"): expected}


def test_diff_shows_what_changed(sysfs, port, daemon):
    port.update({"rate": "50 Gb/sec (2X EDR)", "lid": "0x4d", "sm_lid": "0x58"})
    sysfs.device("mlx5_0").write("fw_ver", "28.42.2000")
    daemon.wait_until(lambda s: s.select("device_info", firmware="28.42.2000") and s.alerts("RdmaLinkDegraded")
                      and s.value("port_subnet_manager_lid", device="mlx5_0") == 0x58, "the changes")
    changes = daemon.ask("baseline", "diff", "--json").json()["changes"]
    assert {change["device"] for change in changes} == {"mlx5_0"}
    assert {(change["before"], change["after"]) for change in changes} >= {
        ("28.41.1000", "28.42.2000"), ("100 Gb/s", "50 Gb/s"), ("26", "77"), ("3", "88")}
    assert "28.42.2000" in daemon.ask("baseline", "diff").text


def test_events_are_a_timeline_that_can_be_narrowed_and_outlasts_a_restart(port, daemon, symbol_errors):
    def events(*args):
        return daemon.ask("events", *args, "--json").json()["events"]

    symbol_errors(0)
    for up in [False, True]:
        port.set_up(up)
        daemon.wait_until(lambda s: bool(s.alerts("RdmaPortDown")) != up, "the alert to change")
    timeline = events("mlx5_0/1")
    kinds = [event["kind"] for event in timeline]
    assert kinds.index("reset") < kinds.index("link") < kinds.index("alert")
    alerts = events("--kind", "alert")
    assert {event["kind"] for event in alerts} == {"alert"}
    assert [event["message"].split(":")[0] for event in alerts if "RdmaPortDown" in event["message"]] == [
        "firing", "cleared"]
    assert not {"reset", "link", "alert"} & {event["kind"] for event in events("mlx5_1/1")}
    assert "RdmaPortDown" in daemon.ask("events").text

    daemon.stop()
    daemon.start()
    assert events("mlx5_0/1")[:len(timeline)] == timeline
    wait_until(lambda: events("--kind", "reset", "--since", "1s") == [], "the reset to be over a second old")
    assert len(events("--kind", "reset", "--since", "1h")) == len(events("--kind", "reset", "--since", "3600")) == 1


def test_history_holds_growth_across_a_reset_and_a_restart(daemon, symbol_errors):
    def total(name):
        text = daemon.ask("history", name, "port_symbol_errors", "--since", "1h", "--csv").text
        return sum(float(row["growth"] or 0) for row in csv.DictReader(io.StringIO(text)))

    for value in [107, 0, 4]:
        symbol_errors(value)
    assert (total("mlx5_0/1"), total("mlx5_1/1")) == (11, 0)
    daemon.stop()
    daemon.start()
    symbol_errors(9)
    assert total("mlx5_0/1") == 16
    drawn = daemon.ask("history", "mlx5_0/1").text
    assert any("port_symbol_errors" in line and "16" in line for line in drawn.splitlines()), drawn


def test_the_past_outlasts_a_device_whose_removal_was_acknowledged(sysfs, daemon, symbol_errors):
    def totals(*name):
        series = daemon.ask("history", *name, "--counter", "port_symbol_errors", "--json").json()["series"]
        return {one["device"]: sum(point["growth"] for point in one["points"]) for one in series}

    symbol_errors(107)
    sysfs.remove_device("mlx5_0")
    daemon.wait_until(lambda s: not s.select("device_info", device="mlx5_0"), "the device to go")
    daemon.ask("ack", "mlx5_0")
    assert totals("mlx5_0/1") == {"mlx5_0": 7}
    daemon.stop()
    daemon.start()
    assert totals("mlx5_0/1") == totals("mlx5_0") == {"mlx5_0": 7}
    assert totals()["mlx5_0"] == 7
    assert "mlx5_0/2" in refused(daemon, "history", "mlx5_0/2")
    assert {event["device"] for event in daemon.ask("events", "mlx5_0/1", "--json").json()["events"]} == {"mlx5_0"}
    assert daemon.ask("events", "mlx5_0/1", "--kind", "driver").text == "No events.\n"

    sysfs.add_device("mlx5_0")
    daemon.wait_for_polls("counters", "mlx5_0")
    heirs = daemon.ask("history", "mlx5_0", "--counter", "port_symbol_errors", "--json").json()["series"]
    assert [sum(point["growth"] for point in one["points"]) for one in heirs] == [0]


@pytest.mark.parametrize("args, culprit", [
    (["history", "mlx5_9/1"], "mlx5_9/1"), (["history", "mlx5_0/1", "no_such_counter"], "no_such_counter"),
    (["history", "mlx5_0/1", "--since", "soon"], "soon"), (["events", "--kind", "rumour"], "kinds are"),
    (["events", "nope"], "nope"), (["history", "--csv", "--json"], "exclude each other")])
def test_a_bad_question_is_refused_with_the_reason(daemon, args, culprit):
    assert culprit in refused(daemon, *args)


@pytest.mark.parametrize("args", [["events"], ["history", "mlx5_0/1"], ["baseline", "list"], ["ack", "mlx5_0"]])
def test_without_a_daemon_the_socket_is_named(host, args):
    socket = host.scratch() / "socket"
    result = host.cli(*args, "--socket", socket, check=False)
    assert result.status == 1 and str(socket).encode() in result.stderr


@pytest.mark.parametrize("method", ["POST", "GET"])
def test_tcp_answers_questions_but_changes_nothing(port, daemon, method):
    daemon.ask("baseline", "save", "kept")
    port.set_up(False)
    daemon.wait_until(lambda s: s.alerts("RdmaPortDown"), "the alert")
    daemon.configure({"rules": {"RdmaPortDown": {"enabled": False}}})
    for change in ["ack?port=mlx5_0", "baselines/save?name=new", "baselines/use?name=kept",
                   "baselines/delete?name=kept", "reload"]:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=30)) as connection:
            connection.request(method, "/api/v1/" + change)
            assert connection.getresponse().status == 403, change
    assert baselines(daemon) == {"initial": True, "kept": False}
    daemon.wait_for_polls("state", "mlx5_0")
    assert json.loads(daemon.get("/api/v1/check").body)["status"] == "critical"
