"""A real kernel in QEMU, with no network card, running the host's programs from a read-only root."""

import functools
import itertools
import json
import platform
import socket
from pathlib import Path, PurePosixPath

from lab import tools
from lab.kernel import HOST_VIEW, Kernel
from lab.machine import Machine, Process, Result, arguments, as_bytes

BOOT_TIMEOUT = 300
# How long the agent may take over a request, beyond any time limit that the request itself has.
REPLY_TIMEOUT = 60


class GuestProcess(Process):
    def __init__(self, call, number, pid):
        self._call, self._number, self.pid = call, number, pid

    def poll(self):
        return self._call("poll", self._number)

    def signal(self, number):
        self._call("signal", self._number, int(number))

    def output(self):
        return self._call("output", self._number).encode("latin-1").decode(errors="backslashreplace")


class Guest(Machine):
    """Runs until `host` is closed. Only /tmp and /run are writable. Commands run as root unless a user is named."""

    def __init__(self, host, series, cores=1):
        if platform.machine() != "x86_64":
            tools.cannot_run("the VM runs the host's programs, so it needs an x86-64 host")
        self.kernel = Kernel(series)
        self._scratch_numbers = itertools.count()
        self._socket, theirs = socket.socketpair()
        self._replies = self._socket.makefile("rb")
        with theirs:
            self._qemu = host.start([
                tools.installed("qemu-system-x86_64"), "-accel", "tcg", "-m", "1024", "-smp", cores,
                "-nodefaults", "-no-user-config", "-display", "none", "-serial", "stdio", "-no-reboot", "-nic", "none",
                "-kernel", self.kernel.image, "-initrd", self.kernel.build_initramfs(host.scratch()),
                # The timer check fails at random when the host is busy.
                "-append", "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check",
                "-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap",
                "-chardev", f"socket,id=agent,fd={theirs.fileno()}",
                "-device", "virtio-serial-pci", "-device", "virtserialport,chardev=agent",
            ], pass_fds=[theirs.fileno()])
        self._receive("boot", BOOT_TIMEOUT)

    @functools.cached_property
    def rdmawatch(self):
        carried = tools.binary().parents[1] / "lib/rdmawatch"
        if not carried.is_dir():
            return self.copy_in(tools.binary())
        prefix = self.scratch()
        self.run(["cp", "-R", f"{HOST_VIEW}{tools.binary().parent}", f"{HOST_VIEW}{carried.parent}", prefix],
                 timeout=180)
        return prefix / "bin/rdmawatch"

    def console(self):
        return self._qemu.output()

    def copy_in(self, host_path):
        """Copy a host file to where every guest user can read and run it, whatever folders lie above it."""
        source = Path(host_path).resolve()
        target = self.scratch() / source.name
        self.run(["install", "-m", "755", f"{HOST_VIEW}{source}", target])
        return target

    def modprobe(self, *names):
        self.run(["modprobe", "-a", *names], timeout=180)

    def insmod(self, host_path, *parameters):
        """Load a module built against `kernel.release`. Load what it depends on with `modprobe` first."""
        self.run(["insmod", self.copy_in(host_path), *parameters])

    def scratch(self, user=None):
        folder = PurePosixPath(f"/tmp/scratch-{next(self._scratch_numbers)}")
        self._call("mkdir", str(folder), user)
        return folder

    def read(self, path):
        return self._call("read", str(path)).encode("latin-1")

    def write(self, path, content):
        self._call("write", str(path), as_bytes(content).decode("latin-1"))

    def start(self, command, user=None):
        return GuestProcess(self._call, *self._call("start", arguments(command), user))

    def _run(self, command, user, timeout):
        status, stdout, stderr = self._call("run", command, user, timeout, timeout=timeout)
        return Result(status, stdout.encode("latin-1"), stderr.encode("latin-1"))

    def _exchange(self, port, request, timeout):
        return self._call("exchange", port, request.decode("latin-1"), timeout, timeout=timeout).encode("latin-1")

    def _call(self, *request, timeout=0):
        self._socket.sendall(json.dumps(request).encode() + b"\n")
        return self._receive(request, timeout + REPLY_TIMEOUT)

    def _receive(self, request, timeout):
        self._socket.settimeout(timeout)
        try:
            line = self._replies.readline()
        except OSError:
            line = b""
        if not line:
            # A late reply would be taken for the answer to the next request.
            self._qemu.kill()
            raise AssertionError(f"the guest did not answer {request}; its console:\n{self.console()}")
        reply = json.loads(line)
        assert "error" not in reply, f"in the guest, {request}: {reply['error']}"
        return reply["result"]
