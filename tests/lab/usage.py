"""What a process on the host uses, from /proc."""

import os
import re
import time
from pathlib import Path


def _status(pid: int, field: str) -> int:
    return int(re.findall(rf"^{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)[0])


def resident_mb(pid: int) -> float:
    return _status(pid, "VmRSS") * 1024 / 1e6


def anonymous_mb(pid: int) -> float:
    return _status(pid, "RssAnon") * 1024 / 1e6


def peak_mb(pid: int) -> float:
    return _status(pid, "VmHWM") * 1024 / 1e6


def threads(pid: int) -> int:
    return _status(pid, "Threads")


def descriptors(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


class CpuMeter:
    """CPU time since it was made, to the nanosecond. Unlike a sum of schedstat files, it keeps threads that ended."""

    def __init__(self, pid: int) -> None:
        # What clock_getcpuclockid(3) returns, which Python lacks.
        self._clock = ~pid << 3 | 2
        self._start = time.clock_gettime(self._clock)

    def seconds(self) -> float:
        return time.clock_gettime(self._clock) - self._start
