"""`rdmawatch serve` under test, on the host or in a guest."""

import json
import re
import signal
import time

from lab.exposition import Exposition
from lab.wait import wait_until

SOURCES = ("inventory", "state", "counters", "driver_counters", "ethtool", "optics")


class Daemon:
    """Serves on a free loopback port. Its config, state and socket are its own and outlast a restart.

    A `launcher` from lab.privileges goes before the command, and becomes `user` by itself.
    """

    def __init__(self, machine, *args, config=None, interval="100ms", user=None, launcher=(), state_dir=None):
        self.machine, self.args, self.user = machine, args, user
        self._interval, self._launcher = interval, launcher
        folder = machine.scratch(user)
        self.config_path, self.socket = folder / "config.yaml", folder / "socket"
        self.state_dir = state_dir or folder / "state"
        self.process = self.port = None
        self.configure(config or {})

    def configure(self, config):
        """Write the config file: a dict goes on top of short intervals and no boot grace, a string goes as it is."""
        if isinstance(config, dict):
            intervals = {source: self._interval for source in SOURCES} | config.get("intervals", {})
            # JSON is YAML.
            config = json.dumps({"boot_grace": "0s", **config, "intervals": intervals}, indent=2)
        self.machine.write(self.config_path, config)

    def start(self, ready=True):
        self.process = self.machine.start(
            [*self._launcher, self.machine.rdmawatch, "serve", "--config", self.config_path, "--listen", "127.0.0.1:0",
             "--state-dir", self.state_dir, "--socket", self.socket, *self.args],
            user=None if self._launcher else self.user)
        self.port = int(self.wait_for_log(r"listening on 127\.0\.0\.1:(\d+)")[1])
        if ready:
            wait_until(lambda: self.get("/-/ready").status == 200, "the daemon to be ready")
        return self

    def stop(self):
        """End it with SIGTERM, which must be a clean exit, and return how many seconds that took."""
        started = time.monotonic()
        self.process.signal(signal.SIGTERM)
        status = self.process.wait()
        assert status == 0, f"exit status {status} after SIGTERM"
        return time.monotonic() - started

    def reload(self, config):
        self.configure(config)
        self.process.signal(signal.SIGHUP)

    def ask(self, *args, **options):
        """Run a command against this daemon's socket."""
        return self.machine.cli(*args, "--socket", self.socket, **options)

    def get(self, path, headers=None):
        return self.machine.get(self.port, path, headers)

    def scrape(self):
        response = self.get("/metrics")
        assert response.status == 200
        return Exposition(response.body)

    def log_lines(self, text=""):
        return [line for line in self.process.output().splitlines() if text in line]

    def wait_for_log(self, pattern):
        def search():
            status = self.process.poll()
            match = re.search(pattern, self.process.output())
            assert match or status is None, f"the daemon exited with status {status}"
            return match

        return wait_until(search, f"a log line matching {pattern!r}")

    def wait_until(self, condition, what, timeout=30):
        """Return the first scrape that meets the condition."""
        return wait_until(lambda: condition(scrape := self.scrape()) and scrape, what, timeout)

    def wait_for_value(self, metric, value, /, **labels):
        seen = None

        def matches(scrape):
            nonlocal seen
            seen = scrape.value(metric, **labels)
            return seen == value

        try:
            return self.wait_until(matches, f"{metric}{labels} to be {value}")
        except AssertionError as error:
            raise AssertionError(f"{error}; it was {seen}") from None

    def wait_for_polls(self, source, device, count=3):
        """Return a scrape from `count` successful readings later: how a test shows that nothing happens."""
        def last_success(scrape):
            return scrape.value("source_last_success_timestamp_seconds", source=source, device=device)

        scrape = self.scrape()
        for _ in range(count):
            before = last_success(scrape)
            scrape = self.wait_until(lambda s: last_success(s) not in (None, before), f"a new reading of {source}")
        return scrape

    def close(self):
        """Print the log, which pytest shows for a failed test, and fail if the daemon crashed or will not stop."""
        if self.process is None:
            return
        try:
            self.stop()
        finally:
            self.process.kill()
            print(self.process.output())
