"""How the fleet commands reach Prometheus, and what they say when they cannot."""

import base64
import contextlib
import http.server
import json
import socket
import threading
import time

import pytest

from lab.remote_write import Receiver, encode
from lab.host import Host
from lab.web import HASH, MUTUAL, TLS, Site

PASSWORD = "open sesame"
CLAIMS = "ok:", "No cable had", "no fault seen"
COMMANDS = [["status"], ["cables", "--since", "1m"], ["incident", "--nodes", "gpu1", "--around", "1m"]]


def one_node():
    samples = encode((time.time() - age, 1) for age in range(300, -60, -15))
    return [({"__name__": "rdmawatch_" + name, "job": "rdmawatch", "instance": "gpu1:19879"}, samples)
            for name in ("build_info", "devices")]


@pytest.fixture(scope="module")
def servers():
    with contextlib.closing(Host()) as host:
        yield host


@pytest.fixture(scope="module")
def plain(servers):
    server = Receiver(servers)
    server.write(one_node())
    return server


@pytest.fixture(scope="module")
def guarded(servers):
    """Prometheus with TLS, a login and a path prefix: its URL, and its certificate."""
    site = Site(servers)
    site.configure(tls_server_config=TLS, basic_auth_users={"ops": HASH})
    server = Receiver(servers, f"--web.config.file={site.file}", "--web.route-prefix=/hpc/prom")
    url = f"https://127.0.0.1:{server.port}/hpc/prom"
    login = {"Authorization": "Basic " + base64.b64encode(f"ops:{PASSWORD}".encode()).decode()}
    server.write(one_node(), url, login, site.trust())
    return url, site.folder / "server.crt"


class Gateway(http.server.ThreadingHTTPServer):
    """Stands before a Prometheus. `change` turns the request's headers and the real answer into a status and a body."""

    def __init__(self, host, server, change):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                form = self.rfile.read(int(self.headers["Content-Length"])).decode()
                status, body = change(self.headers, json.loads(host.get(server.port, f"{self.path}?{form}").body))
                self.send_response(status)
                if status == 302:
                    self.send_header("Location", "/login")
                self.end_headers()
                self.wfile.write(body.encode() if isinstance(body, str) else json.dumps(body).encode())

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


@pytest.fixture
def gateway(host, plain):
    with contextlib.ExitStack() as stack:
        def start(change):
            front = stack.enter_context(Gateway(host, plain, change))
            stack.callback(front.shutdown)
            return front.url

        yield start


@pytest.fixture
def file(host):
    def write(content):
        path = host.scratch() / "file"
        host.write(path, content)
        return path

    return write


def assert_reached(host, *args):
    assert host.cli("fleet", "status", "--json", *args).json()["nodes"] == 1


def assert_refused(host, message, *args):
    """By every command, with a status that no script takes for health."""
    for command in COMMANDS:
        result = host.cli("fleet", *command, *args, check=False)
        assert message in result.stderr.decode() and PASSWORD not in result.stderr.decode()
        assert result.stdout == b"" and result.status in ([3] if command == ["status"] else [1, 2])


@pytest.mark.parametrize("saved", [PASSWORD, PASSWORD + "\n", f"\ufeff{PASSWORD}\r\n\r\n"])
def test_tls_a_login_and_a_prefix_with_a_password_as_editors_save_it(host, guarded, file, saved):
    url, certificate = guarded
    assert_reached(host, "--prometheus", url + "/", "--ca-file", certificate, "--user", "ops",
                   "--password-file", file(saved))


def test_the_config_can_hold_it_all_and_a_flag_overrides_it(host, guarded, file):
    url, certificate = guarded
    config = file(json.dumps({"fleet": {"prometheus": url, "ca_file": str(certificate), "user": "ops",
                                        "password_file": str(file(PASSWORD))}}))
    assert_reached(host, "--config", config)
    assert_refused(host, "refused the login (HTTP 401)", "--config", config, "--password-file", file("wrong"))


def test_a_client_certificate(host, file):
    site = Site(host)
    site.configure(tls_server_config=MUTUAL)
    server = Receiver(host, f"--web.config.file={site.file}")
    settings = {"prometheus": f"https://127.0.0.1:{server.port}", "ca_file": f"{site.folder}/server.crt"}
    server.write(one_node(), settings["prometheus"], context=site.trust("client"))
    assert_refused(host, "cannot ask Prometheus", "--config", file(json.dumps({"fleet": settings})))
    settings |= {"cert_file": f"{site.folder}/client.crt", "key_file": f"{site.folder}/client.key"}
    assert_reached(host, "--config", file(json.dumps({"fleet": settings})))


