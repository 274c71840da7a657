"""Runs in the guest and serves the host over virtio-serial: a line of JSON each way, bytes as Latin-1.

Imports are few because each costs emulated time at boot. When the host goes away the agent exits, and as it
is process 1, so does the VM.
"""

import glob
import json
import os
import pwd
import socket
import subprocess
import time

processes = {}


def spawn(command, user, **streams):
    identity = {"user": user, "group": pwd.getpwnam(user).pw_gid, "extra_groups": []} if user else {}
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, cwd="/tmp", start_new_session=True,
                            **identity, **streams)


def run(command, user, timeout):
    process = spawn(command, user, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    try:
        stdout, stderr = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, 9)
        raise
    return process.returncode, stdout.decode("latin-1"), stderr.decode("latin-1")


def start(command, user):
    number = len(processes)
    with open(f"/run/lab/output-{number}", "wb") as log:
        processes[number] = spawn(command, user, stdout=log, stderr=log)
    return number, processes[number].pid


def poll(number):
    return processes[number].poll()


def signal(number, signal_number):
    processes[number].send_signal(signal_number)


def output(number):
    return read(f"/run/lab/output-{number}")


def read(path):
    with open(path, "rb") as file:
        return file.read().decode("latin-1")


def write(path, content):
    with open(path, "wb") as file:
        file.write(content.encode("latin-1"))


def mkdir(path, user):
    os.mkdir(path)
    if user:
        os.chown(path, pwd.getpwnam(user).pw_uid, -1)


def exchange(port, request, timeout):
    with socket.socket() as connection:
        connection.settimeout(timeout)
        connection.connect(("127.0.0.1", port))
        connection.sendall(request.encode("latin-1"))
        return b"".join(iter(lambda: connection.recv(65536), b"")).decode("latin-1")


def main():
    calls = {call.__name__: call for call in (run, start, poll, signal, output, read, write, mkdir, exchange)}
    while not (ports := glob.glob("/dev/vport*")):
        time.sleep(0.05)
    channel = os.open(ports[0], os.O_RDWR)
    with open(channel, "rb") as requests, open(channel, "wb", closefd=False) as replies:
        reply = {"result": "ready"}
        while True:
            replies.write(json.dumps(reply).encode() + b"\n")
            replies.flush()
            if not (line := requests.readline()):
                return
            name, *arguments = json.loads(line)
            try:
                reply = {"result": calls[name](*arguments)}
            except Exception as error:
                reply = {"error": repr(error)}


if __name__ == "__main__":
    main()
