"""The HTTP endpoints, and the limits that keep a careless client from starving Prometheus."""

import contextlib
import gzip
import http.client
import select
import socket
import time

import pytest

from lab.exposition import Exposition
from lab.machine import Response
from lab.wait import wait_until

MOST_CONNECTIONS = 128
REQUEST_DEADLINE = 10


@pytest.fixture
def daemon(sysfs, serve):
    sysfs.add_device("mlx5_0")
    return serve()


@pytest.fixture
def connect(daemon):
    with contextlib.ExitStack() as connections:
        yield lambda: connections.enter_context(socket.create_connection(("127.0.0.1", daemon.port), timeout=30))


def is_closed(connection):
    """Whether the server has hung up. Anything it said before that is thrown away."""
    try:
        while select.select([connection], [], [], 0)[0]:
            if not connection.recv(65536):
                return True
    except ConnectionResetError:
        return True
    return False


def answer_to(connection, request):
    connection.sendall(request)
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Response(response.status, response.headers, response.read())


@pytest.mark.parametrize("path, status", [
    ("/", 200), ("/-/healthy", 200), ("/-/ready", 200), ("/metrics?x=1", 200), ("/nothing", 404)])
def test_paths(daemon, path, status):
    assert daemon.get(path).status == status


def test_content_type(daemon):
    assert daemon.get("/metrics").headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"


@pytest.mark.parametrize("accepted, compressed", [
    (None, False), ("identity", False), ("gzip;q=0", False), ("gzip", True), ("br, GZIP;q=0.5", True)])
def test_gzip_only_when_asked(daemon, accepted, compressed):
    response = daemon.get("/metrics", {"Accept-Encoding": accepted} if accepted else {})
    assert response.headers["Content-Encoding"] == ("gzip" if compressed else None)
    assert Exposition(gzip.decompress(response.body) if compressed else response.body).value("port_up") == 1


def test_a_connection_serves_many_requests(connect):
    connection = connect()
    for _ in range(3):
        assert Exposition(answer_to(connection, b"GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n").body).value("port_up") == 1


@pytest.mark.parametrize("request_bytes, status", [
    (b"POST /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: 0\r\n\r\n", 405),
    (b"\x00\xff not http\r\n\r\n", 400),
    (b"GET /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: 1000000000\r\n\r\n", 413),
    (b"GET /metrics HTTP/1.1\r\nHost: a\r\nPadding: " + b"x" * 7000 + b"\r\n\r\n", 200),
    (b"GET /metrics HTTP/1.1\r\nHost: a\r\nPadding: " + b"x" * 9000 + b"\r\n\r\n", 431),
], ids=["post", "garbage", "large body", "headers within the cap", "headers over the cap"])
def test_odd_requests_get_a_status_and_harm_nothing(daemon, connect, request_bytes, status):
    assert answer_to(connect(), request_bytes).status == status
    assert daemon.scrape().value("port_up") == 1


def test_silent_and_trickling_clients_are_dropped_at_the_deadline(daemon, connect):
    started = time.monotonic()
    silent, trickling = connect(), connect()
    trickling.sendall(b"GET /metrics HTTP/1.1\r\nPadding: ")

    def trickle():
        assert daemon.get("/-/healthy").status == 200
        with contextlib.suppress(ConnectionError):
            trickling.sendall(b"x")
        return is_closed(trickling)

    wait_until(trickle, "the trickling client to be dropped", timeout=3 * REQUEST_DEADLINE, pause=0.25)
    assert time.monotonic() - started > REQUEST_DEADLINE - 1
    wait_until(lambda: is_closed(silent), "the silent client to be dropped")


def test_at_the_cap_the_longest_idle_connection_makes_room(daemon, connect):
    idle = [connect() for _ in range(MOST_CONNECTIONS)]
    assert daemon.scrape().value("port_up") == 1
    wait_until(lambda: is_closed(idle[0]), "the oldest connection to be dropped")
    # Had the deadline dropped it, the next one would be gone too.
    assert answer_to(idle[1], b"GET /-/healthy HTTP/1.1\r\nHost: a\r\n\r\n").status == 200


def test_a_port_in_use_is_reported(host, sysfs, daemon):
    folder, address = host.scratch(), f"127.0.0.1:{daemon.port}"
    result = host.cli("serve", "--sysfs-root", sysfs.root, "--listen", address, "--state-dir", folder,
                      "--socket", folder / "socket", check=False)
    assert result.status > 0
    assert address.encode() in result.stderr and b"in use" in result.stderr
