"""`status` and `counters`, unprivileged, against the tools that they stand in for."""

import re

import pytest

from lab.report import rows
from lab.soft_roce import at_rest


def fields(text):
    return dict(re.findall(r"^\t+([^:\n]+):[ \t]*(.*)$", text, re.MULTILINE))


@pytest.fixture(params=["up", "down"])
def link(request, soft_roce):
    soft_roce.set_link(up=request.param == "up")
    yield request.param
    soft_roce.set_link(up=True)


def test_status_has_all_that_ibstat_and_ibstatus_show(guest, link):
    (device,) = guest.cli("status", "rxe0", "--json", user="nobody").json()["devices"]
    (port,) = device["ports"]
    rate = port["reported_rate"]
    gigabits = f"{rate['bits_per_second'] / 1e9:g}"
    assert port["up"] == (link == "up")

    assert fields(guest.run(["ibstatus", "rxe0"]).text) == {
        "default gid": port["default_gid"], "base lid": hex(port["lid"]), "sm lid": hex(port["sm_lid"]),
        "state": f"{port['state_id']}: {port['state']}",
        "phys state": f"{port['physical_state_id']}: {port['physical_state']}",
        "rate": f"{gigabits} Gb/sec ({rate['lanes']}X {rate['generation']})", "link_layer": port["link_layer"]}

    ibstat = fields(guest.run(["ibstat", "rxe0"]).text)
    assert ibstat.pop("Rate").split()[0] == gigabits
    assert ibstat == {
        "CA type": device["hca_type"] or "", "Number of ports": "1", "Firmware version": device["firmware"] or "",
        "Hardware version": device["hardware_revision"] or "", "Node GUID": device["node_guid"],
        "System image GUID": device["system_image_guid"], "Port 1": "", "State": port["state"].capitalize(),
        "Physical state": port["physical_state"], "Base lid": str(port["lid"]), "LMC": str(port["lmc"]),
        "SM lid": str(port["sm_lid"]), "Capability mask": port["capability_mask"], "Port GUID": port["port_guid"],
        "Link layer": port["link_layer"]}

    shown = rows(guest.cli("status", "rxe0", user="nobody").text)
    assert (shown["Netdev"], shown["Port GUID"]) == (["ve0"], [ibstat["Port GUID"]])


def test_counters_equal_rdma_statistic(guest, soft_roce):
    soft_roce.write_traffic(messages=10)
    reference, report = at_rest(lambda: soft_roce.rdma_statistic("rxe1"),
                                lambda: guest.cli("counters", "rxe1/1", "--json", user="nobody").json())
    assert reference["rcvd_pkts"] > 0
    assert {entry["raw_name"]: entry["value"] for entry in report["counters"]
            if entry["raw_name"] in reference} == reference
