"""What the daemon costs a driver, as the test driver counts it. On a real card most calls are firmware commands."""

import re
import time
from collections import Counter
from typing import NamedTuple

from lab.daemon import Daemon
from lab.driver import Card, Driver, Netdev, Place
from lab.gpu_node import MLX5_COUNTERS
from lab.wait import wait_until

SPEEDUP = 10
REFRESHED = ("state", "counters", "driver_counters", "ethtool")
# The kernel adds one of these to each port query and each ethtool request. Drivers answer them from memory.
IMPLIED = ("get_link_layer", "get_sset_count")
SWITCHDEV_CABLES = (3, 6, 9, 12)
UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class Cost(NamedTuple):
    title: str
    calls: Counter[str]
    budget: int


def requested(calls: Counter[str]) -> Counter[str]:
    return Counter({operation: count for operation, count in calls.items() if operation not in IMPLIED})


def add_cards(driver: Driver) -> list[Card]:
    """One port of each kind, as mlx5 offers them."""
    counters = dict.fromkeys(MLX5_COUNTERS, 0)
    infiniband = driver.add("ib0", "InfiniBand", hw_counters=counters)
    ethernet = driver.add("roce0", hw_counters=counters, ecn=True)
    equip(ethernet.netdev())
    return [infiniband, ethernet]


def add_switchdev(driver: Driver) -> Card:
    """A B300's twelve ports. Before each cable come one without a netdev and a VF's representor, and both are down."""
    places = [place for function, cable in enumerate(SWITCHDEV_CABLES)
              for place in (Place(cable - 1, f"pf{function}vf0"), Place(cable, f"p{function}"))]
    card = driver.add("switch0", ports=12, switchdev=places, hw_counters=dict.fromkeys(MLX5_COUNTERS, 0), ecn=True)
    for number in set(range(1, 13)) - set(SWITCHDEV_CABLES):
        card.port(number).set_state("DOWN", "Disabled")
    for cable in SWITCHDEV_CABLES:
        equip(uplink(card, cable))
    return card


def uplink(switchdev: Card, cable: int) -> Netdev:
    return switchdev.netdev(2 * SWITCHDEV_CABLES.index(cable) + 2)


def equip(netdev: Netdev) -> None:
    netdev.set_fec("rs", corrected_bits=0)
    netdev.set_pfc([3])
    netdev.set_ets(classes=[0] * 8, bandwidths=[100] + [0] * 7)


def default_intervals(host) -> dict[str, float]:
    """In seconds, from the binary, so that a new source or a changed default is counted too."""
    empty = host.scratch() / "config.yaml"
    host.write(empty, "{}")
    section = re.findall(r"^intervals:\n((?: .*\n)+)", host.cli("config", "print", empty).text, re.M)[0]
    return {source: sum(int(count) * UNITS[unit] for count, unit in re.findall(r"(\d+)(ms|[smh])", text))
            for source, text in re.findall(r"(\w+): (.*)", section)}


def poll_at(daemon: Daemon, intervals: dict[str, float]) -> None:
    reloads = len(daemon.log_lines("configuration reloaded"))
    daemon.reload({"devices": {"include": ["ib0", "roce0", "switch0"]},
                   "intervals": {source: f"{round(seconds * 1000)}ms" for source, seconds in intervals.items()}})
    wait_until(lambda: len(daemon.log_lines("configuration reloaded")) > reloads, "the reload")


def calls_in(period: float, cards: list[Card]) -> list[Counter[str]]:
    """The median of many windows of that length, since the edge of any one may cut through a reading."""
    samples = []
    # A reload reads everything once, out of turn.
    time.sleep(0.5)
    end = time.monotonic() + period + 1
    while len(samples) < 2 or samples[-1][0] < end:
        samples.append((time.monotonic(), [card.calls() for card in cards]))
        time.sleep(0.05)
    windows = [(first, min(samples, key=lambda sample: abs(sample[0] - start - period))[1])
               for start, first in samples if start + period <= samples[-1][0]]
    return [sorted((last[place] - first[place] for first, last in windows), key=Counter.total)[len(windows) // 2]
            for place in range(len(cards))]


def calls_for_scrapes(daemon: Daemon, cards: list[Card], defaults: dict[str, float]) -> list[Counter[str]]:
    """Of five scrapes, with polling put off."""
    poll_at(daemon, dict.fromkeys(defaults, 3600.0))
    cards[-1].settled_calls()
    before = [card.calls() for card in cards]
    for _ in range(5):
        assert daemon.scrape().label_values("port_up", "device") == {card.name for card in cards}
    return [card.calls() - calls for card, calls in zip(cards, before)]


def calls_a_minute(daemon: Daemon, cards: list[Card], defaults: dict[str, float]) -> list[Counter[str]]:
    # At a tenth of its interval an emulated state reading counts as slow, and the daemon would spare the driver. So
    # it is read once a second, and the readings that a minute has beyond those are added.
    poll_at(daemon, dict.fromkeys(defaults, 3600.0) | {"state": 1.0})
    states, further = calls_in(1, cards), round(60 / defaults["state"] - 60 / SPEEDUP)
    assert all(states), "the daemon did not read the state"
    poll_at(daemon, {source: seconds / SPEEDUP for source, seconds in defaults.items()} | {"state": 1.0})
    return [sum([state] * further, calls) for state, calls in zip(states, calls_in(60 / SPEEDUP, cards))]


def measure(daemon: Daemon, cards: list[Card], defaults: dict[str, float]) -> list[Cost]:
    """Changes the daemon's intervals as it goes."""
    def costs(title: str, counts: list[Counter[str]], budget: int) -> list[Cost]:
        return [Cost(f"{card.name}, {title}", calls, budget) for card, calls in zip(cards, counts)]

    never = dict.fromkeys(defaults, 3600.0)
    found = costs("5 scrapes", calls_for_scrapes(daemon, cards, defaults), 0)
    poll_at(daemon, never | dict.fromkeys(REFRESHED, 1.0))
    found += costs("one refresh", calls_in(1, cards), 26)
    found += costs("a minute at the defaults", calls_a_minute(daemon, cards, defaults), 140)
    for cost in found:
        assert not cost.budget or cost.calls.keys() >= {"query_port", "process_mad", "get_hw_stats"}, \
            f"the daemon did not poll: {cost}"
    return found
