"""RoCE cards of the test driver that are set up soundly, except for what a test names."""

import itertools
from typing import NamedTuple

HOST_AND_IEEE = 0x09
CLASSES = [0, 0, 0, 1, 0, 0, 0, 0]
_addresses = itertools.cycle(f"198.51.100.{number}/32" for number in range(1, 255))


def eight(*values):
    return [*values, *[0] * (8 - len(values))]


class Setup(NamedTuple):
    """None is what the driver does not show. `shares` and `buffers` go by class, and only priority 3 is in class 1."""

    pfc: list | None = [3]
    shares: list | None = [50, 50]
    willing: bool = True
    switch_pfc: list | None = [3]
    switch_shares: list | None = [50, 50]
    switch_willing: bool = False
    buffers: list | None = [65536, 131072]
    apps: str = "dscp-prio 26:3"
    link_pause: bool = False
    ecn: tuple | None = (range(8), range(8))
    mtu: int = 9000
    address: bool = True
    roce_v1: bool = False
    # The one that shows both sides, and whether it is willing.
    driver: str = "qede"


SOUND = Setup()
SILENT_SWITCH = Setup(switch_pfc=None, switch_shares=None)


def set_dcb(netdev, setup):
    for peer, pfc, shares, willing in [(False, setup.pfc, setup.shares, setup.willing),
                                       (True, setup.switch_pfc, setup.switch_shares, setup.switch_willing)]:
        if pfc is not None:
            netdev.set_pfc(pfc, peer=peer)
        if shares is not None:
            netdev.set_ets(CLASSES, eight(*shares), willing=willing, peer=peer)
    if setup.pfc is not None:
        netdev.set_dcbx(HOST_AND_IEEE)
    if setup.buffers is not None:
        netdev.set_buffers(CLASSES, eight(*setup.buffers))
    if setup.ecn is not None:
        netdev.set_ecn(*setup.ecn)
    netdev.set_link_pause(setup.link_pause, setup.link_pause)


def add_cards(driver, setups):
    """From name to a `Setup`, or to a list of them for the members of a bond. Returns name to card."""
    cards, ip, dcb = {}, [], []
    for name, members in setups.items():
        members = members if isinstance(members, list) else [members]
        first, bond = members[0], f"{name}b" if len(members) > 1 else None
        cards[name] = driver.add(
            name, netdevs=len(members), driver=first.driver, roce_v1=first.roce_v1, ecn=first.ecn is not None)
        if bond:
            driver.guest.run(["modprobe", "bonding", "max_bonds=0"], timeout=180)
            ip.append(f"link add {bond} up mtu {first.mtu} type bond mode active-backup miimon 100")
        for number, setup in enumerate(members, 1):
            netdev = cards[name].netdev(number)
            set_dcb(netdev, setup)
            if bond:
                ip += [f"link set {netdev.name} down", f"link set {netdev.name} master {bond}"]
            ip.append(f"link set {netdev.name} mtu {setup.mtu}")
            if setup.apps:
                dcb.append(f"dcb app add dev {netdev.name} {setup.apps}")
        if first.address:
            ip.append(f"address add {next(_addresses)} dev {bond or cards[name].netdev().name}")
    batch(driver.guest, "ip", ip)
    # Not `dcb -b`: it takes each request's acknowledgement for the answer to the next. As its sequence numbers are
    # the time of day, that fails with EPROTO whenever a second ends between the two.
    driver.guest.run("\n".join(dcb), timeout=180)
    return cards


def batch(guest, tool, commands):
    """Under emulation, starting a program costs more than what it does."""
    guest.write("/tmp/batch", "".join(f"{command}\n" for command in commands))
    return guest.run([tool, "-b", "/tmp/batch"])


def audit_findings(findings):
    """Device to its pairs of check and severity, from the findings in JSON or the labels of their metric."""
    by_device = {}
    for finding in findings:
        by_device.setdefault(finding["device"], set()).add((finding["check"], finding["severity"]))
    return by_device


def exported_findings(scrape):
    return audit_findings(sample.labels for sample in scrape.select("audit_finding") if sample.value)


def found(warnings="", infos=""):
    return {(check, "warning") for check in warnings.split()} | {(check, "info") for check in infos.split()}
