"""An Ethernet switch played by snmpsim, and a real snmp_exporter to ask it."""

import json
import os
import re
import shutil
import sys

from lab import tools
from lab.prometheus import port_of
from lab.wait import wait_until

COUNTERS = {"ifInDiscards": "1.3.6.1.2.1.2.2.1.13", "ifInErrors": "1.3.6.1.2.1.2.2.1.14",
            "ifOutDiscards": "1.3.6.1.2.1.2.2.1.19", "ieee8021PfcRequests": "1.3.111.2.802.1.1.21.1.1.1.2",
            "ieee8021PfcIndications": "1.3.111.2.802.1.1.21.1.1.1.3"}
NAMES = {"ifDescr": "1.3.6.1.2.1.2.2.1.2", "ifName": "1.3.6.1.2.1.31.1.1.1.1", "ifAlias": "1.3.6.1.2.1.31.1.1.1.18"}
COMMUNITY = "switch"


def recording(interfaces):
    rows = {}
    for index, interface in enumerate(interfaces, 1):
        rows |= {f"{oid}.{index}": f"4|{interface.get(name, '')}" for name, oid in NAMES.items()}
        rows |= {f"{oid}.{index}": f"65:numeric|rate={interface[name]}" if name in interface else "65|0"
                 for name, oid in COUNTERS.items()}
    return "".join(f"{oid}|{rows[oid]}\n" for oid in sorted(rows, key=lambda oid: list(map(int, oid.split(".")))))


def exporter_module():
    """With the labels of the stock `if_mib`, which Debian cannot ship. The PFC counters have only an index."""
    lookups = [{"labels": ["ifIndex"], "labelname": name, "oid": oid, "type": "DisplayString"}
               for name, oid in NAMES.items()]
    return {"version": 2, "auth": {"community": COMMUNITY}, "walk": [*COUNTERS.values(), *NAMES.values()], "metrics": [
        {"name": name, "oid": oid, "type": "counter", "indexes": [{"labelname": "ifIndex", "type": "gauge"}],
         "lookups": lookups if name.startswith("if") else []} for name, oid in COUNTERS.items()]}


class SnmpSwitch:
    """Runs until its host is closed. An interface is a dict of NAMES, and of COUNTERS with their growth a second."""

    def __init__(self, host, interfaces):
        # As root, snmpsim insists on becoming another user, who may be unable to read the checkout.
        folder, as_root = host.scratch(), os.geteuid() == 0
        shutil.copytree(tools.unpacked("snmpsim/usr"), folder / "usr", symlinks=True)
        data, cache = host.scratch(), host.scratch("nobody" if as_root else None)
        host.write(data / f"{COMMUNITY}.snmprec", recording(interfaces))
        agent = host.start([
            "env", f"PYTHONPATH={folder}/usr/lib/python3/dist-packages", sys.executable, folder / "usr/bin/snmpsimd",
            f"--data-dir={data}", f"--cache-dir={cache}", "--agent-udpv4-endpoint=127.0.0.1:0",
            f"--variation-modules-dir={next(folder.rglob('numeric.py')).parent}",
            *(["--process-user=nobody", "--process-group=nogroup"] if as_root else [])])

        def listening():
            assert agent.poll() is None, agent.output()
            sockets = host.run([tools.installed("ss"), "--listening", "--udp", "--numeric", "--processes"]).text
            return re.search(rf"(127\.0\.0\.1:\d+) .*pid={agent.pid},", sockets)

        host.write(folder / "snmp.yml", json.dumps({"switch": exporter_module()}))
        exporter = host.start([tools.unpacked("snmp-exporter/usr/bin/prometheus-snmp-exporter"),
                               f"--config.file={folder}/snmp.yml", "--web.listen-address=127.0.0.1:0"])
        self._address = wait_until(listening, "snmpsim to listen", timeout=60, pause=0.1)[1]
        self._exporter_port = port_of(host, exporter)

    def scrape_config(self, job, instance):
        return {"job_name": job, "metrics_path": "/snmp", "params": {"module": ["switch"], "target": [self._address]},
                "static_configs": [{"targets": [f"127.0.0.1:{self._exporter_port}"], "labels": {"instance": instance}}]}
