"""What a process on the host uses, from /proc."""

import os
import re
from pathlib import Path


def _status(pid: int, field: str) -> int:
    return int(re.findall(rf"^{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)[0])


def resident_mb(pid: int) -> float:
    return _status(pid, "VmRSS") * 1024 / 1e6


def peak_mb(pid: int) -> float:
    return _status(pid, "VmHWM") * 1024 / 1e6


def threads(pid: int) -> int:
    return _status(pid, "Threads")


def descriptors(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


class CpuMeter:
    """CPU time since it was made. schedstat counts nanoseconds, where stat counts ticks of 10 ms."""

    def __init__(self, pid: int) -> None:
        self._tasks = Path(f"/proc/{pid}/task")
        self._start = self._read()

    def seconds(self) -> float:
        now = self._read()
        assert now.keys() >= self._start.keys(), "a thread ended, and took its time with it"
        return (sum(now.values()) - sum(self._start.values())) / 1e9

    def _read(self) -> dict[str, int]:
        return {task.name: int((task / "schedstat").read_text().split()[0]) for task in self._tasks.iterdir()}
