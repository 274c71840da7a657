"""Keeps the sample output in README.md and docs/ true, by running each sample's command against the demo.

Usage: /usr/bin/python3 scripts/samples.py [--check] [FILE...]

A sample is a fenced block under a comment. Its lines with a prompt are the commands, and the rest is their output:

    <!-- sample: fault measured lines=8 -->
    ```console
    gpu3$ rdmawatch diagnose
    ```

The comment's first word is one of SCENES. The prompt names a node of the demo cluster; a bare `$` needs no cluster.
Times, ages, TCP ports, temporary folders and line breaks are never compared. With `measured`, numbers and charts are
not either. `lines=N` cuts each output. A sample that is still true is left as it is, unless --all is given.

The same command runs once in a scene, however many samples show it. So a sample may change something, if no other
sample of its scene depends on that.
"""

# mypy: allow-untyped-calls

import argparse
import contextlib
import difflib
import io
import os
import pwd
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from demo_cluster import Demo  # noqa: E402
from lab import tools  # noqa: E402
from lab.demo_cluster import Cluster  # noqa: E402
from lab.terminal import Terminal  # noqa: E402
from lab.wait import wait_until  # noqa: E402

# In the order in which they are played.
SCENES = {
    "demo": "no cluster; for commands with --demo",
    "healthy": "jobs 4711 and 4712 run",
    "fault": "the cable of gpu3 mlx5_1 damages symbols, and its drop has killed job 4711",
    "announced": "the same; for the start of the maintenance",
    "repaired": "the cable is replaced",
    "verified": "the same; for what follows `verify --clear`",
    "outage": "leaf1 has no power",
    "last": "the same; for commands that would hide the outage",
}
SPEED = 15
CUT = "[... cut]"
SCRIPT = "scripts/demo-cluster.sh"
BLOCK = re.compile(r"^( *)<!-- sample: (.*?) -->\n\1```console\n(.*?)^\1```$", re.M | re.S)
PROMPT = re.compile(r"^(\w*)\$ (.*)\n", re.M)
VARYING = [
    (r"\d{4}-\d\d-\d\dT[\d:.]+Z|(\d{4}-\d\d-\d\d )?\b\d\d:\d\d(:\d\d)?", "TIME"),
    (r"just now|\b(\d+[dhms])+ ago|\bin (\d+[dhms])+", "AGE"),
    (r"127\.0\.0\.1:\d+", "ADDRESS"),
]
MEASURED = [
    # Not the digits of a name, such as gpu3, mlx5_1/1 or leaf1/3.
    (r"(?<![\w/.])(\d+(ms|[dhms])(?![a-z]))+|(?<![\w/.])-?\d+(\.\d+)?(e[-+]?\d+)?( [kMGTP](?=b/s|\b)| m?s\b)? ?", "N "),
    (r"[·▁▂▃▄▅▆▇█]+", "CHART"),
]


@dataclass
class Command:
    node: str
    line: str
    output: str


@dataclass
class Sample:
    path: Path
    block: re.Match[str]
    scene: str
    measured: bool
    lines: int | None
    commands: list[Command]

    @classmethod
    def parse(cls, path: Path, block: re.Match[str]) -> "Sample":
        options = re.fullmatch(r"(\w+)( measured)?(?: lines=(\d+))?", block[2])
        before, *parts = PROMPT.split(re.sub(rf"(?m)^{block[1]}", "", block[3]))
        if not options or options[1] not in SCENES or before or not parts:
            sys.exit(f"{path}: cannot read the sample '{block[2]}'; see --help")
        commands = [Command(*parts[index:index + 3]) for index in range(0, len(parts), 3)]
        return cls(path, block, options[1], bool(options[2]), int(options[3]) if options[3] else None, commands)

    def essence(self, output: str) -> str:
        text = " ".join(output.split())
        for pattern, mask in VARYING + MEASURED * self.measured:
            text = re.sub(pattern, mask, text)
        return text

    def is_true(self, shown: str, output: str) -> bool:
        if self.lines and shown.endswith(f"{CUT}\n"):
            return self.essence(output).startswith(self.essence(shown.removesuffix(f"{CUT}\n")))
        return self.essence(output) == self.essence(shown)

    def shortened(self, output: str) -> str:
        lines = output.splitlines()
        if self.lines and len(lines) > self.lines:
            lines[self.lines:] = [CUT]
        return "".join(f"{line.rstrip()}\n" for line in lines)

    def text(self) -> str:
        body = "".join(f"{command.node}$ {command.line}\n{command.output}" for command in self.commands)
        return re.sub(r"(?m)^(?=.)", self.block[1], body)


