"""Whatever other clients do, polling goes on, an honest scrape is answered, and memory is bounded."""

import base64
import collections
import concurrent.futures
import contextlib
import http.client
import os
import resource
import signal
import socket
import ssl
import struct
import threading
import time

import pytest

from lab import tools, topology, usage
from lab.exposition import Exposition
from lab.fabric import FabricDaemon
from lab.ibsim import Subnet
from lab.wait import wait_until
from lab.web import TLS, Site

CROWD, MOST_CONNECTIONS = 1000, 128
# The promise is 1 s. This leaves room for a busy machine, and is still short of the 10 s that end a stalled request.
PATIENCE = 8
# A connection in the middle of a handshake takes some 140 kB.
MOST_GROWTH_MB, MOST_GROWTH_WITH_TLS_MB = 8, 32
LOGIN = "prometheus:open sesame"
# At the usual cost of 10, so that a check takes as long as in the field.
USERS = {"prometheus": "$2b$10$JVx5FkXnyFlWNUi2oz1tXeBEoMGQPLQUTOuOUltzja/sNvWpzb1ae"}


def get(daemon, context=None, login=None, source="127.0.0.1"):
    """Status and body of a scrape on a new connection."""
    address = {"host": "127.0.0.1", "port": daemon.port, "timeout": 30, "source_address": (source, 0)}
    connection = http.client.HTTPSConnection(**address, context=context) if context \
        else http.client.HTTPConnection(**address)
    with contextlib.closing(connection):
        headers = {"Authorization": "Basic " + base64.b64encode(login.encode()).decode()} if login else {}
        connection.request("GET", "/metrics", headers=headers)
        response = connection.getresponse()
        return response.status, response.read()


class Witness:
    """An honest scraper. `set_counter` changes what `metric` must come to show."""

    def __init__(self, daemon, set_counter, metric="port_transmit_discards_total", context=None, login=None):
        self.daemon, self._set_counter, self._metric = daemon, set_counter, metric
        self._context, self._login, self._count, self._slowest = context, login, 0, 0
        self.expect_new_reading()
        self._memory, self._descriptors = usage.peak_mb(daemon.process.pid), usage.descriptors(daemon.process.pid)

    def scrape(self):
        started = time.monotonic()
        status, body = get(self.daemon, self._context, self._login)
        self._slowest = max(self._slowest, time.monotonic() - started)
        assert status == 200
        return Exposition(body)

    def expect_new_reading(self):
        self._count += 1
        self._set_counter(self._count)
        wait_until(lambda: self._count in [sample.value for sample in self.scrape().select(self._metric)],
                   "a new reading", timeout=PATIENCE)

    def expect_service(self):
        self._slowest, pid = 0, self.daemon.process.pid
        for _ in range(3):
            self.expect_new_reading()
        growth = usage.peak_mb(pid) - self._memory
        print(f"the slowest honest scrape took {self._slowest * 1e3:.0f} ms; peak memory grew by {growth:.1f} MB")
        assert self._slowest < PATIENCE
        assert growth < (MOST_GROWTH_WITH_TLS_MB if self._context else MOST_GROWTH_MB)
        # A reading under way holds a few.
        assert usage.descriptors(pid) <= self._descriptors + MOST_CONNECTIONS + 8


@contextlib.contextmanager
def repeating(action, threads=1):
    """Gives a count of the action's results."""
    stop, results = threading.Event(), collections.Counter()

    def repeat():
        while not stop.is_set():
            results[action()] += 1

    with concurrent.futures.ThreadPoolExecutor(threads) as pool:
        running = [pool.submit(repeat) for _ in range(threads)]
        try:
            yield results
        finally:
            stop.set()
            for thread in running:
                thread.result()


def connect(daemon, source="127.0.0.1"):
    return socket.create_connection(("127.0.0.1", daemon.port), timeout=30, source_address=(source, 0))


def send(connection, data):
    with contextlib.suppress(ConnectionError):
        connection.sendall(data)


