"""The audit of real IP addresses, routing rules, VRFs and GID tables."""

import json

import pytest

from lab.lossless import Setup, add_cards, audit_findings, batch, exported_findings, found

NO_ADDRESS = Setup(address=False, apps="")
# Each pair of ports has a subnet of its own.
PAIRS = ("bare", "ignore", "arp", "onerule", "rules", "empty", "vrfs", "onevrf", "samevrf", "label", "apart")


@pytest.fixture
def ip(guest):
    """Runs commands of ip(8), and afterwards removes the rules and VRFs that they added."""
    undo = []

    def run(commands):
        batch(guest, "ip", commands)
        undo.extend(line.replace(" add ", " del ") for line in commands if line.startswith(("rule add", "link add")))

    yield run
    batch(guest, "ip", undo)


def test_ports_in_one_subnet_are_found_unless_something_keeps_them_apart(guest, driver, ip):
    guest.modprobe("vrf")
    commands = []
    for place, pair in enumerate(PAIRS):
        for side in (1, 2):
            netdev = driver.add(f"{pair}{side}").netdev().name
            address, table = f"203.0.113.{16 * place + side}", 100 + 2 * place + side
            if pair in ("ignore", "arp"):
                guest.write(f"/proc/sys/net/ipv4/conf/{netdev}/arp_ignore", 1)
            if pair == "arp":
                guest.write(f"/proc/sys/net/ipv4/conf/{netdev}/arp_announce", 2)
            if pair == "vrfs" or (pair in ("onevrf", "samevrf") and side == 1):
                vrf = f"red{table}"
                commands += [f"link add {vrf} up type vrf table {table}", f"link set {netdev} master {vrf}"]
            elif pair == "samevrf":
                commands.append(f"link set {netdev} master {vrf}")
            commands.append(f"address add {address}/{31 if pair == 'apart' else 28} dev {netdev}"
                            + (f" label {netdev}:a" if pair == "label" else ""))
            if pair in ("rules", "empty") or (pair, side) == ("onerule", 1):
                commands.append(f"rule add from {address} table {table}")
                if pair != "empty":
                    commands.append(f"route add 203.0.113.{16 * place}/28 dev {netdev} table {table}")
    ip(commands)
    config = guest.scratch() / "config.yaml"
    guest.write(config, json.dumps({"devices": {"exclude": ["rxe*"]}}))
    findings = guest.cli("audit", "--json", "--config", config, user="nobody", check=False).json()["findings"]

    assert not [finding for finding in findings if finding["check"] == "link_local_gids"]
    shared = [finding for finding in findings if finding["check"] == "shared_subnet"]
    assert audit_findings(shared) == {
        f"{pair}1": found("shared_subnet") for pair in ("bare", "ignore", "onerule", "empty", "samevrf", "label")}
    (bare,) = [finding["message"] for finding in shared if finding["device"] == "bare1"]
    assert all(part in bare for part in ("bare1n1", "bare2n1", "203.0.113.0/28"))


def test_an_address_that_returns_while_a_job_holds_its_gid_has_moved(guest, driver, watch, ip):
    cards = add_cards(driver, dict.fromkeys(("held", "idle"), NO_ADDRESS))
    addresses = [f"203.0.113.{number}/32 dev {card.netdev().name}" for number, card in enumerate(cards.values(), 1)]
    ip([f"address add {address}" for address in addresses])
    daemon = watch({"intervals": {"dcb": "300ms"}})
    assert exported_findings(daemon.wait_for_polls("dcb", "held", count=2)) == {}

    cards["held"].port().hold_gid(1)
    ip([f"address {verb} {address}" for address in addresses for verb in ("del", "add")])
    daemon.wait_until(lambda s: s.select("audit_finding", check="gid_moved"), "the finding")
    assert b"ffff:cb00:7101" in guest.read("/sys/class/infiniband/held/ports/1/gids/2")
    findings = exported_findings(daemon.wait_for_polls("dcb", "idle", count=2))
    assert findings == {"held": found("gid_moved")}
    assert "from index 1 to 2" in daemon.ask("audit", check=False).text
