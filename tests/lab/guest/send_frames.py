"""Runs in the guest, and sends a frame for each line "NETDEV HEX" that is written to the FIFO that it makes."""

import os
import socket
import sys

os.mkfifo(sys.argv[1])
# Open for writing too, so that it does not end with each writer.
with open(os.open(sys.argv[1], os.O_RDWR)) as lines, socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as sender:
    print("ready", flush=True)
    for netdev, frame in map(str.split, lines):
        sender.sendto(bytes.fromhex(frame), (netdev, 0))
