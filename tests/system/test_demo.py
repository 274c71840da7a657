"""--demo: a simulated node whose faults alert by the default rules."""

from lab.prometheus import promtool_complaints

EXPECTED_RULES = {"RdmaSymbolErrors", "RdmaPfcPauseGrowth", "RdmaEcnMarking"}


def test_demo_alerts_within_a_minute_and_says_that_it_is_simulated(host, start_daemon):
    # An empty file, so that the default intervals and rules apply.
    daemon = start_daemon(host, "--demo", config="\n")
    scrape = daemon.wait_until(lambda s: EXPECTED_RULES <= {a["rule"] for a in s.alerts()}, "the alerts", timeout=60)

    assert scrape.value("simulated") == 1
    assert len(scrape.select("port_up")) == 8
    assert scrape.label_values("port_info", "link_layer") == {"InfiniBand", "Ethernet"}
    assert len({alert["device"] for alert in scrape.alerts()}) < 8
    for alert in scrape.alerts("RdmaPfcPauseGrowth"):
        labels = {key: alert[key] for key in ("device", "port", "priority")}
        assert any(scrape.value(f"pfc_pause_frames_{way}_total", **labels) for way in ("received", "sent"))
    assert promtool_complaints(scrape) == ""
    assert b"simulated" in daemon.get("/").body.lower()


def test_demo_alerts_are_logged_and_marked(host, start_daemon):
    daemon = start_daemon(host, "--demo", config="\n")
    daemon.wait_until(lambda s: s.alerts("RdmaSymbolErrors"), "the alert", timeout=60)
    (line,) = daemon.log_lines("RdmaSymbolErrors")
    assert "simulated" in line.lower()


def test_demo_leaves_a_real_store_alone(host, sysfs, serve):
    sysfs.add_device("mlx5_0")
    daemon = serve()
    daemon.stop()
    before = {file: file.read_bytes() for file in daemon.state_dir.iterdir()}
    assert before

    daemon.args = ["--demo"]
    assert daemon.start().scrape().value("simulated") == 1
    daemon.stop()
    assert {file: file.read_bytes() for file in before} == before
