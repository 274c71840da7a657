"""A program for the simulated subnet that calls libibumad in ways that no stock tool does. Usage: SCENE [ARG...]"""

import ctypes
import errno
import select
import struct
import sys

# Not libibumad itself, which would pass by the libraries in front of it.
umad = ctypes.CDLL(None, use_errno=True)
HEADER, MAD = 64, 256
DIRECTED, LID_ROUTED, PERFORMANCE, VENDOR = 0x81, 0x01, 0x04, 0x0a
NODE_INFO, CLASS_PORT_INFO, ACCESS_REGISTER = 0x11, 0x01, 0x51
SYSFS = b"/sys/class/infiniband/"


class Port(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char * 20), ("numbers", ctypes.c_uint * 9), ("gid", ctypes.c_uint64 * 2),
                ("key_count", ctypes.c_uint), ("keys", ctypes.POINTER(ctypes.c_uint16)), ("layer", ctypes.c_char * 20)]


def send(port: int, management_class: int, attribute: int, lid: int, timeout_ms: int = 25000) -> None:
    packet = ctypes.create_string_buffer(HEADER + MAD)
    struct.pack_into(">BBBB12xH14xI", packet, HEADER, 1, management_class, 1, 1, attribute, 0xffffffff)
    umad.umad_set_addr(packet, lid, int(management_class == PERFORMANCE), 0, 0x80010000)
    agent = umad.umad_register(port, management_class, 1, 0, None)
    assert umad.umad_send(port, agent, packet, MAD, timeout_ms, 0) == 0


def three_at_once() -> None:
    port = umad.umad_open_port(None, 0)
    for _ in range(3):
        send(port, LID_ROUTED, NODE_INFO, 1)
    umad.umad_close_port(port)


def own_keys() -> None:
    port = Port()
    assert umad.umad_get_port(None, 0, ctypes.byref(port)) == 0
    print(*map(hex, port.keys[:port.key_count]))


def first_uevent() -> None:
    name, text = ctypes.create_string_buffer(20), ctypes.create_string_buffer(100)
    umad.umad_get_cas_names(name, 1)
    # Python's own functions do not see the fake sysfs.
    umad.read(umad.open(SYSFS + name.value + b"/device/uevent", 0), text, len(text))
    print(text.value.decode())


def refusal() -> None:
    step, result = "open", umad.umad_open_port(None, 0)
    if result >= 0:
        step, result = "register", umad.umad_register(result, DIRECTED, 1, 0, None)
    print(step, result, errno.errorcode[ctypes.get_errno()])


def both_planes() -> None:
    ports = {name: umad.umad_open_port(name.encode(), 1) for name in ("smi0", "ibsim0")}
    assert umad.umad_register(ports["smi0"], PERFORMANCE, 1, 0, None) < 0
    waiting = select.poll()
    for port in ports.values():
        waiting.register(umad.umad_get_fd(port), select.POLLIN)
    for name, request in ("smi0", (DIRECTED, NODE_INFO, 0xffff)), ("ibsim0", (PERFORMANCE, CLASS_PORT_INFO, 1)):
        send(ports[name], *request)
        assert waiting.poll(10000) == [(ports[name], select.POLLIN)]
        packet = ctypes.create_string_buffer(HEADER + MAD)
        assert umad.umad_recv(ports[name], packet, ctypes.byref(ctypes.c_int(MAD)), 0) >= 0
        assert umad.umad_status(packet) == 0
        print(name, hex(packet.raw[HEADER + 1]))


def registers(*requests: str) -> None:
    """Each is `LID:KEY:METHOD:REGISTER:CONTENTS`, in hex. Prints each status and register, or "timeout"."""
    port = umad.umad_open_port(None, 0)
    agent = umad.umad_register(port, VENDOR, 1, 0, None)
    for request in requests:
        *numbers, contents = request.split(":")
        lid, key, method, register = (int(number, 16) for number in numbers)
        packet = ctypes.create_string_buffer(HEADER + MAD)
        struct.pack_into(">BBBB12xH2xIQ4x220s", packet, HEADER, 1, VENDOR, 1, method, ACCESS_REGISTER, register, key,
                         bytes.fromhex(contents))
        umad.umad_set_addr(packet, lid, 1, 0, 0x80010000)
        assert umad.umad_send(port, agent, packet, MAD, 1000, 0) == 0
        assert umad.umad_recv(port, packet, ctypes.byref(ctypes.c_int(MAD)), -1) >= 0
        print("timeout" if umad.umad_status(packet) else f"{packet.raw[HEADER + 5]}:{packet.raw[HEADER + 36:].hex()}")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
