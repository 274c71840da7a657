"""The record that the library in tests/ports/ keeps of every request."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ENTRY = struct.Struct("=dQQIIIIHHHHBBBBBB18s")
CLASSES = {"smp": (0x01, 0x81), "sa": (0x03,), "performance": (0x04,), "vendor": (0x0a,)}
KINDS = {number: kind for kind, numbers in CLASSES.items() for number in numbers}
OUTCOMES = ("passed", "status", "redirected", "late", "silent", "vl15", "wrong_p_key", "wrong_m_key",
            "wrong_vendor_key", "wrong_sl", "wrong_address", "other_subnet")
HARMS = (None, "set", "foreign_vendor", "other_attribute", "clears_counters", "resets_peak", "latched_page",
         "module_bus", "stray_bytes", "fec_not_offered")
# Attributes of SMPs.
NODE_INFO, PORT_INFO, P_KEY_TABLE, FORWARDING_TABLE, SM_INFO = 0x11, 0x15, 0x16, 0x19, 0x20


class Request(NamedTuple):
    time: float  # as time.monotonic
    node: str | None  # None if nobody is known to be there
    key: int  # the M_Key or the vendor key
    modifier: int  # for a register, its id
    qp: int
    smps_open: int  # in that process, this request included
    open_at_node: int  # likewise, of this class
    attribute: int
    lid: int
    p_key: int
    port: int  # the one asked about, or else the one addressed
    management_class: int
    method: int
    sl: int
    page: int  # PPCNT's group, PDDR's page, MTMP's sensor or MFSM's tachometer
    outcome: str  # "passed" means that ibsim or the responder got it
    harm: str | None
    device: str
    kind: str  # a key of CLASSES, or "other"


class Journal:
    def __init__(self, path: Path, names: dict[int, str]) -> None:
        self._path, self._names = path, names

    def __len__(self) -> int:
        return self._path.stat().st_size // ENTRY.size

    def read(self, start: int) -> Iterator[Request]:
        size = (len(self) - start) * ENTRY.size
        with open(self._path, "rb") as file:
            file.seek(start * ENTRY.size)
            entries = file.read(size)
        for time, guid, *middle, outcome, harm, device in ENTRY.iter_unpack(entries):
            yield Request._make((time, self._names.get(guid), *middle, OUTCOMES[outcome], HARMS[harm],
                                 device.rstrip(b"\0").decode(), KINDS.get(middle[9], "other")))
