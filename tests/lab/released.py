"""The samples of what each release stored."""

import contextlib
import sqlite3

from lab import tools

RELEASED = tools.ROOT / "tests/released"


def restore(host, sample):
    """A state folder with that store in it."""
    state = host.scratch()
    with contextlib.closing(sqlite3.connect(state / "rdmawatch.db")) as database:
        database.executescript((RELEASED / sample).read_text())
        # As if it had been written just now, since the past is kept only so long.
        (age,) = database.execute("SELECT unixepoch() * 1000 - max(at) FROM events").fetchone()
        age -= age % 300_000
        for table, column in [("events", "at"), ("history", "start"), ("totals", "seen")]:
            database.executescript(f"UPDATE {table} SET {column} = {column} + {age}")
    return state
