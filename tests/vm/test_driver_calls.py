"""The budget of calls into a driver. These are counts, so they do not depend on the machine."""

import pytest

from lab import driver_calls


@pytest.mark.only_on_kernel("6.12")
def test_scrapes_cost_no_call_and_polling_keeps_to_its_budget(host, driver, watch):
    cards = driver_calls.add_cards(driver)
    costs = driver_calls.measure(watch(interval="1h"), cards, driver_calls.default_intervals(host))
    for cost in costs:
        print(f"{cost.title}: {cost.calls.total()} of {cost.budget}: {dict(cost.calls)}")
    assert [cost for cost in costs if cost.calls.total() > cost.budget] == []
