"""`rdmawatch top` on a pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios

from lab import tools


class Terminal:
    def __init__(self, *args):
        self.keyboard, self.line = pty.openpty()
        self.resize(24)
        self.settings = self.state()
        self.process = subprocess.Popen([tools.binary(), "top", "--interval", "200ms", *args],
                                        stdin=self.line, stdout=self.line, stderr=self.line)
        self.output = b""

    def state(self):
        return termios.tcgetattr(self.line), fcntl.fcntl(self.line, fcntl.F_GETFL)

    def resize(self, rows):
        fcntl.ioctl(self.line, termios.TIOCSWINSZ, struct.pack("4H", rows, 120, 0, 0))

    def read(self):
        while select.select([self.keyboard], [], [], 0)[0]:
            self.output += os.read(self.keyboard, 65536)
        return self.output.decode(errors="replace")

    def frame(self):
        """The last whole frame, without colours."""
        frames = re.findall(r"\x1b\[H(.*?)\x1b\[J", self.read(), re.S)
        return re.sub(r"\x1b\[[0-9;]*[mK]", "", frames[-1]) if frames else ""

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)
        os.close(self.line)
