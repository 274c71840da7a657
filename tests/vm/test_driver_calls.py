"""The calls of one reading."""

from collections import Counter

import pytest

from lab import driver_calls
from lab.driver import PKEYS
from lab.wait import wait_until

# A reload forgets every cache: the second port query is for the rate, the ethtool names come before and after, and
# the P_Key table is read whole.
EITHER = Counter(process_mad=21, get_hw_stats=1, query_port=2, get_dev_fw_str=1)
EXPECTED = [
    EITHER + Counter(query_pkey=PKEYS),
    EITHER + Counter(query_pkey=1, get_ethtool_stats=1, get_strings=2, get_ecn=16) + Counter([
        "get_link_ksettings", "get_link", "get_link_ext_state", "get_fecparam", "get_fec_stats", "get_pauseparam",
        "getpfc", "getets", "peer_getpfc", "peer_getets", "getbuffer", "getdcbx"])]


@pytest.mark.only_on_kernel("6.12")
def test_scrapes_cost_no_call_and_a_reading_of_everything_asks_for_nothing_twice(host, driver, watch):
    cards, defaults = driver_calls.add_cards(driver), driver_calls.default_intervals(host)
    daemon = watch(interval="1h")
    assert [dict(calls) for calls in driver_calls.calls_for_scrapes(daemon, cards, defaults)] == [{}, {}]

    before = [card.calls() for card in cards]

    def made():
        return [driver_calls.requested(card.calls() - calls) for card, calls in zip(cards, before)]

    driver_calls.poll_at(daemon, dict.fromkeys(defaults, 3600.0))
    wait_until(lambda: all(calls >= expected for calls, expected in zip(made(), EXPECTED)), "everything to be read")
    cards[-1].settled_calls()
    assert made() == EXPECTED
