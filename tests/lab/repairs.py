"""`maintenance` and `verify` against either daemon."""

import json
import os
import pty
import select
import subprocess
from collections.abc import Callable
from typing import Any

from lab.daemon import Daemon
from lab.wait import wait_until

HOSTILE_TEXT = '<b>"&port=*%0a\\\x1b[2J\nrdmawatch_up 1'


def announce(daemon: Daemon, *names: str, duration: str = "1h", reason: str = "cable swap") -> Any:
    return daemon.ask("maintenance", "start", *names, "--for", duration, "--reason", reason, "--json").json()["started"]


def in_maintenance(daemon: Daemon) -> list[str]:
    return sorted(work["subject"] for work in daemon.ask("maintenance", "list", "--json").json()["maintenance"])


def timeline(daemon: Daemon, *args: str) -> list[str]:
    return [event["message"] for event in daemon.ask("events", *args, "--json").json()["events"]]


def check(daemon: Daemon, *args: str) -> Any:
    return daemon.ask("check", *args, "--json", check=False).json()


def verify(daemon: Daemon, *args: str) -> tuple[int, Any]:
    """The exit status and the report of the shortest watch."""
    result = daemon.ask("verify", *args, "--for", "1s", "--json", check=False, timeout=40)
    assert result.stdout, result
    return result.status, result.json()


def verify_while(daemon: Daemon, disturb: Callable[[], object], *args: str) -> tuple[int, Any]:
    """The same of a long watch, which `disturb` must end. Its progress on a terminal tells when it has begun."""
    screen, line = pty.openpty()
    command = [daemon.machine.rdmawatch, "verify", *args, "--for", "1h", "--json", "--socket", daemon.socket]
    with open(screen, "rb", buffering=0) as shown, open(line, "wb") as terminal, \
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal) as process:
        def progress() -> bytes:
            return os.read(screen, 65536) if select.select([shown], [], [], 0)[0] else b""

        try:
            wait_until(lambda: b"] watching " in progress(), "the watch to begin")
            disturb()
            output, _ = process.communicate(timeout=15)
        finally:
            process.kill()
    return process.returncode, json.loads(output or "null")
