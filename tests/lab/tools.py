"""Where the binary and the lab's tools are, and what happens to a test when one is missing."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def cannot_run(reason):
    """Skip the test, except in CI, where a skipped test would pass unnoticed."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"cannot run: {reason}", pytrace=False)
    pytest.skip(f"NOT RUN: {reason}")


def binary():
    path = Path(os.environ.get("RDMAWATCH_BINARY", BUILD / "rdmawatch")).resolve()
    if not path.is_file():
        cannot_run(f"{path} is not built; run scripts/test.sh")
    return path


def installed(command):
    path = shutil.which(command, path=f"{SYSTEM_PATH}:{os.environ.get('PATH', '')}")
    if path is None:
        cannot_run(f"{command} is not installed; run scripts/test.sh")
    return path


def unpacked(relative_path):
    path = BUILD / "lab" / relative_path
    if not path.exists():
        cannot_run(f"{path} is missing; run scripts/fetch-lab.sh")
    return path.resolve()
