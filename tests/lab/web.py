"""Certificates and logins for --web.config.file."""

import json
import ssl

from lab import tools

# bcrypt, at its lowest cost, of "open sesame".
HASH = "$2b$04$hv6dBL7ufiDMISc.BPfjWewZmCycqZMAYeVsvE.O20OdApiIkHrnG"
TLS = {"cert_file": "server.crt", "key_file": "server.key"}
MUTUAL = TLS | {"client_ca_file": "client.crt", "client_auth_type": "RequireAndVerifyClientCert"}


class Site:
    def __init__(self, host):
        self.host, self.folder = host, host.scratch()
        self.file = self.folder / "web.yml"
        for name in ("server", "client", "stranger"):
            self.issue(name)

    def issue(self, name):
        self.host.run([tools.installed("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
                       "ec_paramgen_curve:P-256", "-nodes", "-days", "2", "-subj", f"/CN={name}", "-addext",
                       "subjectAltName=IP:127.0.0.1", "-keyout", self.folder / f"{name}.key",
                       "-out", self.folder / f"{name}.crt"])

    def configure(self, **config):
        self.file.write_text(json.dumps(config))

    def trust(self, client=None):
        context = ssl.create_default_context(cafile=self.folder / "server.crt")
        if client:
            context.load_cert_chain(self.folder / f"{client}.crt", self.folder / f"{client}.key")
        return context
