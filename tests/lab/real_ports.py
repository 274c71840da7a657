"""What real ports do and ibsim does not, by way of the library in tests/ports/."""

import contextlib
import dataclasses
import errno
import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lab import tools
from lab.ibsim import Subnet
from lab.port_journal import CLASSES, SM_INFO, Journal, Request
from lab.port_modes import MODES, Mode
from lab.port_responder import Responder
from lab.port_scenario import NodeName, Scenario, Settings

OWN_DEVICE = "ibsim0"
BUSY = 1
NO_SUBNET_MANAGEMENT = 0x400
DEFAULT_PREFIX = 0xfe80 << 48
VIOLATIONS = ("wrong_p_key", "wrong_m_key", "wrong_vendor_key", "wrong_sl", "wrong_address")


def library() -> Path:
    path = Path(os.environ.get("RDMAWATCH_PORTS_LIBRARY", tools.BUILD / "libreal_ports.so")).resolve()
    if not path.is_file():
        tools.cannot_run(f"{path} is not built; run scripts/test.sh")
    return path


def grouped(number: int) -> str:
    return number.to_bytes(8, "big").hex(":", 2)


class Fault(contextlib.AbstractContextManager["Fault"]):
    """Lasts until `end`, or to the end of a `with`."""

    def __init__(self, scenario: Scenario, *rules: Settings) -> None:
        self._scenario, self._rules = scenario, rules
        with scenario.changing():
            scenario.document["rules"] += rules

    def end(self) -> None:
        with self._scenario.changing():
            self._scenario.document["rules"] = [
                rule for rule in self._scenario.document["rules"] if rule not in self._rules]

    def __exit__(self, *_: object) -> None:
        self.end()


