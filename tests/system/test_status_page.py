from html.parser import HTMLParser

from lab.wait import wait_until


class Page(HTMLParser):
    def __init__(self, daemon):
        super().__init__()
        self.tags, self.texts, self.links = [], [], []
        response = daemon.get("/")
        assert response.headers["Content-Type"] == "text/html; charset=utf-8"
        self.feed(response.body.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        if self.tags and self.tags[-1] != "style" and data.strip():
            self.texts.append(data)

    def place_of(self, text):
        return next(index for index, shown in enumerate(self.texts) if text in shown)


def test_the_verdict_comes_first_then_evidence_ports_pauses_growth_and_timeline(host, start_daemon):
    page = Page(start_daemon(host, "--demo"))
    order = ["simulated-node: warning", "SIMULATED", "symbol errors in 12m", "Next: Clean and reseat", "ACTIVE",
             "Time paused", "port_symbol_errors", "firing: RdmaSymbolErrors"]
    places = [page.place_of(text) for text in order]
    assert places == sorted(places)
    assert page.tags.count("svg") == 8 and page.tags.count("rect") >= 8 * 14
    assert page.links == ["metrics", "api/v1/diagnose"]


def test_text_from_a_device_stays_text(sysfs, serve):
    name = "<img src=x onerror=alert(1)>"
    port = sysfs.add_device(name).port()
    daemon = serve({"rules": {"RdmaPortDown": {"for": "0s"}}})
    port.set_up(False)
    wait_until(lambda: daemon.scrape().alerts("RdmaPortDown"), "the alert")
    page = Page(daemon)
    assert f"{name}/1" in page.texts and f"critical: RdmaPortDown on {name}/1" in page.texts
    assert "img" not in page.tags
