"""The stories of `fleet incident`, on servers that Debian 12 does not have."""

import contextlib

import pytest

from fabric.test_incident import Archive
# pytest collects imported tests as this file's own, and gives them the fixture below.
from fabric.test_incident import (  # noqa: F401
    played, test_a_job_id_that_was_used_twice, test_a_time_before_the_retention, test_an_unknown_job,
    test_names_are_text, test_the_answer_in_words, test_verdict_and_suspects)
from lab.archive import prometheus_with, victoria_metrics_with
from lab.host import Host
from lab.prometheus import PROMETHEUS_3
from lab.victoria_metrics import VICTORIA_1_79, VICTORIA_1_112

SERVERS = {PROMETHEUS_3: prometheus_with, VICTORIA_1_79: victoria_metrics_with, VICTORIA_1_112: victoria_metrics_with}


@pytest.fixture(scope="module", params=SERVERS, ids=lambda release: release.split("/")[0])
def archive(request, played):  # noqa: F811
    with contextlib.closing(Host()) as host:
        yield Archive(host, SERVERS[request.param], request.param, played)