class RealPorts:
    """A change holds from the next request on, in running processes too. A node of None means all nodes.

    Faults choose their requests by `node`, `switches` (True or False), `port` (the one asked about, or else the one
    addressed), `kind` ("smp", "sa", "performance" or "vendor"), `attribute` and `modifier`. They are limited by
    `first` requests or by `seconds`, which each process counts from the first request that the fault chooses.
    """

    def __init__(self, subnet: Subnet) -> None:
        self._folder = subnet.host.scratch()
        self._scenario = Scenario(self._folder, subnet.topology_file.read_text(errors="surrogateescape"))
        self.nodes = self._scenario.nodes
        self.phy = Responder(self._scenario)
        self._journal = Journal(self._scenario.journal, {node.guid: name for name, node in self.nodes.items()})
        self._start = 0
        self._rule_ids = itertools.count()
        self._device(OWN_DEVICE)
        subnet.layer = library(), [f"REAL_PORTS={self._scenario.path}"]

    def together(self) -> contextlib.AbstractContextManager[None]:
        """The changes within take effect at once, and the file is written once."""
        return self._scenario.changing()

    # Time and refusal

    def delay(self, latency: float, node: NodeName | None = None, *, one_at_a_time: bool = False,
              **choice: Any) -> Fault:
        """With `one_at_a_time`, requests queue at each node. An answer after the sender's timeout is lost."""
        return Fault(self._scenario, self._rule(node, **choice) | {"delay": latency, "one_at_a_time": one_at_a_time})

    def silence(self, node: NodeName | None = None, **choice: Any) -> Fault:
        """The sender waits out its timeout. A silent switch still passes on what is meant for others."""
        return Fault(self._scenario, self._rule(node, **choice) | {"silent": True})

    def refuse(self, status: int, node: NodeName | None = None, **choice: Any) -> Fault:
        return Fault(self._scenario, self._rule(node, **choice) | {"status": status})

    def busy(self, node: NodeName | None = None, **choice: Any) -> Fault:
        return self.refuse(BUSY, node, **choice)

    def hold_master(self, seconds: float, node: NodeName | None = None) -> Fault:
        """SMInfo and the SA each answer only that long after they are first asked, as when OpenSM is routing."""
        return Fault(self._scenario,
                     self._rule(node, kind="smp", attribute=SM_INFO, seconds=seconds) | {"hold": True},
                     self._rule(node, kind="sa", seconds=seconds) | {"hold": True})

    def limit_smps(self, in_flight: int | None) -> None:
        """Drops those beyond the limit. One is in flight until its sender has read the answer."""
        with self.together():
            self._scenario.document["vl15_capacity"] = in_flight

    # Addresses and keys

    def redirect(self, node: NodeName, *, qp: int = 0x48, q_key: int = 0x1234abcd, sl: int = 0, p_key: int = 0xffff,
                 lid: int | None = None) -> None:
        """The performance agent answers only there. The LID is the node's own, unless given."""
        self._scenario.set(node, redirect_qp=qp, redirect_q_key=q_key, redirect_sl=sl, redirect_p_key=p_key,
                           redirect_lid=lid)

    def end_redirect(self, node: NodeName) -> None:
        self._scenario.unset(node, None, "redirect_qp", "redirect_lid")

    def service_level(self, node: NodeName | None, sl: int) -> None:
        """Paths to the node have it, and the node's agents hear no other. The SA is exempt."""
        with self.together():
            self._scenario.set(node, service_level=sl)
            paths = self._scenario.document["paths"]
            if node is None:
                paths[:] = [{"service_level": sl}, *(path for path in paths if "port_guid" in path)]
            else:
                found = self._scenario.node(node)
                paths += [{"port_guid": guid, "service_level": sl} for guid in set(map(found.port_guid, found.peers))]

    def p_keys(self, node: NodeName | None, keys: Sequence[int], port: int | None = None) -> None:
        """Replaces the manager's table, on a switch that of port 0. The manager does not learn of it."""
        self._scenario.set(node, port, p_keys=list(keys))

    def keys(self, node: NodeName | None, port: int | None = None, *, m_key: int | None = None,
             vendor_key: int | None = None) -> None:
        """0 removes one. GeneralInfo is also answered without a key, since NVIDIA's tools ask for it so."""
        self._scenario.set(node, port, m_key=m_key, vendor_key=vendor_key)

    def write_key_files(self) -> Path:
        """Writes OpenSM's guid2mkey, guid2vskey and neighbors as things are now. The folder is always the same."""
        folder = self._folder / "opensm"
        folder.mkdir(exist_ok=True)
        cabled = [(node, port) for node in self.nodes.values() for port in node.peers]
        for file, kind in ("guid2mkey", "m_key"), ("guid2vskey", "vendor_key"):
            keys = {node.port_guid(port): self._scenario.value(node, 0 if node.is_switch else port, kind) or 0
                    for node, port in cabled}
            (folder / file).write_text("".join(f"{guid:#018x} {key:#018x}\n\n" for guid, key in keys.items()))
        (folder / "neighbors").write_text("".join(
            f"{node.port_guid(port):#018x}:{port} {self.nodes[far].port_guid(far_port):#018x}:{far_port}\n\n"
            for node, port in cabled for far, far_port in [node.peers[port]]))
        return folder

    # What nodes and ports are

    def mode(self, node: NodeName | None, port: int | None, mode: Mode | str) -> None:
        """One end: a `Mode` or a name in MODES."""
        mode = MODES[mode] if isinstance(mode, str) else mode
        with self.together():
            self._scenario.set(node, port, **mode.fields())
            settings = self._scenario.settings(node)
            for key, bits in mode.capabilities().items():
                settings[key] = bits | settings.get(key, 0) | self._scenario.settings(None).get(key, 0)

    def cable(self, node: NodeName, port: int, near: Mode | str, far: Mode | str | None = None) -> None:
        """Both ends. The far one runs as the near one does, and is of the same kind unless given."""
        near, far = (MODES[mode] if isinstance(mode, str) else mode for mode in (near, far or near))
        with self.together():
            self.mode(node, port, near)
            self.mode(*self._scenario.node(node).peers[port], dataclasses.replace(far, active=near.active))

    def identity(self, node: NodeName | None, *, vendor_id: int | None = None, device_id: int | None = None,
                 firmware: str | None = None, psid: str | None = None) -> None:
        version = zip(("major", "minor", "patch"), map(int, firmware.split("."))) if firmware else ()
        self._scenario.set(node, None, vendor_id=vendor_id, device_id=device_id, psid=psid, **dict(version))

    # The host's own devices, beside OWN_DEVICE

    def add_adapter(self, name: str, *, lid: int = 7, manager_lid: int = 3, prefix: int = DEFAULT_PREFIX,
                    active: bool = True, board_id: str = "MT_0000000223", pci: str | None = None) -> None:
        """On another subnet, where only its own port answers."""
        count = len(self._scenario.document["devices"])
        guid = 0x2c90300f00000 + 16 * count
        self._device(
            name, guid=guid, lid=lid, manager_lid=manager_lid, prefix=prefix,
            files={"node_guid": grouped(guid), "sys_image_guid": grouped(guid), "board_id": board_id,
                   "device/uevent": f"DRIVER=mlx5_core\nPCI_SLOT_NAME={pci or f'0000:{0x20 + count:02x}:00.0'}"},
            port_files={"lid": hex(lid), "sm_lid": hex(manager_lid), "gids/0": f"{grouped(prefix)}:{grouped(guid)}",
                        "state": "4: ACTIVE" if active else "1: DOWN",
                        "phys_state": "5: LinkUp" if active else "2: Polling"})

    def add_nvswitch_bridge(self, known_by: str = "board_id") -> list[str]:
        """Known by its "board_id" or by its four "functions". The names sort before OWN_DEVICE."""
        names = [f"ibp5s0f{function}" for function in range({"board_id": 1, "functions": 4}[known_by])]
        for function, name in enumerate(names):
            self.add_adapter(name, lid=1, manager_lid=1, pci=f"0000:05:00.{function}",
                             board_id="NVD0000000079" if known_by == "board_id" else "MT_0000000937")
        return names

    def virtual_function(self, name: str = OWN_DEVICE) -> None:
        """Makes the device one, or adds one on the simulated subnet."""
        self._device(name, capabilities=NO_SUBNET_MANAGEMENT, refuses_smps=True)
        if name != OWN_DEVICE:
            # With the GUID of another port, it would be the data port of a multi-plane adapter.
            guid = 0x2c90300e00000 + 16 * len(self._scenario.document["devices"])
            self._device(name, port_files={"gids/0": f"{grouped(DEFAULT_PREFIX)}:{grouped(guid)}"})

    def multi_plane(self, name: str = "smi0") -> None:
        """OWN_DEVICE takes no SMPs, and the new device nothing else."""
        self.virtual_function()
        self._device(name, refuses_gmps=True)

    def deny(self, name: str = OWN_DEVICE, error: int = errno.EACCES) -> None:
        """Opening fails as in libibumad, with -EIO and the cause in errno. An error of 0 allows it again."""
        self._device(name, open_error=error)

    # The record

    def forget(self) -> None:
        """What follows counts only the requests from now on."""
        self._start = len(self._journal)

    def requests(self, **wanted: object) -> list[Request]:
        """Those whose fields have these values."""
        assert set(wanted) <= set(Request._fields)
        return [request for request in self._journal.read(self._start)
                if all(getattr(request, field) == value for field, value in wanted.items())]

    def count(self, **wanted: object) -> int:
        return len(self.requests(**wanted)) if wanted else len(self._journal) - self._start

    def peak_smps(self) -> int:
        """The most that one process had open, dropped ones included."""
        return max((request.smps_open for request in self.requests(kind="smp")), default=0)

    def peak_at_node(self, **wanted: object) -> int:
        """The most of one class that one process had open at one node."""
        return max((request.open_at_node for request in self.requests(**wanted)), default=0)

    def violations(self) -> list[Request]:
        return [request for request in self.requests() if request.outcome in VIOLATIONS]

    def harm(self) -> list[Request]:
        return [request for request in self.requests() if request.harm]

    def _rule(self, node: NodeName | None, *, switches: bool | None = None, port: int | None = None,
              kind: str | None = None, attribute: int | None = None, modifier: int | None = None,
              first: int | None = None, seconds: float | None = None) -> Settings:
        return {"id": next(self._rule_ids), "node": None if node is None else self._scenario.node(node).guid,
                "switches": switches, "port": port, "classes": CLASSES[kind] if kind else None,
                "attribute": attribute, "modifier": modifier, "first": first, "seconds": seconds}

    def _device(self, name: str, **settings: Any) -> None:
        for key in settings.keys() & {"files", "port_files"}:
            settings[key] = [{"path": path, "text": text} for path, text in settings[key].items()]
        with self.together():
            devices = self._scenario.document["devices"]
            if all(device["name"] != name for device in devices):
                devices.append({"name": name})
            next(device for device in devices if device["name"] == name).update(settings)
