"""The parts of the test driver that no test of the daemon checks against the kernel's tools."""

import errno

from lab.wait import wait_until


def test_dcb_shows_what_was_set(guest, driver):
    card = driver.add("roce0")
    netdev = card.netdev()
    netdev.set_pfc([3, 4], sent=range(8), received=range(10, 18), delay=7)
    netdev.set_ets(classes=[0, 0, 0, 1, 1, 0, 2, 0], bandwidths=[30, 60, 10, 0, 0, 0, 0, 0], willing=True)
    netdev.set_buffers([0, 0, 0, 1, 1, 0, 0, 0], [4096, 8192, 0, 0, 0, 0, 0, 0])
    netdev.set_dcbx(0x09)
    netdev.set_pfc([5], peer=True)
    netdev.set_ets(classes=[1] * 8, bandwidths=[0, 100, 0, 0, 0, 0, 0, 0], peer=True)
    netdev.add_app("dscp-prio", 26, 3)

    def show(part):
        return guest.run(["dcb", "-j", "-s", "-N", part, "show", "dev", netdev.name]).json()

    pfc, ets, buffer = show("pfc"), show("ets"), show("buffer")
    assert [priority for priority, on in enumerate(pfc["prio_pfc"]) if on] == [3, 4]
    assert (pfc["delay"], pfc["requests"], pfc["indications"]) == (7, list(range(8)), list(range(10, 18)))
    assert (ets["willing"], ets["prio_tc"], ets["tc_bw"][:3]) == (True, [0, 0, 0, 1, 1, 0, 2, 0], [30, 60, 10])
    assert (buffer["prio_buffer"][3], buffer["buffer_size"][:2], buffer["total_size"]) == (1, [4096, 8192], 12288)
    assert show("app")["dscp_prio"] == [[26, 3]]
    assert guest.run(["dcb", "dcbx", "show", "dev", netdev.name]).text.split() == ["host", "ieee"]
    # The kernel fetches the peer's settings too, but dcb does not show them.
    assert card.calls().keys() >= {"peer_getpfc", "peer_getets"}


def test_calls_are_counted_failed_delayed_and_released(guest, driver):
    card = driver.add("ib0", "InfiniBand", pma={"symbol_error": 5})
    read = ["cat", "/sys/class/infiniband/ib0/ports/1/counters/symbol_error"]
    before = card.settled_calls()
    card.set_fault("process_mad", error=errno.EIO)
    assert b"Invalid argument" in guest.run(read, check=False).stderr
    with card.hung("process_mad"):
        reader = guest.start(read)
        wait_until(lambda: card.waiting() == {"process_mad": 1}, "the read to hang")
    assert (reader.wait(), reader.output()) == (0, "5\n")
    assert card.calls() - before == {"process_mad": 2}
    card.port().raise_event("lid_change")
    wait_until(lambda: (card.calls() - before)["query_port"], "the kernel to answer the event with a query")
