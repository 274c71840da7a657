"""What a test can do on a machine. `Host` and the VM's `Guest` both offer it, so `Daemon` runs on either."""

import http.client
import io
import json
import signal
from typing import NamedTuple

from lab.wait import wait_until


class Result(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes

    @property
    def text(self):
        return self.stdout.decode()

    def json(self):
        return json.loads(self.text)


class Response(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @classmethod
    def parse(cls, data):
        class Recording:
            def makefile(self, mode):
                return io.BytesIO(data)

        response = http.client.HTTPResponse(Recording())
        response.begin()
        return cls(response.status, response.headers, response.read())


class Process:
    """A background process. Subclasses give `poll`, `signal` and `output` (stdout and stderr, as text)."""

    def wait(self, timeout=30):
        wait_until(lambda: self.poll() is not None, "the process to exit", timeout, pause=0.02)
        return self.poll()

    def kill(self):
        self.signal(signal.SIGKILL)
        self.wait()


class Machine:
    """Subclasses give `rdmawatch` (the binary's path), `start`, `write`, `scratch`, `_run` and `_exchange`.

    A command is a list of arguments, or a string for the shell.
    """

    def run(self, command, user=None, timeout=60, check=True):
        result = self._run(arguments(command), user, timeout)
        assert result.status == 0 or not check, f"{command} failed: {result}"
        return result

    def cli(self, *args, **options):
        return self.run([self.rdmawatch, *args], **options)

    def get(self, port, path, headers=None, timeout=30):
        """An HTTP GET on this machine's loopback."""
        fields = {"Host": f"127.0.0.1:{port}", "Connection": "close", **(headers or {})}
        request = f"GET {path} HTTP/1.1\r\n" + "".join(f"{key}: {value}\r\n" for key, value in fields.items()) + "\r\n"
        return Response.parse(self._exchange(port, request.encode(), timeout))


def arguments(command):
    return ["/bin/sh", "-ec", command] if isinstance(command, str) else [str(part) for part in command]


def as_bytes(content):
    return content if isinstance(content, bytes) else str(content).encode()
