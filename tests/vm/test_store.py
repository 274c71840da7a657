"""What needs root to set up: a store on a disk that is full or read-only, and changes by another user."""

import pytest

pytestmark = pytest.mark.only_on_kernel("6.12")

FAULTS = {
    "full": ("cat /dev/zero > {0}/filler || test -s {0}/filler", "rm {0}/filler"),
    "read-only": ("mount -o remount,ro {0}", "mount -o remount,rw {0}"),
}


@pytest.fixture
def disk(guest):
    folder = guest.scratch()
    guest.run(["mount", "-t", "tmpfs", "-o", "size=1m,mode=777", "tmpfs", folder])
    yield folder
    guest.run(["umount", "--lazy", folder])


@pytest.mark.parametrize("fault", FAULTS)
def test_monitoring_goes_on_and_the_store_recovers(guest, disk, driver, watch, fault):
    spoil, mend = (command.format(disk) for command in FAULTS[fault])
    card = driver.add("roce0")
    daemon = watch({"rules": {"RdmaPortDown": {"for": "0s"}, "RdmaStoreFailing": {"clear_after": "0s"}}},
                   state_dir=disk / "state")
    daemon.ask("baseline", "save", "before")
    # A disk with a file open for writing cannot be made read-only.
    if fault == "read-only":
        daemon.stop()
    guest.run(spoil)
    if fault == "read-only":
        daemon.start()

    card.set_link(False)
    daemon.wait_until(lambda s: s.alerts("RdmaPortDown") and s.alerts("RdmaStoreFailing"), "both alerts")
    assert daemon.ask("baseline", "save", "during", check=False).status == 1

    guest.run(mend)
    daemon.wait_until(lambda s: not s.alerts("RdmaStoreFailing"), "the store to recover")
    daemon.stop()
    assert "firing: RdmaPortDown" in daemon.start().ask("events").text
    listed = daemon.ask("baseline", "list", "--json").json()["baselines"]
    assert {baseline["name"] for baseline in listed} == {"initial", "before"}


def test_another_user_may_look_but_change_nothing(driver, watch):
    card = driver.add("roce0", pma={"port_rcv_packets": 1000})
    daemon = watch({"rules": {"RdmaPortDown": {"for": "0s"}}})
    daemon.ask("baseline", "save", "by-root")
    daemon.ask("baseline", "save", "by-owner", user="nobody")
    card.set_link(False)
    daemon.wait_until(lambda s: s.alerts("RdmaPortDown"), "the alert")
    daemon.configure({"rules": {"RdmaPortDown": {"enabled": False}}})
    before = daemon.ask("baseline", "list", "--json").json()

    for change in ["ack roce0", "baseline save new",
                   "baseline use by-root", "baseline delete by-root", "config reload"]:
        result = daemon.ask(*change.split(), user="daemon", check=False)
        assert result.status == 1 and b"only root and the daemon's user" in result.stderr, change
    assert daemon.ask("baseline", "list", "--json", user="daemon").json() == before
    assert daemon.ask("check", user="daemon", check=False).status == 2
