"""Stands in for a daemon that probes, which a demo never does: an exposition whose counters grow by the clock."""

import http.server
import threading
import time

SLOW, DEAD = "10.0.0.7", "10.0.0.8"
# Of each second's 100 answers, so many took at most so long.
BUCKETS = {"2.5e-05": 0, "5e-05": 100, "+Inf": 100}
SENT = {"rc": 100, "ud": 125}


def samples(seconds):
    """As (name without the prefix, labels, value)."""
    port = {"device": "mlx5_0", "port": "1"}
    path = port | {"peer": SLOW}
    yield from [("build_info", {}, 1), ("devices", {}, 1), ("simulated", {}, 0),
                ("probe_up", path, 1), ("probe_up", port | {"peer": DEAD}, 0),
                ("probe_usual_round_trip_seconds", path, 2e-05),
                ("alert", port | {"peer": DEAD, "rule": "RdmaProbeFailing", "severity": "warning"}, 1)]
    for transport, sent in SENT.items():
        labels = path | {"transport": transport}
        yield "probe_sent_total", labels, sent * seconds
        yield "probe_lost_total", labels, (sent - BUCKETS["+Inf"]) * seconds
        for limit, count in BUCKETS.items():
            yield "probe_round_trip_seconds_bucket", labels | {"le": limit}, count * seconds
    # Most drivers do not know the switch's side.
    for priority in range(8):
        yield "pfc_enabled", port | {"netdev": "eth0", "side": "host", "priority": priority}, int(priority == 3)


class Prober:
    """With other `samples` it stands in for something else, whose names have that `prefix`."""

    def __init__(self, samples=samples, prefix="rdmawatch_"):
        started = time.monotonic()

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "text/plain; version=0.0.4")
                self.end_headers()
                for name, labels, value in samples(time.monotonic() - started):
                    pairs = ",".join(f'{key}="{text}"' for key, text in labels.items())
                    self.wfile.write(f"{prefix}{name}{{{pairs}}} {value}\n".encode())

            def log_message(self, *_):
                pass

        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
