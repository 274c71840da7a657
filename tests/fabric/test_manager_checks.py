"""The scan's checks on subnet managers."""

import signal

from lab.fabric import Scan, mentions


def test_a_master_and_a_standby_are_healthy(subnet, standby):
    Scan(subnet).assert_healthy()


def test_no_manager_ever_ran_and_the_links_in_init_are_not_blamed(simulate):
    scan = Scan(simulate())
    scan.expect("no_master_sm", "critical")
    assert scan.checks() == {"no_master_sm"}
    assert scan.report["unchecked"]


def test_without_the_manager_that_died_counters_are_still_checked(simulate):
    subnet = simulate()
    subnet.start_manager().kill()
    subnet.set_counters("S2", 1, SymbolErrorCounter=9)
    scan = Scan(subnet, on="H2")
    scan.expect("no_master_sm", "critical")
    assert scan.checks() == {"no_master_sm", "past_errors"}


def test_a_manager_that_hangs(simulate):
    subnet = simulate()
    subnet.start_manager().process.signal(signal.SIGSTOP)
    scan = Scan(subnet, "--timeout", "200ms", "--retries", 0, "--manager-patience", "500ms", on="H2")
    scan.expect("no_master_sm", "critical")


def test_two_masters(managed):
    stubborn = ["ignore_other_sm TRUE"]
    subnet = managed(settings=stubborn)
    subnet.start_manager(on="H3", settings=stubborn)
    assert all("SMINFO_MASTER" in subnet.tool("sminfo", lid).text for lid in (11, 13))
    Scan(subnet).expect("several_masters", "critical", "H1", "H3")


def test_a_handover_during_the_scan(subnet, manager, standby):
    scan = Scan(subnet, on="H2", meanwhile=lambda: manager.hand_over(standby))
    assert mentions(scan.expect("sm_failover", "warning", "H3")["message"], "H1")
