import contextlib
import os
import re
import signal

import pytest

from lab.terminal import Terminal
from lab.wait import wait_until

LEAVE_SCREEN = "\x1b[?1049l"


@pytest.fixture
def top():
    with contextlib.closing(Terminal("--demo")) as terminal:
        wait_until(lambda: "SIMULATED" in terminal.frame(), "the first frame")
        yield terminal


def test_it_shows_the_congested_port_and_follows_the_window(top):
    congested = r"mlx5_5/1 +ACTIVE +100 Gb/s +6\d[.\d]* Gb/s +6\d[.\d]* Gb/s +0 +[78][.\d]*% p3 +0% +[78][.\d]*%"
    wait_until(lambda: re.search(congested, top.frame()), "the congested port's line")
    top.resize(5)
    top.process.send_signal(signal.SIGWINCH)
    wait_until(lambda: top.frame().count("\n") == 4, "a frame of five lines")
    top.resize(40)
    os.write(top.keyboard, b"p")
    wait_until(lambda: "mlx5_7/1" in top.frame() and "queue pairs" in top.frame(), "all ports and the processes")
    assert "simulated node" in top.frame() and "No such device" not in top.frame()


@pytest.mark.parametrize("ending", ["q", signal.SIGINT, signal.SIGTERM])
def test_it_restores_the_terminal(top, ending):
    assert top.state() != top.settings
    os.write(top.keyboard, b"q") if ending == "q" else top.process.send_signal(ending)
    wait_until(lambda: top.read().endswith(LEAVE_SCREEN), "the screen to be left")
    assert top.process.wait(30) == 0
    assert top.state() == top.settings


def test_without_a_terminal_it_names_the_alternative(host):
    refused = host.cli("top", "--demo", check=False)
    assert refused.status == 2 and b"counters --interval" in refused.stderr
