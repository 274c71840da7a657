"""Writes Prometheus's blocks directly. Series of one shape share their chunks, so billions of samples take seconds.

The server still decodes every sample that a query touches. Only its reading from disk is less than a real one's.
"""

import json
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from crc32c import crc32c  # type: ignore[import]

SAMPLES_IN_A_CHUNK = 120
Labels = tuple[tuple[str, str], ...]


class Shape(NamedTuple):
    """A sample every `step` seconds, with the value for that time."""

    step: int
    value: Callable[[int], float]


def unsigned(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + unsigned(number >> 7)


def checked(data: bytes) -> bytes:
    return data + struct.pack(">I", crc32c(data))


def section(count: int, entries: Iterable[bytes]) -> bytes:
    body = struct.pack(">I", count) + b"".join(entries)
    return struct.pack(">I", len(body)) + checked(body)


def text(value: str) -> bytes:
    return unsigned(len(value.encode())) + value.encode()


def chunk(times: range, value: Callable[[int], float]) -> bytes:
    """In the XOR encoding, with every change written in full."""
    def bits_of(data: bytes) -> str:
        return "".join(f"{byte:08b}" for byte in data)

    values = [int.from_bytes(struct.pack(">d", value(time)), "big") for time in times]
    bits = bits_of(struct.pack(">H", len(times)) + unsigned(2000 * times[0])) + f"{values[0]:064b}"
    for index in range(1, len(values)):
        change = values[index] ^ values[index - 1]
        bits += bits_of(unsigned(1000 * times.step)) if index == 1 else "0"
        bits += f"11{change:075b}" if change else "0"
    bits += "0" * (-len(bits) % 8)
    data = int(bits, 2).to_bytes(len(bits) // 8, "big")
    return unsigned(len(data)) + checked(b"\x01" + data)


def add_chunks(chunks: bytearray, shape: Shape, since: int, until: int) -> bytes:
    """Returns how the index refers to them."""
    times = range(since, until, shape.step)
    parts = [times[first:first + SAMPLES_IN_A_CHUNK] for first in range(0, len(times), SAMPLES_IN_A_CHUNK)]
    entry, before = unsigned(len(parts)), 0
    for part in parts:
        entry += unsigned(1000 * shape.step if before else 2000 * part[0]) + unsigned(1000 * (part[-1] - part[0]))
        entry += unsigned(2 * (len(chunks) - before) if before else len(chunks))
        before = len(chunks)
        chunks += chunk(part, shape.value)
    return entry


def write_blocks(folder: Path, series: dict[Labels, Shape], spans: list[tuple[int, int]]) -> None:
    """One block for each span of seconds. The labels of a series are sorted."""
    ordered = sorted(series)
    pairs = {pair for labels in ordered for pair in labels}
    symbols = {word: unsigned(number) for number, word in enumerate(sorted({word for pair in pairs for word in pair}))}
    codes = {pair: symbols[pair[0]] + symbols[pair[1]] for pair in pairs}
    heads = [(unsigned(len(labels)) + b"".join(map(codes.__getitem__, labels)), series[labels]) for labels in ordered]
    members: dict[tuple[str, str], list[int]] = defaultdict(list, {("", ""): list(range(len(ordered)))})
    for number, labels in enumerate(ordered):
        for pair in labels:
            members[pair].append(number)

    for since, until in spans:
        chunks = bytearray(b"\x85\xbd\x40\xdd\x01\0\0\0")
        tails = {shape: add_chunks(chunks, shape, since, until) for shape in set(series.values())}
        index = bytearray(b"\xba\xaa\xd7\x00\x02") + section(len(symbols), map(text, symbols))
        series_at, ids = len(index), []
        for head, shape in heads:
            index += bytes(-len(index) % 16)
            ids.append(struct.pack(">I", len(index) // 16))
            entry = head + tails[shape]
            index += unsigned(len(entry)) + checked(entry)
        index += bytes(-len(index) % 4)
        postings_at, table = len(index), []
        for (name, value), numbers in sorted(members.items()):
            table.append(b"\x02" + text(name) + text(value) + unsigned(len(index)))
            index += section(len(numbers), map(ids.__getitem__, numbers))
        contents = struct.pack(">6Q", 5, series_at, 0, 0, postings_at, len(index))
        index += section(len(table), table) + checked(contents)

        block = folder / f"{since:026d}"
        (block / "chunks").mkdir(parents=True)
        (block / "chunks/000001").write_bytes(chunks)
        (block / "index").write_bytes(index)
        (block / "meta.json").write_text(json.dumps({
            "version": 1, "ulid": block.name, "minTime": 1000 * since, "maxTime": 1000 * until,
            "compaction": {"level": 1, "sources": [block.name]}}))
