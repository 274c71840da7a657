"""Programs that read the library in tests/ports/ without any of the product's code."""

import re
import sys
from pathlib import Path

from lab import tools
from lab.ibsim import Subnet


def client(subnet: Subnet, scene: str, *args: str) -> list[str]:
    """The words that a function of umad_client.py prints."""
    script = Path(__file__).with_name("umad_client.py")
    return subnet.host.run([*subnet.launcher(), sys.executable, "-I", script, scene, *args]).stdout.decode().split()


class Register(dict[str, int]):
    """By NVIDIA's names. It has the fields of every group or page, whichever was read; of namesakes, the first."""

    def counter(self, name: str) -> int:
        return self[f"{name}_high"] << 32 | self[f"{name}_low"]

    def text(self, name: str, width: int = 4) -> str:
        """From an array with `width` bytes in each element."""
        count = sum(key.startswith(f"{name}[") for key in self)
        return b"".join(self[f"{name}[{index}]"].to_bytes(width, "big") for index in range(count)).decode().strip("\0 ")


def mstreg(subnet: Subnet, lid: int, register: str, *options: str, **indexes: int) -> Register:
    """NVIDIA's tool comes from a newer Debian, and runs on the C library that was unpacked with it."""
    root = tools.unpacked("mstflint")
    libraries = next(root.glob("usr/lib/*/libc.so.6")).parent
    selection = ["--indexes", ",".join(f"{name}={value}" for name, value in indexes.items())] if indexes else []
    output = subnet.host.run([
        *subnet.launcher(), next(libraries.glob("ld-linux*")), "--library-path", libraries, root / "usr/bin/mstreg",
        "-d", f"lid-{lid}", "-a", root / "usr/share/mstflint/prm_dbs/switch/ext/register_access_table.adb",
        "--reg_name", register, *selection, *options, "--get"]).stdout.decode()
    return Register((name, int(value, 16)) for name, value in reversed(re.findall(r"(\S+)\s*\| (0x\w+)", output)))
