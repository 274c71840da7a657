"""Holds one queue pair in each of some cgroups, with a process for each, until it is killed.

Usage: hold_queue_pair.py DEVICE THREAD_MAKES CGROUP_FOLDER...
THREAD_MAKES is what a thread makes that then ends: `nothing`, the `domain`, or `both` that and the queue pair.
"""

import ctypes
import os
import struct
import sys
import threading

RELIABLE_CONNECTED = 2
verbs = ctypes.CDLL("libibverbs.so.1")
verbs.ibv_get_device_list.restype = ctypes.POINTER(ctypes.c_void_p)
verbs.ibv_get_device_name.restype = ctypes.c_char_p


def make(name, *arguments):
    function = getattr(verbs, name)
    function.restype = ctypes.c_void_p
    made = function(*arguments)
    assert made, name
    return ctypes.c_void_p(made)


def hold(device, thread_makes):
    context, made = make("ibv_open_device", device), {}

    def domain():
        made["domain"] = make("ibv_alloc_pd", context)

    def pair():
        queue = make("ibv_create_cq", context, 2, None, None, 0).value
        attributes = struct.pack("4P7I4x", 0, queue, queue, 0, 1, 1, 1, 1, 0, RELIABLE_CONNECTED, 0)
        make("ibv_create_qp", made["domain"], ctypes.create_string_buffer(attributes))

    steps, count = [domain, pair], ["nothing", "domain", "both"].index(thread_makes)
    thread = threading.Thread(target=lambda: [step() for step in steps[:count]])
    thread.start()
    thread.join()
    for step in steps[count:]:
        step()


def main(name, thread_makes, *folders):
    number = ctypes.c_int()
    listed = verbs.ibv_get_device_list(ctypes.byref(number))
    devices = map(ctypes.c_void_p, listed[:number.value])
    (device,) = [device for device in devices if verbs.ibv_get_device_name(device) == name.encode()]
    parent_lives, held_by_parent = os.pipe()
    for folder in folders:
        if os.fork() == 0:
            os.close(held_by_parent)
            os.makedirs(folder, exist_ok=True)
            with open(f"{folder}/cgroup.procs", "w") as members:
                members.write("0")
            hold(device, thread_makes)
            os.write(1, b"holding\n")
            break
    os.read(parent_lives, 1)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
