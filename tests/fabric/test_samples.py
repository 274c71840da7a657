"""The sample output in README.md and docs/, which scripts/samples.py writes."""

import re
import subprocess
import sys

from lab import real_ports, tools

SCRIPT = tools.ROOT / "scripts/samples.py"


def samples(*args):
    return subprocess.run([sys.executable, "-B", SCRIPT, *args], capture_output=True, text=True, timeout=600)


def test_every_sample_is_what_its_command_prints():
    # A missing program is reported here, as in any other test.
    real_ports.library()
    for folder in "prometheus", "alertmanager", "opensm", "ibsim", "umad2sim":
        tools.unpacked(folder)
    result = samples("--check")
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_command_has_a_sample(host):
    page = (tools.ROOT / "docs/commands.md").read_text()

    def commands(*words):
        listed = host.cli(*words, "--help").text.partition("\nSubcommands:\n")[2].partition("\n\n")[0]
        names = [] if words == ("fabric", "sa") else re.findall(r"^  ([a-z]+)", listed, re.M)
        return [command for name in names for command in commands(*words, name)] or [" ".join(words)]

    assert [command for command in commands() if f"$ rdmawatch {command}" not in page] == ["fabric serve"]


def test_a_changed_word_is_stale_and_gets_rewritten_but_a_measured_number_is_not(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("Before\n\n  <!-- sample: demo measured lines=4 -->\n  ```console\n"
                    "  $ rdmawatch diagnose mlx5_2 --demo\n  ```\n\nAfter\n")
    assert samples(page).returncode == 0
    true = page.read_text()
    assert true.endswith(" symbol errors.\n  [... cut]\n  ```\n\nAfter\n")

    page.write_text(re.sub(r"\d+ symbol", "12345 symbol", true))
    assert samples("--check", page).returncode == 0
    for word, other in ("bad cable", "good cable"), ("mlx5_2/1", "mlx5_3/1"):
        page.write_text(true.replace(word, other))
        result = samples("--check", page)
        assert result.returncode == 1 and other in result.stdout and other in page.read_text()
    assert samples(page).returncode == 0 and "mlx5_3/1" not in page.read_text()
