"""A cluster of real daemons whose scrapes go to a `Receiver` at the times that a test chooses."""

import functools
import itertools
import json
import time
import types

from lab.remote_write import encode
from lab.fabric import FabricDaemon
from lab.paging import Cluster

NUMBERS = itertools.count()
AT_ONCE = {"for": "0s", "clear_after": "0s"}
SETTINGS = {
    "boot_grace": "0s", "intervals": {source: "200ms" for source in ("inventory", "state", "counters")},
    "rules": {rule: AT_ONCE for rule in ["RdmaPortDown", "RdmaNoSubnetManager", "RdmaFabricSubnetManager",
                                         "RdmaFabricLinkLost", "RdmaFabricSwitchDown"]},
    "fabric": {"sweep_interval": "200ms", "discovery_interval": "1s", "manager_patience": "1s"}}


class RecordedCluster(Cluster):
    """Its nodes are gpu-n0, gpu-n1 and so on, and its fabric daemons run on gpu-admin0 and gpu-admin1."""

    def __init__(self, server):
        site = types.SimpleNamespace(daemon_config=json.dumps(SETTINGS), scrape=self._add_target)
        super().__init__(site, "gpu", 0)
        self.server, self.label, self._targets, self._known = server, f"c{next(NUMBERS)}", {}, set()

    def _add_target(self, daemon, instance, **_):
        self._targets[instance] = daemon

    def wait_until_watched(self):
        for daemon in self.fabrics:
            daemon.wait_for_sweeps(1)

    def scrape(self):
        """The value of each series, by its sorted labels."""
        series = {}
        for name, daemon in self._targets.items():
            job, port = ("rdmawatch-fabric", 19880) if isinstance(daemon, FabricDaemon) else ("rdmawatch", 19879)
            target = {"job": job, "instance": f"{name}:{port}", "cluster": self.label}
            for metric, labels, value in [("up", {}, int(daemon.process is not None)),
                                          *(daemon.scrape().samples if daemon.process else [])]:
                series[tuple(sorted({"__name__": metric, **labels, **target}.items()))] = value
        return series

    def record(self, *ages):
        """Stores the present as it would have been scraped so many seconds ago."""
        series, now = self.scrape(), time.time()
        self._known |= series.keys()
        samples = functools.cache(lambda value: encode((now - age, value) for age in ages))
        self.server.write((dict(labels), samples(series.get(labels))) for labels in self._known)

    def fleet(self, *args, **options):
        return self.host.cli("fleet", *args, "--prometheus", self.server.url, "--label", f"cluster={self.label}",
                             **options)