class Stage:
    """Plays the scenes, and runs commands in them."""

    def __init__(self, stack: contextlib.ExitStack, with_cluster: bool) -> None:
        self._printed = io.StringIO()
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rdmawatch-")))
        (self._folder / "rdmawatch").symlink_to(tools.binary())
        self._demo: Demo | None = None
        if with_cluster:
            # Prometheus finds its targets while the first scene runs.
            self._cluster = Cluster(stack, SPEED, lasting_alerts=True)

    def enter(self, scene: str) -> None:
        if scene == "demo":
            return
        with contextlib.redirect_stdout(self._printed):
            if not self._demo:
                self._demo = Demo(self._cluster, SPEED)
                self._demo.begin()
            elif scene == "fault":
                self._demo.break_job()
                self._demo.help()
                # Enough for a critical alert, without the wait.
                self._cluster.nodes["gpu3"].cables["mlx5_1"].errors += 200
                self._demo.wait_for('count(rdmawatch_alert{rule="RdmaSymbolErrors"}) == 2'
                                    ' and count(rdmawatch_alert{job="rdmawatch", severity="critical"})'
                                    ' and count(rdmawatch_alert{rule="RdmaLinkDowned"})')
            elif scene == "repaired":
                self._demo.obey(["repair"])
                self._demo.wait_for('{__name__=~"rdmawatch_fabric_.*", serial="DEMO0013"}')
            elif scene == "outage":
                self._demo.obey(["off", "leaf1"])
                self._demo.wait_for('count(rdmawatch_alert{rule="RdmaPortDown"}) == 6'
                                    ' and count(rdmawatch_alert{rule="RdmaFabricSwitchDown"})')

    def run(self, command: Command) -> str:
        if command.line == SCRIPT:
            # How notifications are grouped, and when they come, is up to Alertmanager's timers.
            output = re.sub(r".* Alertmanager: .*\n", "", self._printed.getvalue())
        elif command.line.startswith("rdmawatch top"):
            with contextlib.closing(Terminal(*command.line.split()[2:])) as terminal:
                output = wait_until(lambda: "%" in (frame := terminal.frame()) and frame, "top's rates")
        else:
            output = self._shell(command)
        if command.line == "rdmawatch maintenance list":
            output = output.replace(f"  {pwd.getpwuid(os.getuid()).pw_name}  ", "  root  ")
        if self._demo:
            output = output.replace(str(self._cluster.folder), "/tmp/rdmawatch-demo")
        return re.sub(rf"{re.escape(tempfile.gettempdir())}/rdmawatch-(?!demo)\w+(/tmp\w+)?", "/tmp/rdmawatch-demo",
                      output).rstrip() + "\n" * bool(output)

    def pass_time(self) -> None:
        if self._demo:
            with contextlib.redirect_stdout(self._printed):
                self._demo.tick()

    def _shell(self, command: Command) -> str:
        place = [str(self._cluster.folder / "on"), command.node] if command.node else []
        environment = {"PATH": f"{self._folder}:{os.defpath}", "HOME": str(self._folder), "TZ": os.environ["TZ"],
                       "LANG": "C.UTF-8", "XDG_RUNTIME_DIR": str(self._folder)}
        with subprocess.Popen([*place, "bash", "-c", command.line], cwd=self._folder, env=environment, text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            if command.line.startswith("rdmawatch serve"):
                return first_lines_of_log(process)
            for _ in range(120):
                with contextlib.suppress(subprocess.TimeoutExpired):
                    return process.communicate(timeout=0.5)[0]
                self.pass_time()
            process.kill()
        sys.exit(f"'{command.line}' does not end")


def first_lines_of_log(daemon: "subprocess.Popen[str]") -> str:
    log = ""
    for line in daemon.stdout or ():
        log += line
        if "listening on" in line:
            break
    daemon.terminate()
    daemon.communicate()
    return log


def refresh(samples: list[Sample], everything: bool) -> Iterator[str]:
    """Puts the real output into the samples, and yields a diff for each one that was not true."""
    last = max(list(SCENES).index(sample.scene) for sample in samples)
    with contextlib.ExitStack() as stack:
        stage = Stage(stack, with_cluster=last > 0)
        for scene in list(SCENES)[:last + 1]:
            stage.enter(scene)
            outputs: dict[tuple[str, str], str] = {}
            # What has happened reaches the daemons and Prometheus a little later, so a wrong answer is asked again.
            patience = 2.0 if scene == "demo" else 15.0
            for sample in (sample for sample in samples if sample.scene == scene):
                before, stale = sample.text(), False
                for command in sample.commands:
                    key = command.node, command.line
                    if key not in outputs:
                        outputs[key] = stage.run(command)
                    while command.output and patience > 0 and not sample.is_true(command.output, outputs[key]):
                        started = time.monotonic()
                        time.sleep(0.5)
                        stage.pass_time()
                        outputs[key] = stage.run(command)
                        patience -= time.monotonic() - started
                    wrong = not sample.is_true(command.output, outputs[key])
                    if wrong or everything:
                        command.output = sample.shortened(outputs[key])
                    stale |= wrong
                    stage.pass_time()
                if stale:
                    yield "".join(difflib.unified_diff(before.splitlines(True), sample.text().splitlines(True),
                                                       f"{sample.path.name}, scene {scene}", "the real output"))


def samples_of(path: Path) -> list[Sample]:
    text = path.read_text()
    samples = [Sample.parse(path, block) for block in BLOCK.finditer(text)]
    if len(samples) != len(re.findall(r"^ *<!-- sample:", text, re.M)):
        sys.exit(f"{path}: a sample's comment must be followed by a ```console block")
    return samples


def write(path: Path, samples: list[Sample]) -> None:
    text = old = path.read_text()
    if any(sample.block.string != text for sample in samples):
        sys.exit(f"{path} was changed meanwhile; run this again")
    for sample in reversed(samples):
        text = text[:sample.block.start(3)] + sample.text() + text[sample.block.end(3):]
    if text != old:
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="scenes:\n" + "\n".join(f"  {name:10} {meaning}" for name, meaning in SCENES.items()))
    parser.add_argument("--check", action="store_true", help="write nothing; exit with 1 if a sample is not true")
    parser.add_argument("--all", action="store_true", help="also rewrite the samples that are still true")
    parser.add_argument("files", nargs="*", type=Path, help="default: README.md and docs/*.md")
    arguments = parser.parse_args()
    paths = arguments.files or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    files = {path: samples_of(path) for path in paths}
    samples = [sample for found in files.values() for sample in found]
    if not samples:
        sys.exit("there are no samples")
    # A zone in which it is about noon: near midnight, times would get dates.
    os.environ["TZ"] = f"UTC{time.gmtime().tm_hour - 12:+}"
    os.environ.pop("COLUMNS", None)
    time.tzset()
    differences = list(refresh(samples, arguments.all))
    print(*differences, sep="\n", end="")
    if arguments.check:
        sys.exit(f"{len(differences)} samples are stale; scripts/samples.py rewrites them" if differences else 0)
    for path, found in files.items():
        write(path, found)


if __name__ == "__main__":
    main()
