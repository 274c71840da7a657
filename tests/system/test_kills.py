"""`kill -9` at random moments while baselines are being saved. RDMAWATCH_KILLS sets how often."""

import concurrent.futures
import contextlib
import itertools
import os
import random
import sqlite3
import time

KILLS = int(os.environ.get("RDMAWATCH_KILLS", 20))
SAVERS = 2


def baselines(daemon):
    return {baseline["name"] for baseline in daemon.ask("baseline", "list", "--json").json()["baselines"]}


def test_no_baseline_that_was_reported_saved_is_lost(sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    daemon, serials = serve(), itertools.count()
    kept, saved, cut_short = {"initial"}, 0, 0

    def save_until_killed():
        names = []
        # The store takes 200 baselines.
        while len(names) < 40:
            name = f"b{next(serials)}"
            result = daemon.ask("baseline", "save", name, check=False)
            if result.status != 0:
                assert daemon.process.wait(timeout=5) == -9, result
                break
            names.append(name)
        return names

    for kill in range(1, KILLS + 1):
        port.write("counters/port_xmit_discards", kill)
        daemon.wait_for_value("baseline_delta", kill, counter="port_transmit_discards")
        # The time of a save scales the wait, so that the kill meets saves on any disk.
        started = time.monotonic()
        daemon.ask("baseline", "save", "first", "--replace")
        delay = random.uniform(0, 4) * (time.monotonic() - started)
        with concurrent.futures.ThreadPoolExecutor(SAVERS) as pool:
            savers = [pool.submit(save_until_killed) for _ in range(SAVERS)]
            time.sleep(delay)
            daemon.process.kill()
            confirmed = {"first", *(name for saver in savers for name in saver.result())}
        cut_short += (daemon.state_dir / "rdmawatch.db-journal").exists()
        saved += len(confirmed)

        found = baselines(daemon.start())
        assert found >= kept | confirmed, f"after kill {kill}"
        assert not list(daemon.state_dir.glob("*set-aside*")) and not daemon.scrape().alerts("RdmaStoreFailing")
        # One that was not confirmed may be there or not, but never in part.
        for name in found - kept:
            growth = daemon.ask("baseline", "diff", "initial", name, "--json").json()["growth"]
            assert [(row["counter"], row["growth"]) for row in growth] == [("port_transmit_discards", kill)], name
        kept = kept | confirmed - {"first"} if len(kept) < 100 else kept
        for name in found - kept - {"first"}:
            daemon.ask("baseline", "delete", name)

    daemon.stop()
    print(f"{KILLS} kills, {cut_short} of them within a transaction; {saved} baselines confirmed")
    with contextlib.closing(sqlite3.connect(daemon.state_dir / "rdmawatch.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
