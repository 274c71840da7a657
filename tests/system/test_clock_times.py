"""`--since` and `--until` of `events`, `history` and `diagnose`."""

import contextlib
import sqlite3
from datetime import datetime, timedelta, timezone

import pytest

from lab.verdicts import answer, prompt, settle

# Spelt out, so that no zone database is needed.
BERLIN, KOLKATA, HONOLULU = "CET-1CEST,M3.5.0,M10.5.0/3", "IST-5:30", "HST10"
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def in_zone(daemon, zone, *args, check=True):
    """The daemon's own zone stays as it is."""
    machine = daemon.machine
    return machine.run(["env", f"TZ={zone}", machine.rdmawatch, *args, "--socket", daemon.socket], check=check)


def period(daemon, *args, zone="UTC0"):
    report = in_zone(daemon, zone, "history", "--json", *args).json()
    return [datetime.fromisoformat(report[key]) for key in ("since", "until")]


def minute_ago(age, offset=timedelta()):
    return (datetime.now(timezone(offset)) - age).replace(second=0, microsecond=0)


@pytest.fixture
def port(tree):
    return tree.rails(1)[0].port()


@pytest.fixture
def daemon(port, serve):
    return serve(prompt())


@pytest.fixture
def bad_night(port, daemon):
    """The daemon, with symbol errors and their alert in its store, six hours ago."""
    port.write("counters/symbol_error", 3000)
    daemon.wait_for_log("firing: RdmaSymbolErrors")
    daemon.ask("ack", "mlx5_0")
    daemon.stop()
    shift = 6 * HOUR // timedelta(milliseconds=1)
    with contextlib.closing(sqlite3.connect(daemon.state_dir / "rdmawatch.db")) as store, store:
        store.execute("UPDATE events SET at = at - ?", [shift])
        store.execute("UPDATE history SET start = start - ?", [shift])
    settle(daemon.start())
    return daemon


def test_each_way_to_write_a_date_and_time(daemon):
    meant = minute_ago(3 * DAY, timedelta(hours=5, minutes=30))
    utc = meant.astimezone(timezone.utc)
    for written in (f"{meant:%F %R}", f"{meant:%FT%T}", f" {meant:%F  %R} IST ", meant.isoformat(), f"{meant:%F %T %z}",
                    f"{utc:%FT%T}Z", f"{utc:%Ft%T}.250z", f"{utc:%F %R} UTC"):
        assert period(daemon, "--until", written, zone=KOLKATA)[1] == meant, written
    assert period(daemon, "--until", f"{meant:%F}", zone=KOLKATA)[1] == meant.replace(hour=0, minute=0)


@pytest.mark.parametrize("zone, offset", [("UTC0", 0), (KOLKATA, 5.5), (HONOLULU, -10)])
def test_a_clock_time_is_the_last_one_past(daemon, zone, offset):
    for age in (HOUR, 23 * HOUR):
        meant = minute_ago(age, offset * HOUR)
        assert period(daemon, "--until", f"{meant:%R}", zone=zone)[1] == meant
        assert period(daemon, "--until", f"{meant:%R%z}", zone="XYZ-14")[1] == meant


def test_ages_count_from_now_and_no_period_ends_in_the_future(daemon):
    soon, lately = minute_ago(-HOUR), minute_ago(HOUR)
    for args, age in [(["--until", "2h"], 2 * HOUR), (["--until", "2h ago"], 2 * HOUR), (["--until", "now"], 0 * HOUR),
                      (["--until", "2199-01-01"], 0 * HOUR),
                      (["--since", f"{lately:%R}", "--until", f"{soon:%R}"], 0 * HOUR)]:
        before = minute_ago(age)
        assert before <= period(daemon, *args)[1] <= datetime.now(timezone.utc) - age, args


@pytest.mark.parametrize("written, meant", [
    ("2025-07-01 02:13", "2025-07-01T00:13Z"), ("2025-01-01 02:13", "2025-01-01T01:13Z"),
    ("2025-10-26 02:30 CEST", "2025-10-26T00:30Z"), ("2025-10-26 02:30 CET", "2025-10-26T01:30Z")])
def test_a_zones_name_means_its_offset_in_any_season(daemon, written, meant):
    assert period(daemon, "--until", written, zone=BERLIN)[1] == datetime.fromisoformat(meant)


@pytest.mark.parametrize("command", ["events", "history", "diagnose"])
def test_what_is_no_time_is_refused_with_examples(daemon, command):
    for written in ("", "yesterday", "25:00", "02:60", "2:13pm", "02:13 PST", "2026-02-30", "01/03/2026",
                    "2026-03-01 02", "9999-01-01", "99999999999d"):
        refused = in_zone(daemon, "UTC0", command, "--since", written, check=False)
        assert refused.status == 2 and b"--since" in refused.stderr and b"02:13" in refused.stderr, written
    backwards = in_zone(daemon, KOLKATA, command, "--since", "1h", "--until", "2h", check=False)
    assert backwards.status == 2 and b"before --until" in backwards.stderr and b"IST" in backwards.stderr
    for query in ("until=25:00", "since=1h&until=2h"):
        assert daemon.get(f"/api/v1/{command}?{query}").status == 400


def test_events_and_history_keep_to_the_period(bad_night):
    def seen(since, until):
        flags = ["--json", "--since", f"{minute_ago(since * HOUR, -10 * HOUR):%R}", "--until", f"{until}h"]
        events = in_zone(bad_night, HONOLULU, "events", "--kind", "alert", *flags).json()["events"]
        series = in_zone(bad_night, HONOLULU, "history", "mlx5_0", "port_symbol_errors", *flags).json()["series"]
        return bool(events), sum(point["growth"] for each in series for point in each["points"])

    assert [seen(9, 7), seen(7, 5), seen(5, 1)] == [(False, 0), (True, 3000), (False, 0)]
    assert answer(bad_night, "events?until=5h&kind=daemon&limit=1")["events"][0]["message"].endswith("stopped")
    assert not answer(bad_night, "events?until=7h")["events"]


def test_diagnose_judges_a_past_time_by_its_history_alone(bad_night, port):
    def cause(*args):
        (diagnosis,) = bad_night.ask("diagnose", "--json", *args).json()["ports"]
        return diagnosis["cause"]

    assert cause() == "idle" and cause("--since", "7h") == "bad_cable"
    port.set_up(False)
    bad_night.wait_for_log("firing: RdmaPortDown")
    assert cause() == "link_down"
    assert cause("--since", "7h", "--until", "5h") == cause("--until", "5h", "--window", "2h") == "bad_cable"
    assert cause("--since", "4h", "--until", "3h") == cause("--until", "7h") == "unknown"
    assert "IST" in in_zone(bad_night, KOLKATA, "diagnose", "--until", "5h").text.splitlines()[-1]
    assert bad_night.ask("diagnose", "--since", "1h", "--window", "1h", check=False).status == 2

    bad_night.stop()
    assert cause("--since", "7h", "--until", "5h", *bad_night.args, "--state-dir", bad_night.state_dir) == "bad_cable"
