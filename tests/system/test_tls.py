"""--web.config.file: TLS, client certificates and logins."""

import base64
import http.client
import ssl

import pytest

from lab.prometheus import Prometheus
from lab.web import HASH, MUTUAL, TLS, Site


def status_of(daemon, context, login=None):
    connection = http.client.HTTPSConnection("127.0.0.1", daemon.port, timeout=30, context=context)
    try:
        headers = {"Authorization": "Basic " + base64.b64encode(login.encode()).decode()} if login else {}
        connection.request("GET", "/metrics", headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


@pytest.fixture
def site(host):
    return Site(host)


@pytest.fixture
def guarded(host, sysfs, site, start_daemon):
    def start(**config):
        sysfs.add_device("mlx5_0")
        site.configure(**config)
        return start_daemon(host, "--sysfs-root", sysfs.root, f"--web.config.file={site.file}", ready=False)

    return start


def test_prometheus_scrapes_with_a_client_certificate_and_a_login(host, site, guarded):
    daemon = guarded(tls_server_config=MUTUAL, basic_auth_users={"prometheus": HASH})
    files = {"ca_file": "server.crt", "cert_file": "client.crt", "key_file": "client.key"}
    prometheus = Prometheus(host, config={"global": {"scrape_interval": "1s"}, "scrape_configs": [{
        "job_name": "rdmawatch", "scheme": "https", "static_configs": [{"targets": [f"127.0.0.1:{daemon.port}"]}],
        "tls_config": {key: str(site.folder / name) for key, name in files.items()},
        "basic_auth": {"username": "prometheus", "password": "open sesame"}}]})
    assert prometheus.wait_for('rdmawatch_port_up{device="mlx5_0"}')[0][1] == 1
    assert daemon.ask("check").status == 0


def test_only_a_known_client_certificate_gets_in(site, guarded):
    daemon = guarded(tls_server_config=MUTUAL)
    for client in (None, "stranger"):
        with pytest.raises(OSError):
            status_of(daemon, site.trust(client))
    assert status_of(daemon, site.trust("client")) == 200


def test_only_the_right_login_gets_in_and_only_while_it_is_listed(site, guarded):
    daemon = guarded(tls_server_config=TLS, basic_auth_users={"a": HASH, "b": HASH})
    logins = [None, "a:open sesame", "a:open sesame", "a:wrong", "a:", "nobody:open sesame", "no colon"]
    assert [status_of(daemon, site.trust(), login) for login in logins] == [401, 200, 200, 401, 401, 401, 401]
    site.configure(tls_server_config=TLS, basic_auth_users={"b": HASH})
    assert status_of(daemon, site.trust(), "a:open sesame") == 401


def test_a_renewed_certificate_is_served_and_a_broken_change_is_not(site, guarded):
    daemon = guarded(tls_server_config=TLS, basic_auth_users={"a": HASH})
    old = site.trust()
    assert status_of(daemon, old) == 401
    site.issue("server")
    renewed = site.trust()
    assert status_of(daemon, renewed) == 401
    with pytest.raises(ssl.SSLCertVerificationError):
        status_of(daemon, old)

    (site.folder / "server.key").write_text("half a key")
    assert status_of(daemon, renewed) == 401
    site.file.write_text("")
    assert status_of(daemon, renewed) == 401
    assert len(daemon.log_lines("the old web config stays")) == 2


@pytest.mark.parametrize("config, cause", [
    ({"tls_server_config": TLS | {"cipher_suites": []}}, "cipher_suites: rdmawatch does not support"),
    ({"tls_server_config": TLS | {"client_ca_file": "client.crt"}}, "go together"),
    ({"tls_server_config": TLS | {"key_file": "client.key"}}, "client.key: key values mismatch"),
    ({"tls_server_config": TLS | {"cert_file": "absent.crt"}}, "absent.crt: No such file"),
    ({"tls_config": TLS}, "nearest valid key is 'tls_server_config'"),
    ({"basic_auth_users": {"a": "open sesame"}}, "not a bcrypt hash"),
])
def test_a_bad_web_config_is_refused_with_its_cause(host, sysfs, site, config, cause):
    site.configure(**config)
    refused = host.cli("serve", "--listen", "127.0.0.1:0", "--sysfs-root", sysfs.root, "--state-dir", host.scratch(),
                       "--socket", host.scratch() / "socket", "--web.config.file", site.file, check=False)
    assert refused.status == 2 and cause in refused.stderr.decode() and b"open sesame" not in refused.stderr


def test_a_broken_web_config_fails_a_reload_and_holds_up_no_renewal(site, guarded):
    daemon = guarded(tls_server_config=TLS)
    site.file.write_text("tls_server_config: [")
    refused = daemon.ask("config", "reload", check=False)
    assert refused.status != 0 and site.file.name in refused.stderr.decode()
    site.issue("server")
    assert status_of(daemon, site.trust()) == 200
