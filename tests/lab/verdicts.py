"""What a daemon makes of its node, through the API that the commands use."""

import json

from lab.daemon import SOURCES
from lab.wait import wait_until

AT_ONCE = {rule: {"for": "0s", "clear_after": "0s"} for rule in [
    "RdmaPortDown", "RdmaDeviceMissing", "RdmaNoSubnetManager", "RdmaConfigMismatch", "RdmaLinkDegraded",
    "RdmaPcieDegraded", "RdmaOverheating"]}


def prompt(rules=None, **config):
    """A config under which an alert on a state begins and ends with that state."""
    return {"intervals": dict.fromkeys([*SOURCES, "dcb"], "50ms"), "rules": AT_ONCE | (rules or {}), **config}


def answer(daemon, route):
    response = daemon.get("/api/v1/" + route)
    assert response.status == 200, response
    return json.loads(response.body)


def settle(daemon):
    """Let readings pass, so that an alert that is not firing afterwards was not merely late."""
    scrape = daemon.scrape()
    return daemon.wait_for_polls("inventory", min(scrape.devices()), count=2)


def alerts(daemon):
    """Those that are more than info."""
    return [alert for alert in answer(daemon, "check")["alerts"] if alert["severity"] != "info"]


def assert_alerts(daemon, *wanted):
    """Wait for just these, each a rule, a device and a severity, see that no other follows, and return them."""
    def firing():
        return sorted((alert["rule"], alert["device"], alert["severity"]) for alert in alerts(daemon))

    try:
        wait_until(lambda: firing() == sorted(wanted), "the alerts", timeout=15)
    except AssertionError:
        raise AssertionError(f"wanted {sorted(wanted)}, but got {alerts(daemon)}") from None
    settle(daemon)
    assert firing() == sorted(wanted), alerts(daemon)
    return alerts(daemon)


def roles(scrape):
    return {f"{s.labels['device']}/{s.labels['port']}": s.labels["role"] for s in scrape.select("port_role_info")}


def findings(daemon, *checks):
    return [finding for finding in answer(daemon, "audit")["findings"] if finding["check"] in checks]


def diagnoses(daemon, query=""):
    return {port["device"]: port for port in answer(daemon, "diagnose" + query)["ports"]}
