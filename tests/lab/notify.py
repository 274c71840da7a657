"""A stand-in for systemd's notification socket."""

import contextlib
import re
import socket

import pytest


@contextlib.contextmanager
def notifications(path):
    """Listens at `path`, and gives a function that waits for a notification with the wanted text."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(re.sub("^@", "\0", str(path)))
        manager.settimeout(30)

        def hear(wanted):
            for _ in range(100):
                if wanted in (message := manager.recv(4096).decode()):
                    return message
            pytest.fail(f"no notification had {wanted!r}")

        yield hear
