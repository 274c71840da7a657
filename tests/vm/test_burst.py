"""`burst` on counters of the test driver that grow by the kernel's clock.

Soft-RoCE traffic will not do: in the VM it would share one emulated core with the sampler.
"""

import csv
import statistics

import pytest

pytestmark = pytest.mark.only_on_kernel("6.12")

# In each busy microsecond. The standard data counters count words of four bytes.
BYTES, PAUSES_SENT, MARKS = 10_000, 2, 3
RATE = BYTES * 1e6


@pytest.fixture
def card(driver):
    marks = {"np_ecn_marked_roce_packets": 50}
    card = driver.add("roce0", hw_counters=marks, pma={"port_rcv_data": 10**9})
    card.port().set_pma_growth({"port_rcv_data": BYTES // 4, "port_rcv_packets": 3})
    card.port().set_hw_counters(marks, growth={"np_ecn_marked_roce_packets": MARKS})
    card.netdev().set_statistics({"rx_prio3_pause": 7, "tx_prio3_pause": 9}, growth={"tx_prio3_pause": PAUSES_SENT})
    return card


@pytest.fixture
def burst(guest):
    return lambda *args, port="roce0/1": guest.cli("burst", port, *args, user="nobody")


def test_20_ms_bursts_that_the_5_s_average_hides(guest, card, burst):
    path = guest.scratch("nobody") / "burst.csv"
    # A host that stops the VM within a sample would otherwise part a burst's bytes from its pauses and marks.
    card.pulse(length=0.02, every=0.5, in_rounds=True)
    report = burst("--json", "--csv", path).json()
    received, bursts = report["received"], report["bursts"]

    def typical(key):
        # A busy host stops the VM now and then, which smears a burst or hides it.
        return statistics.median(entry[key] for entry in bursts)

    assert (report["unit"], report["period"]["asked"]) == ("bytes", 0.001)
    assert received["mean"] == pytest.approx(0.04 * RATE, rel=0.15)
    assert received["peak"] >= received["p99"] > 10 * received["mean"]
    assert 7 <= len(bursts) <= 12 and {entry["direction"] for entry in bursts} == {"received"}
    assert 0.015 <= typical("seconds") <= 0.02 + 3 * report["period"]["median"] + 0.01
    assert typical("amount") == pytest.approx(20_000 * BYTES, rel=0.1)
    assert typical("pauses_sent") == pytest.approx(20_000 * PAUSES_SENT, rel=0.25)
    assert typical("ecn_marks") == pytest.approx(20_000 * MARKS, rel=0.25)
    assert (report["sent"]["peak"], report["totals"]["pauses_received"]) == (0, 0)

    rows = list(csv.DictReader(guest.read(path).decode().splitlines()))
    sums = {column: sum(float(row[column]) for row in rows) for column in rows[0]}
    assert len(rows) == report["samples"]
    assert float(rows[-1]["seconds"]) == pytest.approx(report["seconds"], abs=0.001)
    assert sums["received"] == pytest.approx(received["mean"] * report["seconds"], rel=0.001)
    assert {key: sums.get(key) for key in report["totals"]} == report["totals"]


def test_steady_traffic_and_an_idle_port_have_no_burst(card, burst):
    idle = burst("--json", "--duration", "300ms").json()
    assert (idle["bursts"], idle["received"]["peak"]) == ([], 0)
    card.pulse(length=1, every=1)
    steady = burst("--json", "--duration", "2s").json()
    assert steady["received"]["mean"] == pytest.approx(RATE, rel=0.1)
    assert steady["bursts"] == []
    above = burst("--json", "--duration", "500ms", "--threshold", "1Gb/s").json()
    assert above["received"]["threshold"] == 1e9 / 8
    assert sum(entry["amount"] for entry in above["bursts"]) == pytest.approx(RATE * above["seconds"], rel=0.25)


def test_a_slow_device_shows_in_the_period(card, burst):
    card.set_fault("process_mad", delay=0.03)
    report = burst("--json", "--duration", "1s").json()
    period = report["period"]
    assert period["asked"] == 0.001 and 0.03 <= period["median"] <= period["longest"]
    assert 2 <= report["samples"] <= report["seconds"] / 0.03 + 1


def test_a_device_that_counts_no_bytes_is_sampled_in_packets(guest, soft_roce, burst):
    report = burst("--json", "--duration", "200ms", port="rxe0/1").json()
    assert report["unit"] == "packets" and set(report["totals"].values()) == {None}
