"""What infiniband-diags say about a simulated subnet: the reference for `rdmawatch fabric`."""

import re

TYPES = {"Switch": "switch", "Ca": "adapter", "Rt": "router"}
NODE = re.compile(r'(Switch|Ca|Rt)\t(\d+) "\w-(\w+)"\s+# "(.*)"(?: \w+ port 0 lid (\d+))?')
PORT = re.compile(r'\[(\d+)\]\S*\s+"\w-(\w+)"\[(\d+)\].*?# (?:lid (\d+))?.* (\d+)x(\w+)')


def discover(subnet):
    """`ibnetdiscover`'s nodes as {GUID: (type, description, LID, ports)} and cables as {ends: (width, speed)}."""
    nodes, cables = {}, {}
    for line in subnet.tool("ibnetdiscover").text.splitlines():
        if match := NODE.match(line):
            guid = int(match[3], 16)
            nodes[guid] = (TYPES[match[1]], match[4].strip(), match[5] and int(match[5]), int(match[2]))
        elif match := PORT.match(line):
            port, peer, peer_port, lid, lanes, speed = match.groups()
            cables[frozenset([(guid, int(port)), (int(peer, 16), int(peer_port))])] = (f"{lanes}X", speed)
            type, description, first_lid, ports = nodes[guid]
            if first_lid is None:
                nodes[guid] = (type, description, int(lid), ports)
    return nodes, cables


def fields(text):
    """Lines such as `SMLid:......11`."""
    return dict(re.findall(r"^\s*(\w+):?\.{2,}(.*)$", text, re.M))


def counters(subnet, lid, port):
    """The traffic counters are the 64-bit ones."""
    found = fields(subnet.tool("perfquery", lid, port).text + subnet.tool("perfquery", "-x", lid, port).text)
    return {name: int(value, 0) for name, value in found.items()}


def routes(subnet, lid):
    lines = re.findall(r"^(0x\w{4}) (\d{3})", subnet.tool("ibroute", lid).text, re.M)
    return {int(destination, 16): int(port) for destination, port in lines}


def trace(subnet, source, destination):
    """For each hop: the port that it leaves by, and the port and description of the node that it reaches."""
    lines = re.findall(r'^\[(\d+)\] -> .*\[(\d+)\] .*"(.*)"', subnet.tool("ibtracert", source, destination).text, re.M)
    return [(int(out), int(into), name) for out, into, name in lines]


def record(subnet, *query):
    """The SA's one record for a query by key, which is all that the simulator carries intact."""
    found = fields(subnet.tool("saquery", *query).text)
    assert found, f"the SA has no record for {query}"
    return found
