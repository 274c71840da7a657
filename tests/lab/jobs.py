"""What a daemon says of the jobs and pods on its ports."""

from lab.verdicts import answer
from lab.wait import wait_until


def named(scrape, metric="workload_info", **labels):
    """Each as a job's id, a pod's NAMESPACE/NAME, or both with a space between."""
    def name(hpc_job="", namespace="", pod="", **_):
        return f"{hpc_job} {namespace and namespace + '/'}{pod}".strip()

    return {name(**sample.labels) for sample in scrape.select(metric, **labels)}


def running(scrape):
    return named(scrape) - named(scrape, "workload_end_timestamp_seconds")


def wait_for_running(daemon, *wanted):
    try:
        wait_until(lambda: running(daemon.scrape()) == set(wanted), "the jobs", timeout=15, pause=0.1)
    except AssertionError:
        raise AssertionError(f"wanted {sorted(wanted)}, but got {sorted(running(daemon.scrape()))}") from None


def told(daemon, kind="workload"):
    return [event["message"] for event in answer(daemon, f"events?kind={kind}")["events"]]
