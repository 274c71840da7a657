"""`fabric diff`: the cabling against a baseline."""

import os
import re

import pytest

from lab import topology
from lab.fabric import complaints, ends, mentions
from lab.topology import End


def changes(subnet, *args):
    result = subnet.fabric("diff", *args, "--json", check=False)
    found = result.json()["changes"]
    assert result.status == (1 if found else 0)
    return found


def summary(found):
    return sorted((change["change"], *(change[when] and sorted(ends(change[when])) for when in ("before", "after")))
                  for change in found)


@pytest.fixture
def baseline(simulate):
    """The small subnet as `ibnetdiscover` prints it."""
    subnet = simulate()
    return subnet.file(subnet.tool("ibnetdiscover").stdout)


def test_lost_new_moved_and_slowed(managed, baseline):
    layout = topology.small()
    del layout["S1"].peers[4], layout["S2"].peers[4], layout["S2"].peers[2]
    layout.connect(End("H4", 1), End("S1", 6))
    layout.add_host("H5", 15, End("S2", 7))
    layout.set_rate("H2", 1, "4xDDR")
    layout.set_rate("H3", 1, "1xQDR")
    subnet = managed(layout)

    found = changes(subnet, baseline)
    assert summary(found) == [
        ("lost", ["S1/4", "S2/4"], None),
        ("moved", ["H4/1", "S2/2"], ["H4/1", "S1/6"]),
        ("new", None, ["H5/1", "S2/7"]),
        ("slowed", ["H2/1", "S1/2"], ["H2/1", "S1/2"]),
        ("slowed", ["H3/1", "S2/1"], ["H3/1", "S2/1"])]
    assert {tuple(f"{change[when]['width']} {change[when]['speed']}" for when in ("before", "after"))
            for change in found if change["change"] == "slowed"} == {("4X QDR", "4X DDR"), ("4X QDR", "1X QDR")}
    text = subnet.fabric("diff", baseline, check=False)
    assert text.status == 1
    for change in found:
        assert change["message"] in text.text
        assert mentions(change["message"], *((change["after"] or change["before"])[end]["name"] for end in "ab"))


def test_two_swapped_cables_have_moved(managed, baseline):
    layout = topology.small()
    layout.connect(End("H3", 1), End("S2", 2))
    layout.connect(End("H4", 1), End("S2", 1))
    assert [change["change"] for change in changes(managed(layout), baseline)] == ["moved", "moved"]


def test_a_faster_link_a_new_name_and_other_lids_are_no_change(managed, baseline):
    layout = topology.small()
    layout.set_rate("H2", 1, "4xHDR")
    layout["H3"].description = "renamed"
    assert changes(managed(layout, "--lmc", 2), baseline) == []


def test_saved_baselines_and_a_scans_folder(subnet):
    state, folder = ["--state-dir", subnet.host.scratch() / "state"], subnet.host.scratch()
    assert "replaces" not in subnet.fabric("diff", "--save", *state).text
    assert "replaces" in subnet.fabric("diff", "--save", *state).text
    assert subnet.fabric("diff", "--save", "--json", *state).json()["replaced"] is True
    subnet.fabric("scan", "--interval", "100ms", "-o", folder)
    assert changes(subnet, *state) == []

    subnet.console('Unlink "S1"[4]')
    subnet.fabric("diff", "one-cable", "--save", *state)
    assert changes(subnet, "one-cable", *state) == []
    for name in [], ["initial"], [folder], [folder / "topology.txt"]:
        assert summary(changes(subnet, *name, *state)) == [("lost", ["S1/4", "S2/4"], None)], name


def test_a_baseline_that_went_through_windows(subnet, baseline):
    saved = subnet.file(b"\xef\xbb\xbf" + baseline.read_bytes().replace(b"\n", b"\r\n"))
    assert changes(subnet, saved) == []
    subnet.console('Unlink "S1"[4]')
    assert summary(changes(subnet, saved)) == [("lost", ["S1/4", "S2/4"], None)]


def test_a_baseline_with_upper_case_guids(subnet, baseline):
    text = baseline.read_text()
    saved = re.sub(r'(?<=[SH]-)[0-9a-f]{16}|(?<=0x)[0-9a-f]+', lambda guid: guid[0].upper(), text)
    assert saved != text and changes(subnet, subnet.file(saved)) == []


def test_an_oversized_baseline_is_refused(subnet):
    path = subnet.file("")
    os.truncate(path, (64 << 20) + 1)
    result = subnet.fabric("diff", path, check=False)
    assert result.status == 2 and "larger than the limit" in complaints(result)


def test_ibnetdiscovers_other_forms(subnet):
    saved = {flag: subnet.file(subnet.tool("ibnetdiscover", flag).stdout) for flag in ("--full", "--grouping")}
    subnet.console('Unlink "S1"[4]')
    for flag, file in saved.items():
        assert summary(changes(subnet, file)) == [("lost", ["S1/4", "S2/4"], None)], flag


@pytest.mark.parametrize("content", [b"", b"\0\xff" * 100, b"Shopping list\n", b'Switch\t8 "S-00'],
                         ids=["empty", "binary", "prose", "cut off"])
def test_what_is_no_topology_is_refused(subnet, content):
    path = subnet.file(content)
    result = subnet.fabric("diff", path, check=False)
    assert result.status == 2 and f"{path}:" in complaints(result)


def test_without_a_baseline_it_says_how_to_make_one(subnet):
    result = subnet.fabric("diff", "--state-dir", subnet.host.scratch(), check=False)
    assert result.status == 2 and "--save" in complaints(result)


def test_a_partial_view_is_neither_unchanged_nor_saved(subnet, baseline):
    subnet.console('Error "H3"[1] 100')
    result = subnet.fabric("diff", baseline, "--json", check=False)
    assert (result.status, result.json()["partial"], result.json()["changes"]) == (2, True, [])
    assert subnet.fabric("diff", "--save", "--state-dir", subnet.host.scratch(), check=False).status == 2
