import pytest

from lab import driver_calls


@pytest.mark.only_on_kernel("6.12")
def test_scrapes_cost_no_call_and_polling_keeps_to_its_budget(host, driver, watch):
    cards = driver_calls.add_cards(driver)
    costs = driver_calls.measure(watch(interval="1h"), cards, driver_calls.default_intervals(host))
    assert [cost for cost in costs if not cost.budget and cost.calls] == []
    assert [cost for cost in costs if cost.requested() > cost.budget] == []
