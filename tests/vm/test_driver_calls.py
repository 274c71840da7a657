import pytest

from lab import driver_calls


@pytest.mark.only_on_kernel("6.12")
def test_scrapes_cost_no_call_and_polling_no_more_than_is_documented(host, driver, watch):
    cards = driver_calls.add_cards(driver)
    costs = driver_calls.measure(watch(interval="1h"), cards, driver_calls.default_intervals(host))
    assert [cost for cost in costs if not cost.budget and cost.calls] == []
    # An Ethernet port misses its budget for a minute, as docs/performance.md says. It must not get worse.
    limits = {cost.title: cost.budget for cost in costs} | {"roce0, a minute at the defaults": 150}
    assert [cost for cost in costs if cost.requested() > limits[cost.title]] == []
