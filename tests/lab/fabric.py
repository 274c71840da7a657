"""`rdmawatch fabric` under test on a simulated subnet: its reports, its scan and its daemon."""

import json
import re

from lab.daemon import Daemon
from lab.wait import wait_until

EXIT_STATUS = {"info": 0, "warning": 1, "critical": 2}
STRUCTURAL_RULES = ("RdmaLinkDegraded", "RdmaFabricLinkLost", "RdmaFabricLinkInit", "RdmaFabricNodeSilent",
                    "RdmaFabricAddressing", "RdmaFabricSubnetManager", "RdmaFabricRouting")
# Not PortCounters, whose number is also that of SwitchInfo.
PORT_COUNTERS_EXTENDED = 0x1d


def guid(text):
    return int(text.replace(":", ""), 16)


def ends(link):
    """A link of a report, as its two `NAME/PORT`."""
    return {f"{end['name']}/{end['port']}" for end in (link["a"], link["b"])}


def cables(links):
    """A report's links in the form of `ib_diags.discover`."""
    found = {frozenset((guid(link[end]["guid"]), link[end]["port"]) for end in "ab"): (link["width"], link["speed"])
             for link in links}
    assert len(found) == len(links), "a cable is listed twice"
    return found


def mentions(text, *names):
    return all(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in names)


def complaints(result):
    """Standard error, less the preload library's greeting."""
    return re.sub(r"ibwarn: .* sim_connect: .*\n", "", result.stderr.decode())


class Scan:
    """One `fabric scan --json`. `meanwhile` is called between its two readings of the counters."""

    def __init__(self, subnet, *args, on=None, config=None, meanwhile=None):
        args = ["scan", "--json", *args, *(["--config", subnet.file(json.dumps(config))] if config else [])]
        if meanwhile:
            self.status, output = self._interrupted(subnet, args, on, meanwhile)
        else:
            self.status, output, errors = subnet.fabric(*args, "--interval", "100ms", on=on, check=False)
            assert output, errors
        self.report = json.loads(output)
        self.findings = self.report["findings"]
        print(json.dumps({key: self.report[key] for key in ("status", "summary", "findings", "unchecked")}, indent=1))

    @staticmethod
    def _interrupted(subnet, args, on, meanwhile):
        ports = 2 * len(subnet.fabric("links", "--json", on=on).json()["links"])
        output = subnet.file("")
        with subnet.watching() as requests:
            process = subnet.host.start(["sh", "-c", 'exec "$@" >"$0"', output, *subnet.launcher(on),
                                         subnet.host.rdmawatch, "fabric", *args, "--interval", "1s"])
            wait_until(lambda: requests(PORT_COUNTERS_EXTENDED) >= ports or process.poll() is not None,
                       "the first reading", pause=0.005)
            # However long it takes, the second reading comes after it.
            with process.paused():
                meanwhile()
        status = process.wait()
        assert output.stat().st_size, process.output()
        return status, output.read_bytes()

    def checks(self):
        return {check for finding in self.findings for check in (finding["check"], *finding["also"])}

    def assert_healthy(self):
        assert [finding for finding in self.findings if finding["severity"] != "info"] == []
        assert (self.status, self.report["partial"], self.report["unchecked"]) == (0, False, [])

    def expect(self, check, severity, *names, count=1, besides=()):
        """The check leads `count` findings, of which one has all the names, and returns that one.

        Nothing else is above info, but for the checks `besides`, which the same fault causes.
        """
        found = [finding for finding in self.findings if finding["check"] == check]
        assert [finding["severity"] for finding in found] == [severity] * count
        grave = [finding for finding in self.findings if finding["severity"] != "info"]
        assert {finding["check"] for finding in grave} <= {check, *besides}
        statuses = [EXIT_STATUS[finding["severity"]] for finding in self.findings]
        assert statuses == sorted(statuses, reverse=True), "the worst comes first"
        assert self.status == statuses[0]
        named = [finding for finding in found if mentions(finding["message"], *names)]
        assert named, f"no message has all of {names}"
        assert named[0]["next_step"]
        return named[0]


class FabricDaemon(Daemon):
    """`fabric serve`. It sweeps every 100 ms and, unless told to, discovers again only when it sees a reason."""

    def __init__(self, subnet, *args, on=None, config=None):
        super().__init__(subnet.host, *args, config=config, launcher=subnet.launcher(on))

    def configure(self, config):
        """A dict goes on top of that, and of rules that fire and clear at once; a string goes as it is."""
        if isinstance(config, dict):
            rules = {rule: {"for": "0s", "clear_after": "0s"} for rule in STRUCTURAL_RULES} | config.get("rules", {})
            fabric = {"sweep_interval": "100ms", "discovery_interval": "1h"} | config.get("fabric", {})
            config = json.dumps({**config, "rules": rules, "fabric": fabric}, indent=2)
        self.machine.write(self.config_path, config)

    def start(self, ready=True):
        self.process = self.machine.start(
            [*self._launcher, self.machine.rdmawatch, "fabric", "serve", "--config", self.config_path,
             "--listen", "127.0.0.1:0", "--state-dir", self.state_dir, "--socket", self.socket, *self.args])
        self.port = int(self.wait_for_log(r"listening on 127\.0\.0\.1:(\d+)")[1])
        if ready:
            wait_until(lambda: self.get("/-/ready").status == 200, "the daemon to be ready", timeout=120)
        return self

    def labels(self, name, port):
        """What selects a port's series."""
        (node,) = self.scrape().label_values("fabric_node_info", "guid", name=name)
        return {"guid": node, "port": port}

    def wait_for_sweeps(self, count=3):
        """Return a scrape from `count` sweeps later: how a test shows that nothing happens."""
        target = self.scrape().value("fabric_sweeps_total") + count
        return self.wait_until(lambda scrape: scrape.value("fabric_sweeps_total") >= target, "more sweeps")

    def wait_for_alert(self, rule, **labels):
        """Return the labels of the one such alert."""
        (alert,) = self.wait_until(lambda scrape: scrape.alerts(rule, **labels), f"{rule} {labels}", timeout=15) \
            .alerts(rule, **labels)
        return alert

    def wait_for_no_alert(self, rule=None):
        return self.wait_until(lambda scrape: not scrape.alerts(rule), f"{rule or 'every alert'} to clear", timeout=15)
