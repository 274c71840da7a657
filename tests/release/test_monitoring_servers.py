"""The tests of the rule files, on servers that Debian 12 does not have. `scripts/fetch-lab.sh --release` gets them."""

import json

import pytest

from lab import tools
from lab.alerting import PROMETHEUS_FILES
from lab.prometheus import PROMETHEUS_2_34, PROMETHEUS_3, Prometheus
from lab.victoria_metrics import VICTORIA_1_112, VictoriaMetrics
from system import test_prometheus_rules as rules
# pytest collects imported tests as this file's own, and gives them the fixtures below.
from system.test_prometheus_rules import *  # noqa: F401, F403
from system.test_prometheus_servers import Server, alertmanager, fabric, test_the_demos_alerts_arrive  # noqa: F401


@pytest.fixture
def promtool_release():
    return PROMETHEUS_3


@pytest.fixture(params=[Server(Prometheus, PROMETHEUS_2_34, False), Server(Prometheus, PROMETHEUS_3),
                        Server(VictoriaMetrics, VICTORIA_1_112)], ids=str)
def server(request):
    return request.param


@pytest.fixture
def run_in_vmalert(host):
    """Runs promtool's tests with vmalert-tool, which gives an external label to all that it records."""
    tool = tools.unpacked(f"{VICTORIA_1_112}/vmalert-tool")

    def run(file, tests, labelled_inputs):
        folder, label = host.scratch(), 'site="a",' if labelled_inputs else ""
        host.write(folder / "tests.yml", json.dumps({
            "rule_files": [str(PROMETHEUS_FILES / file)], "evaluation_interval": "1m",
            "tests": [{
                "interval": "1m",
                "input_series": [one | {"series": one["series"].replace("{", "{" + label)}
                                 for one in test["input_series"]],
                "metricsql_expr_test": [
                    one | {"expr": f"sum without (alertgroup, site) ({one['expr']}) # {test.get('name', '')}"}
                    for one in test["promql_expr_test"]]} for test in tests]}))
        # It starts a server whose address cannot be chosen, with a store of a fixed name.
        result = host.run([
            tools.installed("unshare"), "--map-root-user", "--net", "sh", "-ec", '"$0" link set lo up; exec "$@"',
            tools.installed("ip"), "env", f"TMPDIR={folder}", tool, "unittest", "--external.label=site=a",
            f"--files={folder}/tests.yml"], check=False, timeout=600)
        assert result.status == 0, result.text + result.stderr.decode()

    return run


def one_evaluation_late(case):
    """vmalert sees a recorded series only at its next evaluation, so a forwarded alert misses its first minute."""
    firsts = {one["values"].split().index("1") for one in case.series
              if one["series"].startswith("rdmawatch_alert") and "1" in one["values"].split()}
    return case._replace(firing={minute: alerts for minute, alerts in case.firing.items() if minute not in firsts})


@pytest.mark.parametrize("file", [rules.FORWARD, rules.PROMQL, rules.FLEET])
def test_vmalert_fires_when_prometheus_does(run_in_vmalert, file):
    cases = [case for case in rules.CASES if case.file == file]
    if file == rules.FORWARD:
        # The others have the same expression, and each case takes a second.
        cases = [one_evaluation_late(case) for case in cases if case.alert == "RdmaPortDown"]
    run_in_vmalert(file, map(rules.as_promtool_test, cases), labelled_inputs=True)


def test_vmalert_records_what_prometheus_does(run_in_vmalert):
    run_in_vmalert(rules.RECORDING, [rules.recording_test()], labelled_inputs=False)
