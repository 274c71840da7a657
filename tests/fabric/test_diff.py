"""`fabric diff`: the cabling against a baseline."""

import os
import re
from pathlib import Path

import pytest

from lab import topology
from lab.fabric import complaints, ends, mentions
from lab.topology import End

CAPTURES = os.environ.get("RDMAWATCH_CAPTURES")
CAPTURED = sorted(file.parent.name for file in Path(CAPTURES).glob("*/ibnetdiscover.txt")) if CAPTURES else []
IBWARN = "ibwarn: [4242] _do_madrpc: recv failed: Connection timed out"
LOST = [("lost", ["S1/4", "S2/4"], None)]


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


def with_noise(text, *noise):
    """The lines go first, last, and between two ports of a switch. Returns their numbers too."""
    lines = text.splitlines()
    middle = 1 + next(index for index, line in enumerate(lines) if line.startswith("["))
    lines = [*noise, *lines[:middle], *noise, *lines[middle:], *noise]
    return "\n".join(lines) + "\n", [number for number, line in enumerate(lines, start=1) if line in noise]


@pytest.fixture
def cut(simulate, real_ports):
    """Gives the small subnet less one cable, and what `ibnetdiscover` printed before, by its flag."""
    subnet = simulate()
    real_ports(subnet)
    saved = {flag: subnet.tool("ibnetdiscover", *flag.split()).text for flag in ("", "-p")}
    subnet.console('Unlink "S1"[4]')
    return subnet, saved


def test_what_a_terminal_adds_is_skipped_and_named(cut):
    subnet, saved = cut
    for noise in (IBWARN, "[root@ufm ~]# ibnetdiscover", "admin@sw1:~$ sudo ibnetdiscover | tee topo", "[1]+  Done",
                  "src/query_smp.c:197; umad (DR path slid 0; dlid 0; 0,1,5 Attr 0x11:0) bad status 110",
                  "[sudo] password for admin:", "Script started on 2024-05-01 10:00:00"):
        text, numbers = with_noise(saved[""], noise)
        file = subnet.file(text)
        result = subnet.fabric("diff", file, "--json", check=False)
        assert result.status == 1, complaints(result)
        assert summary(result.json()["changes"]) == LOST, noise
        assert result.json()["skipped_lines"] == [{"line": number, "text": noise[:60]} for number in numbers]
        assert re.findall(rf"{file}:(\d+): skipped", complaints(result)) == list(map(str, numbers))


@pytest.mark.parametrize("flag", ["", "-p"], ids=["plain", "ports"])
def test_colours_spaces_and_indentation_lose_nothing(cut, flag):
    subnet, saved = cut
    text = saved[flag]
    for name, changed in {
            "as it is": text,
            "tab stops": text.expandtabs(),
            "single spaces": re.sub(r"[ \t]+", " ", text),
            "indented": re.sub(r"^", "    ", text, flags=re.M),
            "grep's colours": re.sub("S2|Switch|SW|4x", "\x1b[01;31m\x1b[K\\g<0>\x1b[m\x1b[K", text),
            "a terminal's codes": "\x1b]0;root@ufm: ~\a\x1b[?2004l\r" + text.replace("\n", "\x1b(B\x1b[m\r\n"),
            "no last line end": text.rstrip()}.items():
        result = subnet.fabric("diff", subnet.file(changed), "--json", check=False)
        assert (result.status, complaints(result)) == (1, ""), name
        assert (summary(result.json()["changes"]), result.json()["skipped_lines"]) == (LOST, []), name


def test_the_list_of_ports_knows_moved_and_slowed_cables(cut, simulate):
    layout = topology.small()
    del layout["S2"].peers[2]
    layout.connect(End("H4", 1), End("S1", 6))
    layout.set_rate("H2", 1, "4xDDR")
    subnet = simulate(layout)
    assert summary(changes(subnet, subnet.file(f"{IBWARN}\n{cut[1]['-p']}"))) == [
        ("moved", ["H4/1", "S2/2"], ["H4/1", "S1/6"]), ("slowed", ["H2/1", "S1/2"], ["H2/1", "S1/2"])]


def test_a_flood_of_skipped_lines_is_counted(cut):
    subnet, saved = cut
    result = subnet.fabric("diff", subnet.file(f"{IBWARN}\n" * 500 + saved[""]), check=False)
    assert result.status == 1 and "skipped" not in result.text
    assert len(complaints(result).splitlines()) == 11 and "490 more" in complaints(result)


def test_a_warning_in_the_middle_of_a_line_makes_up_no_change(cut):
    # With 2>&1 into a file, standard output is written in blocks that end anywhere.
    subnet, saved = cut
    start = saved[""].index("\n[2]") + 1
    for place in range(start, saved[""].index("\n", start), 6):
        file = subnet.file(f"{saved[''][:place]}{IBWARN}\n{saved[''][place:]}")
        result = subnet.fabric("diff", file, "--json", check=False)
        assert result.status == 1, complaints(result)
        assert summary(result.json()["changes"]) == LOST and result.json()["skipped_lines"]


@pytest.mark.skipif(not CAPTURES, reason="NOT RUN: RDMAWATCH_CAPTURES is not set")
@pytest.mark.parametrize("name", CAPTURED)
def test_captured_topologies_in_both_forms(simulate, name):
    path = Path(CAPTURES, name, "ibnetdiscover.txt")
    subnet = simulate(path)
    pasted, numbers = with_noise(path.read_text().expandtabs(), IBWARN)
    report = subnet.fabric("diff", subnet.file(pasted), "--json", check=False).json()
    assert [line["line"] for line in report["skipped_lines"]] == numbers
    # The simulator runs these two at lower speeds.
    assert [change for change in report["changes"]
            if change["change"] != "slowed" or change["before"]["speed"] not in ("NDR", "FDR10")] == []
    assert changes(subnet, subnet.file(subnet.tool("ibnetdiscover", "-p").stdout)) == []
