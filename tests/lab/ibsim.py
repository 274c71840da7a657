"""A simulated InfiniBand subnet: ibsim, real OpenSMs, and commands that run on one of its hosts."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from lab import tools
from lab.host import Host
from lab.machine import Result
from lab.topology import Topology
from lab.wait import wait_until

PROMPT = b"sim> "
SWITCH_INFO = 0x12


class Subnet:
    """Runs until `close`. A node is named as in the topology; a client runs on the first adapter by default.

    The simulator takes ten clients at a time, and one that was killed keeps its place.
    """

    def __init__(self, topology: Topology | Path) -> None:
        simulator = tools.unpacked("ibsim/usr/bin/ibsim")
        self._library = next(tools.unpacked("umad2sim/usr/lib").rglob("libumad2sim.so"))
        self._socket = f"rdmawatch-{uuid.uuid4().hex}"
        self.host = Host()
        self._folder = self.host.scratch()
        text = topology.read_text(errors="surrogateescape") if isinstance(topology, Path) else topology.text()
        self._first_adapter = re.findall(r'^Ca\s+\d+ "([^"]*)"', text, re.M)[0]
        self.topology_file = file = self._folder / "topology"
        file.write_text(text, errors="surrogateescape")
        # A library that goes in front of ibsim's, and its environment.
        self.layer: tuple[Path, Sequence[str]] | None = None
        self._log = self._folder / "ibsim.log"
        with open(self._log, "wb") as log:
            self._simulator = subprocess.Popen(
                [simulator, "-s", *capacity(text), file], stdin=subprocess.PIPE, stdout=log, stderr=log, bufsize=0,
                env={**os.environ, "IBSIM_SOCKNAME": self._socket})
        try:
            self._wait_for_prompt(0)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        # Clients first: they hang if the simulator goes before them.
        self.host.close()
        self._simulator.kill()
        self._simulator.communicate()

    def console(self, *commands: str) -> None:
        """Each command has taken effect when this returns."""
        assert self._simulator.stdin
        for command in commands:
            offset = self._log.stat().st_size
            self._simulator.stdin.write(command.encode() + b"\n")
            answer = self._wait_for_prompt(offset)
            assert not re.search(r"^# ", answer, re.M), f"ibsim refused {command}: {answer}"

    def set_counters(self, node: str, port: int, attribute: str = "PortCounters", **values: int) -> None:
        self.console(*(f'PerformanceSet "{node}"[{port}] {attribute}.{key}={value}' for key, value in values.items()))

    @contextlib.contextmanager
    def watching(self) -> Iterator[Callable[[int], int]]:
        """Gives a function that counts the requests for an attribute that have reached a node since."""
        self.console("Verbose 1")
        offset = self._log.stat().st_size
        yield lambda attribute: self._log.read_bytes().count(b"packet (attr %#x mod" % attribute, offset)
        self.console("Verbose 0")

    def file(self, content: str | bytes) -> Path:
        path: Path = self.host.scratch() / "file"
        self.host.write(path, content)
        return path

    def launcher(self, node: str | None = None, bare: bool = False) -> list[str]:
        """What goes before a command to put it on that node, behind the `layer` unless it is `bare`.

        The library keeps a fake sysfs in the working folder.
        """
        libraries, variables = str(self._library), [f"SIM_HOST={node or self._first_adapter}"]
        if self.layer and not bare:
            libraries, variables = f"{self.layer[0]}:{libraries}", [*self.layer[1], *variables]
        return ["env", f"--chdir={self._folder}", f"LD_PRELOAD={libraries}", f"IBSIM_SOCKNAME={self._socket}",
                *variables]

    def tool(self, name: str, *args: object, on: str | None = None, check: bool = True) -> Result:
        """Runs a command of infiniband-diags."""
        return self.host.run([*self.launcher(on), tools.installed(name), *args], check=check)

    def fabric(self, *args: object, on: str | None = None, check: bool = True) -> Result:
        """Runs `rdmawatch fabric`."""
        return self.host.run([*self.launcher(on), self.host.rdmawatch, "fabric", *args], check=check)

    def join_group(self, node: str, mgid: str, port_gid: str, manager_lid: int) -> None:
        script = Path(__file__).with_name("join_group.py")
        self.host.run([*self.launcher(node, bare=True), sys.executable, "-I", script, manager_lid, mgid, port_gid])

    def start_manager(self, *args: object, on: str | None = None, settings: Sequence[str] = ()) -> "Manager":
        """A master. A standby comes from its `add_standby`."""
        manager = Manager(self, args, on, settings)
        manager.wait_for_log("SUBNET UP")
        return manager

    def _wait_for_prompt(self, offset: int) -> str:
        def answer() -> bytes:
            status = self._simulator.poll()
            with open(self._log, "rb") as log:
                log.seek(offset)
                output = log.read()
            assert status is None, f"ibsim exited with status {status}: {output[-2000:]!r}"
            return output if PROMPT in output else b""

        return wait_until(answer, "ibsim's prompt", timeout=120, pause=0.002).decode(errors="replace")


class Manager:
    """An OpenSM that keeps the topology's LIDs and sweeps only when told to or on a trap, so that faults last.

    `settings` are lines of its config file.
    """

    def __init__(self, subnet: Subnet, args: Sequence[object], node: str | None, settings: Sequence[str]) -> None:
        self.subnet = subnet
        folder = subnet.host.scratch()
        self._log = folder / "opensm.log"
        self._log.touch()
        self._config = subnet.file("\n".join(["force_log_flush TRUE", *settings, ""]))
        self.process = subnet.host.start([
            *subnet.launcher(node, bare=True), f"OSM_TMP_DIR={folder}", f"OSM_CACHE_DIR={folder}",
            tools.unpacked("opensm/usr/sbin/opensm"), "--config", self._config, "--log_file", self._log,
            "--sweep", "0", *args])

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def wait_for_log(self, text: str, count: int = 1) -> None:
        def logged() -> bool:
            assert self.process.poll() is None, f"OpenSM exited: {self.process.output()}{self.log()[-2000:]}"
            return self.log().count(text) >= count

        wait_until(logged, f"OpenSM to log {text!r}", timeout=90, pause=0.01)

    @contextlib.contextmanager
    def reconfiguring(self) -> Iterator[None]:
        """Around a change that raises a trap: waits until the manager has dealt with it."""
        sweeps = self.log().count("SUBNET UP")
        yield
        self.wait_for_log("SUBNET UP", sweeps + 1)

    def add_standby(self, on: str, priority: int, settings: Sequence[str] = ()) -> "Manager":
        """Returns once each knows of the other. Unless `settings` say otherwise, it polls only once.

        A newcomer's trap makes the master ask it for SMInfo, which OpenSM ignores until it has discovered its own
        port. A kernel would time the request out; the simulator does not, and the master's sweep would never end.
        So the master is held until the newcomer has got as far as a switch.
        """
        with self.reconfiguring(), self.subnet.watching() as requests, self.process.paused():
            standby = Manager(self.subnet, ["--priority", priority, "--verbose"], on,
                              ["sminfo_polling_timeout 3600000", *settings])
            wait_until(lambda: requests(SWITCH_INFO), "the standby to discover its own port", pause=0.005)
        standby.wait_for_log("Entering STANDBY")
        wait_until(lambda: "Detected SM" in standby.log().partition("Entering STANDBY")[2], "its poll", pause=0.005)
        return standby

    def hand_over(self, standby: "Manager") -> None:
        """Lowers the master's `sm_priority`.

        The standby must not find out by a poll: it would send a trap, the simulator would drop the TrapRepress, and
        its first sweep as master would wait for that for ever.
        """
        self._config.write_text(self._config.read_text() + "sm_priority 0\n")
        self.process.signal(signal.SIGHUP)
        self.wait_for_log("Entering STANDBY")
        standby.wait_for_log("SUBNET UP")

    def kill(self) -> None:
        self.process.kill()


def capacity(topology: str) -> list[str]:
    """The simulator's options for tables of the right size: it clears them all at its start."""
    nodes = re.findall(r"^(Switch|Ca|Hca|Rt)\s+(\d+)", topology, re.M)
    switches, ports = sum(kind == "Switch" for kind, _ in nodes), sum(int(count) + 1 for _, count in nodes)
    return ["-N", str(len(nodes) + 1), "-S", str(switches + 1), "-P", str(ports + 1)]
