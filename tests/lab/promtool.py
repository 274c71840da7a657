"""Made-up series under `promtool test rules`, with a sample a minute."""

import json

from lab.prometheus import PROMETHEUS, program


def selector(name, labels):
    return name + "{" + ",".join(f"{key}={json.dumps(value)}" for key, value in labels.items()) + "}"


def assert_results(host, series, results, minute, files=(), groups=()):
    """`series` are (name, labels, values). `results` has, for each expression, all its (labels, value) pairs."""
    path = host.scratch() / "tests.yml"
    host.write(path, json.dumps({"rule_files": list(map(str, files)), "group_eval_order": groups, "tests": [{
        "interval": "1m",
        "input_series": [{"series": selector(name, labels), "values": values} for name, labels, values in series],
        "promql_expr_test": [
            {"expr": expression, "eval_time": f"{minute}m",
             "exp_samples": [{"labels": selector("", labels), "value": value} for labels, value in samples]}
            for expression, samples in results.items()]}]}))
    done = host.run([program(PROMETHEUS, "promtool"), "test", "rules", path], check=False)
    assert done.status == 0, done.text + done.stderr.decode()