@pytest.fixture
def crowd():
    """Opens connections that each say the same and then stay."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < 3 * CROWD:
        tools.cannot_run(f"the limit on open files is {hard}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 3 * CROWD), hard))
    with contextlib.ExitStack() as connections:
        def one(daemon, greeting):
            connection = connections.enter_context(connect(daemon))
            send(connection, greeting)
            return connection

        yield lambda daemon, greeting=b"", count=CROWD: [one(daemon, greeting) for _ in range(count)]
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@pytest.fixture
def set_counter(sysfs):
    port = sysfs.add_device("mlx5_0").port()
    return lambda value: port.write("counters/port_xmit_discards", value)


@pytest.fixture
def witness(set_counter, serve):
    return Witness(serve(), set_counter)


@pytest.fixture
def site(host):
    site = Site(host)
    site.configure(tls_server_config=TLS, basic_auth_users=USERS)
    return site


@pytest.fixture
def guarded(host, sysfs, set_counter, site, start_daemon):
    daemon = start_daemon(host, "--sysfs-root", sysfs.root, "--web.config.file", site.file, ready=False)
    return Witness(daemon, set_counter, context=site.trust(), login=LOGIN)


def client_hello(site):
    outgoing = ssl.MemoryBIO()
    with pytest.raises(ssl.SSLWantReadError):
        site.trust().wrap_bio(ssl.MemoryBIO(), outgoing, server_hostname="127.0.0.1").do_handshake()
    return outgoing.read()


@pytest.mark.parametrize("requests", [0, 1, 100], ids=["silent", "deaf", "deaf and insistent"])
def test_idle_connections(witness, crowd, requests):
    crowd(witness.daemon, b"GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n" * requests)
    witness.expect_service()


def test_dribbling_connections(witness, crowd):
    connections = crowd(witness.daemon, b"GET /metrics HTTP/1.1\r\nPadding: " + b"x" * 7000)

    def dribble():
        for connection in connections:
            send(connection, b"x")
        time.sleep(0.02)

    with repeating(dribble):
        witness.expect_service()


@pytest.mark.parametrize("start, status", [
    (b"GET /", 431), (b"GET /metrics HTTP/1.1\r\nPadding: ", 431),
    (b"POST /metrics HTTP/1.1\r\nContent-Length: 16777216\r\n\r\n", 413),
    (b"POST /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1000000\r\n", 413),
], ids=["path", "header", "body", "chunked body"])
def test_oversized_requests(witness, start, status):
    # Twice the bound on memory, so that keeping even one would show.
    request = start + b"x" * (2 * MOST_GROWTH_MB << 20)

    def ask():
        with connect(witness.daemon) as connection:
            send(connection, request)
            return int(connection.recv(64).split()[1])

    with repeating(ask, threads=2) as statuses:
        wait_until(statuses.total, "an answer")
        witness.expect_service()
    assert statuses.keys() == {status}


def test_failed_handshakes(guarded, site):
    hello, distrust = client_hello(site), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    log = guarded.daemon.log_lines()

    def fail_in_four_ways():
        for opening in (b"GET /metrics HTTP/1.1\r\n\r\n", hello[:5] + b"\xff" * len(hello), hello):
            with connect(guarded.daemon) as connection, contextlib.suppress(ConnectionError):
                connection.sendall(opening)
                assert b"rdmawatch_" not in connection.recv(65536)
        with pytest.raises(ssl.SSLCertVerificationError):
            get(guarded.daemon, distrust)

    with repeating(fail_in_four_ways, threads=2) as rounds:
        wait_until(lambda: rounds.total() >= 25, "100 failed handshakes")
        guarded.expect_service()
    assert len(guarded.daemon.log_lines()) - len(log) < 10, "strangers can fill the log"


def test_handshakes_that_stall(guarded, site, crowd):
    hello = client_hello(site)
    crowd(guarded.daemon, hello[:-1])
    crowd(guarded.daemon, hello)
    guarded.expect_service()


def test_of_a_crowd_of_handshakes_only_those_with_room_cost_a_signature(guarded, site, crowd):
    def answered(connection):
        with contextlib.suppress(ConnectionError):
            return bool(connection.recv(1))
        return False

    os.kill(guarded.daemon.process.pid, signal.SIGSTOP)
    try:
        connections = crowd(guarded.daemon, client_hello(site), count=3 * MOST_CONNECTIONS)
    finally:
        os.kill(guarded.daemon.process.pid, signal.SIGCONT)
    assert list(map(answered, connections)) == [False] * 2 * MOST_CONNECTIONS + [True] * MOST_CONNECTIONS


def test_a_flood_of_handshakes_that_goes_on_displaces_no_other_client(guarded, site):
    hello, waiting = client_hello(site), collections.deque()

    def knock():
        waiting.append(connect(guarded.daemon, source="127.0.0.2"))
        # Closing then leaves no port in TIME_WAIT.
        waiting[-1].setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        send(waiting[-1], hello)
        if len(waiting) > 3 * MOST_CONNECTIONS:
            waiting.popleft().close()
        time.sleep(0.0002)

    with repeating(knock) as knocks:
        wait_until(lambda: knocks.total() > CROWD, "the flood")
        guarded.expect_service()
    for connection in waiting:
        connection.close()


def test_a_flood_of_wrong_passwords(guarded, site):
    context = site.trust()
    with repeating(lambda: get(guarded.daemon, context, f"prometheus:{os.urandom(8).hex()}")[0], 12) as statuses:
        wait_until(lambda: statuses[401] and statuses[429], "the queue of checks to be full")
        guarded.expect_service()
    assert statuses.keys() == {401, 429}


def test_a_first_login_gets_past_another_clients_wrong_passwords(host, sysfs, site, start_daemon):
    daemon = start_daemon(host, "--sysfs-root", sysfs.root, "--web.config.file", site.file, ready=False)
    context = site.trust()
    with repeating(lambda: get(daemon, context, "prometheus:wrong", source="127.0.0.2")[0], 12) as statuses:
        wait_until(lambda: statuses[429], "that client's share of the checks to be taken")
        assert get(daemon, context, LOGIN)[0] == 200


def test_connections_do_not_take_the_descriptors_that_polling_needs(set_counter, serve, crowd):
    witness = Witness(serve(launcher=["prlimit", "--nofile=64"]), set_counter)
    crowd(witness.daemon)
    witness.expect_service()
    # Whether a reading meets a full table is chance; whether the table is full is not.
    assert usage.descriptors(witness.daemon.process.pid) <= 64 - 8
    witness.daemon.ask("baseline", "save", "crowded")
    assert [sample for sample in witness.scrape().select("source_errors_total") if sample.value] == []


def test_a_spell_without_any_descriptor_raises_no_alert_and_passes(set_counter, serve):
    at_once = {rule: {"for": "0s"} for rule in ("RdmaPortDown", "RdmaDeviceMissing")}
    witness = Witness(serve({"rules": at_once}), set_counter)
    daemon = witness.daemon
    limits = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (0, limits[1]))
    with connect(daemon) as waiting:
        waiting.sendall(b"GET /-/healthy HTTP/1.0\r\n\r\n")
        daemon.wait_for_log("Too many open files")
        # No reading to count polls by: this spans five of them.
        time.sleep(0.5)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, limits)
        assert waiting.recv(64).split()[1] == b"200"
    witness.expect_service()
    assert daemon.log_lines("RdmaPortDown") + daemon.log_lines("RdmaDeviceMissing") == []


def test_the_fabric_daemon_is_guarded_in_the_same_way(site, crowd):
    with contextlib.closing(Subnet(topology.small())) as subnet:
        subnet.start_manager()
        with contextlib.closing(FabricDaemon(subnet, "--web.config.file", site.file)) as daemon:
            daemon.start(ready=False)
            witness = Witness(daemon, lambda value: subnet.set_counters("S2", 1, PortXmitDiscards=value),
                              "fabric_port_transmit_discards_total", site.trust(), LOGIN)
            assert [get(daemon, site.trust(), login)[0] for login in (None, "prometheus:wrong")] == [401, 401]
            crowd(daemon, client_hello(site)[:-1])
            witness.expect_service()
