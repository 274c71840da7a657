"""What polling costs in calls is a row of bench/node.py."""

import pytest

from lab import driver_calls


@pytest.mark.only_on_kernel("6.12")
def test_scrapes_cost_no_call(host, driver, watch):
    cards = driver_calls.add_cards(driver)
    calls = driver_calls.calls_for_scrapes(watch(interval="1h"), cards, driver_calls.default_intervals(host))
    assert all(card.calls().total() > 0 for card in cards)
    assert [dict(counts) for counts in calls] == [{}, {}]
