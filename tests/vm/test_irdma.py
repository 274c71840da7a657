"""On Linux 6.1 each query of a down irdma port leaves a line in the kernel's log."""

from lab.driver import UNKNOWN_SPEED


def test_a_down_port_is_left_alone_until_its_netdev_returns(guest, driver, watch):
    def logged():
        return guest.run(["dmesg"]).text.count(f"{card.netdev().name} speed is unknown")

    card, other = driver.add("irdma0", driver="ice"), driver.add("roce0")
    card.port().take_rate_from_netdev()
    daemon = watch({"intervals": {"state": "300ms", "dcb": "500ms"}})
    daemon.wait_for_value("port_up", 1, device=card.name)

    card.netdev().set_speed(UNKNOWN_SPEED)
    for each in (card, other):
        each.set_link(up=False)
    for each in (card, other):
        daemon.wait_for_value("port_up", 0, device=each.name)
    # The kernel announces link changes at most once a second, and then queries the port itself.
    daemon.wait_for_polls("state", card.name, count=5)
    lines, before = logged(), {each: each.calls() for each in (card, other)}
    assert lines > 0 or guest.kernel.series != "6.1"
    assert daemon.wait_for_polls("inventory", card.name, count=4).value("port_up", device=card.name) == 0
    assert (card.calls() - before[card])["query_port"] == 0 < (other.calls() - before[other])["query_port"]
    assert logged() == lines

    card.netdev().set_speed(100_000)
    card.set_link(up=True)
    daemon.wait_for_value("port_up", 1, device=card.name)
    daemon.wait_for_value("port_rate_bytes_per_second", 12.5e9, device=card.name)
