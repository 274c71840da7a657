"""A real Prometheus scrapes the daemon."""

from lab.exposition import Exposition
from lab.prometheus import Prometheus, promtool_complaints


def test_growing_symbol_errors_become_an_alert_in_prometheus(host, sysfs, serve):
    port = sysfs.add_device("mlx5_0", counters={"symbol_error": 40}).port()
    sysfs.add_device("mlx5_1", link_layer="Ethernet")
    daemon = serve()
    prometheus = Prometheus(host, daemon.port)
    prometheus.wait_for('rdmawatch_port_symbol_errors_total{device="mlx5_0"} == 40')
    assert prometheus.query("rdmawatch_alert == 1") == []

    for _ in range(5):
        port.add("counters/symbol_error", 100)
        daemon.wait_for_polls("counters", "mlx5_0", count=1)
    ((labels, _),) = prometheus.wait_for('rdmawatch_alert{rule="RdmaSymbolErrors",severity="critical"} == 1')
    assert (labels["device"], labels["port"]) == ("mlx5_0", "1")
    prometheus.wait_for('rdmawatch_baseline_delta{device="mlx5_0",counter="port_symbol_errors"} == 500')
    assert [value for _, value in prometheus.query("up")] == [1]
    assert promtool_complaints(daemon.scrape()) == ""


def test_promtool_does_complain():
    assert "_total" in promtool_complaints(Exposition(b"# HELP a Help.\n# TYPE a counter\na 1\n"))
