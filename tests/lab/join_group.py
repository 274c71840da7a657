"""Joins the local port to a multicast group, which no stock tool does: `join_group.py SM_LID MGID PORT_GID`.

It runs on a simulated host, where there is no IPoIB to do the joining.
"""

import ctypes
import ipaddress
import os
import struct
import sys

SA_CLASS, SA_VERSION, SET, MEMBER_RECORD = 3, 2, 2, 0x38
MGID_PORT_GID_AND_JOIN_STATE = 1 | 1 << 1 | 1 << 16
FULL_MEMBER = 1
MAD_SIZE = 256


def request(mgid, port_gid):
    header = struct.pack(">BBBBHHQHHI", 1, SA_CLASS, SA_VERSION, SET, 0, 0, 1, MEMBER_RECORD, 0, 0)
    sa_header = struct.pack(">24xQ", MGID_PORT_GID_AND_JOIN_STATE)
    return (header + sa_header + struct.pack(">16s16s16xB", mgid, port_gid, FULL_MEMBER)).ljust(MAD_SIZE, b"\0")


def main(manager_lid, *gids):
    assert "IBSIM_SOCKNAME" in os.environ, "this is for a simulated subnet only"
    umad = ctypes.CDLL("libibumad.so.3")
    port = umad.umad_open_port(None, 0)
    agent = umad.umad_register(port, SA_CLASS, SA_VERSION, 0, None)
    start = umad.umad_size()
    packet = ctypes.create_string_buffer(bytes(start) + request(*(ipaddress.IPv6Address(gid).packed for gid in gids)))
    umad.umad_set_addr(packet, int(manager_lid), 1, 0, ctypes.c_uint32(0x80010000))
    assert umad.umad_send(port, agent, packet, MAD_SIZE, 5000, 0) == 0
    assert umad.umad_recv(port, packet, ctypes.byref(ctypes.c_int(MAD_SIZE)), 20000) == agent
    status = packet.raw[start + 4:start + 6]
    assert umad.umad_status(packet) == 0 and status == bytes(2), f"refused with status {status.hex()}"
    umad.umad_close_port(port)


if __name__ == "__main__":
    main(*sys.argv[1:])
