"""The machine that runs the tests."""

import contextlib
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from lab import tools
from lab.machine import Machine, Process, Result, arguments, as_bytes


class HostProcess(Process):
    def __init__(self, command, log, **options):
        self._log = log
        with open(log, "wb") as output:
            self._popen = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)
        self.pid = self._popen.pid

    def poll(self):
        return self._popen.poll()

    def signal(self, number):
        self._popen.send_signal(number)

    def output(self):
        return self._log.read_text(errors="backslashreplace")

    @contextlib.contextmanager
    def paused(self):
        self.signal(signal.SIGSTOP)
        try:
            # The other threads run on until the one that got the signal has had a turn.
            if self.poll() is None:
                os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            yield
        finally:
            self.signal(signal.SIGCONT)


class Host(Machine):
    """Owns a temporary folder and the processes it started; `close` removes both."""

    def __init__(self):
        # Not pytest's tmp_path: that can be too long for a Unix socket.
        self._folder = Path(tempfile.mkdtemp(prefix="rdmawatch-"))
        self._folder.chmod(0o755)
        self._processes = []

    @property
    def rdmawatch(self):
        return tools.binary()

    def scratch(self, user=None):
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        folder.chmod(0o755)
        if user:
            shutil.chown(folder, user)
        return folder

    def write(self, path, content):
        Path(path).write_bytes(as_bytes(content))

    def start(self, command, user=None, **options):
        process = HostProcess(arguments(command), self.scratch() / "output", **self._options(user), **options)
        self._processes.append(process)
        return process

    def close(self):
        for process in self._processes:
            process.kill()
        shutil.rmtree(self._folder)

    def _options(self, user):
        # Whatever a command keeps in the user's folders by default must not land in the real ones.
        environment = {key: value for key, value in os.environ.items() if not key.startswith("XDG_")}
        options = {"env": {**environment, "HOME": str(self._folder), "XDG_RUNTIME_DIR": str(self._folder)}}
        if user:
            options.update(user=user, group=pwd.getpwnam(user).pw_gid, extra_groups=[])
        return options

    def _run(self, command, user, timeout):
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout, **self._options(user))
        return Result(done.returncode, done.stdout, done.stderr)

    def _exchange(self, port, request, timeout):
        with socket.create_connection(("127.0.0.1", port), timeout) as connection:
            connection.sendall(request)
            return b"".join(iter(lambda: connection.recv(65536), b""))