@pytest.mark.parametrize("saved", ["abc.123", "abc.123\r\n", "Bearer abc.123\n"])
def test_a_token_and_a_header(host, gateway, file, saved):
    url = gateway(lambda headers, answer: (200, answer) if (headers["Authorization"], headers["X-Scope-OrgID"])
                  == ("Bearer abc.123", "hpc") else (403, "no"))
    assert_reached(host, "--prometheus", url, "--token-file", file(saved), "--header", "X-Scope-OrgID: hpc")
    assert_refused(host, "refused the login (HTTP 403)", "--prometheus", url, "--token-file", file(saved))


@pytest.mark.parametrize("saved", ["", "one\ntwo\n", "abc".encode("utf-16")])
def test_a_token_file_that_is_not_one_line_is_named(host, plain, file, saved):
    path = file(saved)
    assert_refused(host, f"{path}: it must hold one line", "--prometheus", plain.url, "--token-file", path)


def test_each_mistake_in_reaching_a_guarded_server_has_its_message(host, guarded):
    url, certificate = guarded
    assert_refused(host, "its certificate is not trusted", "--prometheus", url)
    assert_refused(host, "wants a login (HTTP 401)", "--prometheus", url, "--ca-file", certificate)
    assert_refused(host, "check the URL, its scheme and its path", "--prometheus", url.replace("https", "http"))
    assert_refused(host, "may not hold a login", "--prometheus", url.replace("//", f"//ops:{PASSWORD}@"))


def test_a_wrong_url(host, plain, file):
    assert_refused(host, "pass --prometheus URL", "--config", file("{}"))
    assert_refused(host, "is not a URL", "--prometheus", plain.url + "/graph?g0.expr=up")
    assert_refused(host, "(HTTP 404: 404 page not found)", "--prometheus", plain.url + "/prometheus")
    assert_refused(host, ": TLS", "--prometheus", plain.url.replace("http", "https"))


def test_a_server_that_is_down_or_hangs(host, file):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        config = file(json.dumps({"fleet": {"prometheus": f"127.0.0.1:{server.getsockname()[1]}", "timeout": "100ms"}}))
        assert_refused(host, "Connection refused", "--config", config)
        server.listen()
        assert_refused(host, "timed out", "--config", config)


@pytest.mark.parametrize("status, body, message", [
    (200, "<html>Grafana</html>", "does not answer as Prometheus does (HTTP 200: <html>"),
    (200, '{"status":"success","data":{"result":[', "does not answer as Prometheus does"),
    (302, "", "points to /login (HTTP 302)"),
    (502, "Bad Gateway", "(HTTP 502: Bad Gateway)")])
def test_something_else_answers(host, gateway, status, body, message):
    assert_refused(host, message, "--prometheus", gateway(lambda *_: (status, body)))


def test_a_query_that_the_server_refuses(host):
    server = Receiver(host, "--query.max-samples=1")
    server.write(one_node())
    assert_refused(host, "refused a query: query processing would load too many samples", "--prometheus", server.url)


@pytest.mark.parametrize("mark", [{"warnings": ["store eu-1 is down"]}, {"isPartial": True}], ids=str)
def test_a_partial_answer_claims_nothing(host, gateway, mark):
    url = gateway(lambda _, answer: (200, answer | mark))
    for command, status in zip(COMMANDS, [3, 1, 0]):
        result = host.cli("fleet", *command, "--prometheus", url, check=False)
        assert "Not seen: Prometheus gave a partial answer" in result.text and result.status == status
        assert not result.text.startswith(CLAIMS)


def test_no_data_is_no_health(host, plain):
    assert_refused(host, "has no data of rdmawatch", "--prometheus", plain.url, "--label", "cluster=other")
    result = host.cli("fleet", "cables", "--since", "20d", "--until", "19d", "--prometheus", plain.url, check=False)
    assert result.status == 1 and b"before its retention" in result.stderr


def test_a_label_is_text_in_a_query(host, plain):
    assert_refused(host, "has no data of rdmawatch", "--prometheus", plain.url, "--label", 'job=x"} or up{a="\\')
