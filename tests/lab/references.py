"""What the kernel's own tools say, for comparing with the daemon."""

import re


def ibstatus(guest, port):
    return dict(re.findall(r"^\t+([^:\n]+):[ \t]*(.*)$", guest.run(["ibstatus", port]).text, re.MULTILINE))


def rdma_statistic(guest, port):
    (link,) = guest.run(["rdma", "-j", "statistic", "show", "link", port]).json()
    return {name: value for name, value in link.items() if name not in ("ifname", "ifindex", "port")}


def rdma_resources(guest, device):
    (summary,) = guest.run(["rdma", "-j", "resource", "show", device]).json()
    return {name: value for name, value in summary.items() if name not in ("ifname", "ifindex")}


def ethtool_statistics(guest, netdev):
    listing = guest.run(["ethtool", "-S", netdev]).text
    return {name: int(value) for name, value in re.findall(r"^ +(.+): (\d+)$", listing, re.MULTILINE)}


def ethtool_fields(guest, netdev, *options):
    listing = guest.run(["ethtool", *options, netdev]).text
    return dict(re.findall(r"^[ \t]*(.+?)[ \t]*: (.*?) *$", listing, re.MULTILINE))
