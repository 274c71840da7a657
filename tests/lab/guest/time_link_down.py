"""Runs in the guest: gives the test driver commands, and prints the seconds until a scrape shows the port as down.

Arguments: the daemon's TCP port, the device, and each command in hex.
"""

import socket
import sys
import time


def scrape(port):
    with socket.socket() as connection:
        connection.connect(("127.0.0.1", port))
        connection.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
        return b"".join(iter(lambda: connection.recv(65536), b""))


def main():
    port, series = int(sys.argv[1]), f'rdmawatch_port_up{{device="{sys.argv[2]}",port="1"}} '.encode()
    assert series + b"1" in scrape(port), "the port is not up"
    started = time.monotonic()
    for command in sys.argv[3:]:
        with open("/proc/rdmatest", "wb") as control:
            control.write(bytes.fromhex(command))
    while series + b"0" not in scrape(port):
        time.sleep(0.005)
    print(time.monotonic() - started)


main()
