"""The files of `scan -o DIR`, and node descriptions that try to be more than text."""

import csv
import json
import re
from html.parser import HTMLParser
from typing import NamedTuple

import pytest

from lab import ib_diags, topology
from lab.fabric import complaints, guid, mentions
from lab.prometheus import promtool_complaints
from lab.report import widest_line
from lab.topology import End

MARKUP = "</title></svg><script>alert(1)</script><img src=x onerror=y>"
FORMULA = "=SUM(1,2)+cmd|' /C calc'!A0"
# Terminal codes with 7 and 8 bits, a bell, and a byte that is not UTF-8.
CODES = "red\x1b[31m\x1b]0;title\x07\u009b2J\udcff\\"


class Element(NamedTuple):
    tag: str
    attributes: dict
    text: list


class Page(HTMLParser):
    """Every element, with all the text inside it."""

    def __init__(self, source):
        super().__init__()
        self.elements, self._open = [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.elements.append(Element(tag, dict(attributes), []))
        self._open.append(self.elements[-1])

    def handle_endtag(self, tag):
        while self._open and self._open.pop().tag != tag:
            pass

    def handle_data(self, data):
        for element in self._open:
            element.text.append(data)

    def texts(self, *tags, marked=None):
        return [" ".join(element.text) for element in self.elements
                if element.tag in tags and (marked is None or marked in element.attributes.get("class", "").split())]


def scan_into_folder(subnet, *args):
    folder = subnet.host.scratch() / "new" / "report"
    return folder, subnet.fabric("scan", "--interval", "100ms", "-o", folder, *args, check=False)


def table(path):
    with open(path, newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file, strict=True)
    assert {len(row) for row in rows} == {len(header)}
    return [dict(zip(header, row)) for row in rows]


@pytest.fixture
def hostile(managed):
    layout = topology.small()
    for name, description in {"S1": CODES + "S1", "S2": MARKUP, "H2": FORMULA, "H3": CODES, "H4": MARKUP}.items():
        layout[name].description = description
    return managed(layout)


def test_the_files_agree_with_the_commands(subnet):
    folder, result = scan_into_folder(subnet, "--json")
    assert sorted(file.name for file in folder.iterdir()) == [
        "links.csv", "nodes.csv", "report.html", "routes.txt", "scan.json", "scan.log", "topology.txt"]
    assert result.status == 0 and json.loads((folder / "scan.json").read_text()) == result.json()
    assert {row["name"]: (guid(row["guid"]), int(row["lid"])) for row in table(folder / "nodes.csv")} == {
        node.name: (node.guid, node.lid) for node in topology.small().nodes.values()}
    assert [(row["width"], row["speed"]) for row in table(folder / "links.csv")] == [("4X", "QDR")] * 6
    routes = re.findall(r"^(\d+) (\d+)$", (folder / "routes.txt").read_text(), re.M)
    assert [(int(lid), int(port)) for lid, port in routes] == [
        entry for switch in (1, 2) for entry in ib_diags.routes(subnet, switch).items()]
    assert result.json()["summary"] in (folder / "scan.log").read_text()


def test_a_name_that_ends_in_json_is_a_file_unless_it_is_a_folder_already(subnet):
    folder = subnet.host.scratch()
    (folder / "old.html").mkdir()
    result = subnet.fabric("scan", "--interval", "100ms", "--json", "-o", folder / "scan.JSON")
    assert json.loads((folder / "scan.JSON").read_text()) == result.json()
    subnet.fabric("scan", "--interval", "100ms", "-o", folder / "old.html")
    assert (folder / "old.html/report.html").is_file()


def test_a_scan_that_fails_leaves_no_report(subnet):
    folder = subnet.host.scratch()
    assert subnet.fabric("scan", "--port", "absent/1", "-o", folder / "report.html", check=False).status == 3
    assert list(folder.iterdir()) == []


def test_a_folder_that_cannot_be_made_is_named(subnet):
    path = subnet.file("a file") / "report"
    result = subnet.fabric("scan", "--interval", "100ms", "-o", path, check=False)
    assert result.status == 3 and str(path) in complaints(result)


def test_ibsim_loads_the_topology_and_has_the_same_subnet(managed, simulate):
    layout = topology.fat_tree(leaves=3, spines=2, hosts_per_leaf=3)
    layout["leaf1"].ports = layout["leaf2"].ports = 9
    layout.set_rate("H2", 1, "1xDDR")
    layout.set_rate("H3", 1, "4xEDR")
    layout["H4"].description = "gpu17 mlx5_0"
    layout.add("router", "router", 40)
    layout.connect(End("router", 1), End("leaf1", 6))
    layout.add("dual", "adapter", 50, ports=2)
    layout.connect(End("dual", 1), End("leaf1", 7))
    layout.connect(End("dual", 2), End("leaf2", 7))
    layout.connect(End("leaf2", 8), End("leaf2", 9))
    subnet = managed(layout)
    folder, _ = scan_into_folder(subnet)
    nodes, cables = ib_diags.discover(simulate(folder / "topology.txt"))
    assert len(cables) == 19 and cables.keys() == ib_diags.discover(subnet)[1].keys()
    # ibsim drops a router's LID and rate from ibnetdiscover's file too.
    assert (nodes, cables) == ib_diags.discover(simulate(subnet.file(subnet.tool("ibnetdiscover").stdout)))


def test_the_page_is_self_contained_and_marks_only_the_bad_link(managed):
    layout = topology.fat_tree(leaves=4, spines=2, hosts_per_leaf=4)
    layout.set_rate("leaf3", 6, "1xHDR")
    folder, result = scan_into_folder(managed(layout), "--json")
    source = (folder / "report.html").read_text()
    page = Page(source)
    for element in page.elements:
        for name in "src", "href", "xlink:href", "srcset", "data":
            assert element.attributes.get(name, "#").startswith(("#", "data:")), element
    assert not re.search(r"@import|url\((?!#|['\"]?data:)", source)

    (finding,) = result.json()["findings"]
    assert finding["message"] in page.texts("html")[0]
    (picture,) = page.texts("svg", marked="tiers")
    assert mentions(picture, "spine1", "spine2", "leaf1", "leaf2", "leaf3", "leaf4")
    assert not mentions(" ".join(page.texts("text")), "H1"), "hosts are folded into their switch"
    (marked,) = page.texts("line", "path", marked="warning")
    assert mentions(marked, "leaf3", "spine2")


def assert_only_text(source):
    page = Page(source)
    assert MARKUP in page.texts("html")[0]
    assert not any("alert(1)" in script for script in page.texts("script"))
    assert not any(element.tag == "img" or "onerror" in element.attributes for element in page.elements)


def test_hostile_descriptions_stay_text_in_the_files(hostile, simulate):
    quoted = hostile.file(f'{topology.small()["H1"].guid:#x} "@a,b"\n')
    folder, result = scan_into_folder(hostile, "--expect-speed", "HDR", "--node-name-map", quoted)
    assert result.status == 1
    assert_only_text((folder / "report.html").read_text())
    for name in "nodes.csv", "links.csv":
        rows = table(folder / name)
        cells = [cell for row in rows for cell in row.values()]
        assert len(rows) == 6 and any(FORMULA in cell for cell in cells) and any("@a,b" in cell for cell in cells)
        assert [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))] == []
    for file in folder.iterdir():
        assert not re.search("[\x07\x1b\x9b]", file.read_text(encoding="utf-8")), file.name
    assert ib_diags.discover(simulate(folder / "topology.txt"))[1] == ib_diags.discover(hostile)[1]


