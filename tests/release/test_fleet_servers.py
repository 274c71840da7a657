"""The fleet commands on servers that Debian 12 does not have. `scripts/fetch-lab.sh --release` gets them."""

import pytest

from lab.prometheus import PROMETHEUS_3
from lab.victoria_metrics import VICTORIA_1_112
# pytest collects imported tests as this file's own, and gives them the fixture below.
from system.test_fleet_cables import *  # noqa: F401, F403
from system.test_fleet_status import test_a_dead_leaf_is_one_cause_and_another_cable_a_second  # noqa: F401


@pytest.fixture(scope="module", params=[PROMETHEUS_3, VICTORIA_1_112], ids=lambda release: release.split("/")[0])
def release(request):
    return request.param
