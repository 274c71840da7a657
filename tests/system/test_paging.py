"""One cause, one page: real daemons, Prometheus and Alertmanager, with a minute in four seconds.

bench/paging.py plays the same stories in real time.
"""

import pytest

from lab.paging_stories import STORIES, play_all


@pytest.fixture(scope="module")
def outcomes():
    return play_all(speed=15, nodes=3)


@pytest.mark.parametrize("name", STORIES)
def test_the_pages_of(outcomes, name):
    assert outcomes[name].result().faults(STORIES[name]) == []