def test_hostile_descriptions_stay_text_on_a_terminal(hostile, simulate):
    slow = ["scan", "--interval", "100ms", "--expect-speed", "HDR"]
    layout = topology.small()
    layout.set_rate("H3", 1, "4xHDR")
    faster = hostile.file(simulate(layout).tool("ibnetdiscover").stdout)
    for command in ["nodes"], ["links"], ["counters"], ["routes"], ["path", 11, 13], ["sa", "nodes"], slow, \
            ["diff", faster]:
        for form in [], ["--json"]:
            text = hostile.fabric(*command, *form, check=False).text
            assert "[31m" in text and not re.search("[\x07\x1b\x9b]", text), command


@pytest.mark.parametrize("columns", [100, 60])
def test_every_report_fits_with_the_longest_descriptions(managed, real_ports, columns):
    layout = topology.small()
    for name, node in layout.nodes.items():
        node.description = f"MF0;{name}-{'x' * 40}:MQM8700/U1"
    subnet = managed(layout)
    real_ports(subnet).phy.spread(seed=1)
    for command in ["nodes"], ["links"], ["counters"], ["routes"], ["path", 11, 13], ["sa", "nodes"], ["cables"], \
            ["sa", "groups"], ["sa", "managers"], ["scan", "--interval", "100ms", "--expect-speed", "HDR"]:
        text = subnet.host.run(["env", f"COLUMNS={columns}", *subnet.launcher(), subnet.host.rdmawatch, "fabric",
                                *command], check=False).text
        assert 20 < widest_line(text) <= columns, text


def test_hostile_descriptions_stay_text_in_the_daemon(hostile, serve_fabric):
    daemon = serve_fabric(hostile, config={"fabric": {"expect": [{"match": "*", "speed": "HDR"}]}})
    scrape = daemon.wait_until(lambda s: len(s.alerts("RdmaLinkDegraded")) == 6, "an alert for each cable")
    assert {MARKUP, FORMULA} <= scrape.label_values("fabric_node_info", "name")
    assert promtool_complaints(scrape) == ""
    assert_only_text(daemon.get("/").body.decode())
    for text in daemon.process.output(), daemon.ask("events").text:
        assert "[31m" in text and not re.search("[\x07\x1b\x9b]", text)
