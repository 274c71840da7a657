"""Writes the man page and the bash, zsh and fish completions from what `rdmawatch --help` says.

Usage: manual.py BINARY SHARE_FOLDER
"""

import gzip
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PATH_VALUES = {"FILE", "PATH", "DIR"}
# CLI11 starts descriptions in this column, on the next line if the name reaches it.
DESCRIPTION_COLUMN = 30


@dataclass
class Argument:
    names: list[str]
    value: str
    text: str

    @classmethod
    def parse(cls, term: str, text: str) -> "Argument":
        names, _, value = term.partition(" ")
        return cls(re.split(", ?", names), value.replace("REQUIRED", "").removesuffix("...").strip(),
                   "Required. " * ("REQUIRED" in value) + text)

    @property
    def choices(self) -> list[str]:
        return self.value.split("|") if re.fullmatch(r"[a-z0-9_-]+(\|[a-z0-9_-]+)+", self.value) else []

    @property
    def is_path(self) -> bool:
        return self.value in PATH_VALUES

    @property
    def needs_value(self) -> bool:
        return bool(self.value) and not self.value.startswith("[")


@dataclass
class Command:
    words: list[str]
    summary: str
    usage: str
    positionals: list[Argument]
    options: list[Argument]
    examples: list[str]
    children: list["Command"]

    @property
    def name(self) -> str:
        return " ".join(self.words)

    @property
    def takes_path(self) -> bool:
        return any(positional.is_path for positional in self.positionals)

    def walk(self) -> Iterator["Command"]:
        yield self
        for child in self.children:
            yield from child.walk()


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=60).stdout


def entries(lines: list[str]) -> list[tuple[str, str]]:
    """Pairs of a name and its description."""
    found: list[tuple[str, str]] = []
    for line, following in zip(lines, [*lines[1:], ""]):
        name, text = line[:DESCRIPTION_COLUMN].strip(), line[DESCRIPTION_COLUMN:].strip()
        if not name:
            found[-1] = (found[-1][0], f"{found[-1][1]} {text}".strip())
        elif following.startswith(" " * DESCRIPTION_COLUMN) and "  " not in line.strip():
            found.append((line.strip(), ""))
        else:
            found.append((name, text))
    return found


def read_command(binary: str, words: list[str]) -> Command:
    text = output_of(binary, *words[1:], "--help")
    head = re.match(r"(.*?)\nUsage: ([^\n]+)\n", text, re.DOTALL)
    sections = {title: body.splitlines() for title, body in re.findall(r"^(\w[\w ]*):\n((?: .*\n?)+)", text, re.M)}
    if not head or "Options" not in sections:
        sys.exit(f"manual.py: cannot read the help of '{' '.join(words)}':\n{text}")
    examples = [line.strip() for line in sections.pop("Example", [])]
    positionals = [Argument.parse(*entry) for entry in entries(sections.pop("Positionals", []))]
    children = [read_command(binary, [*words, name]) for name, _ in entries(sections.pop("Subcommands", []))]
    options = [Argument.parse(*entry) for lines in sections.values() for entry in entries(lines)]
    if strays := [name for option in options for name in option.names if not re.fullmatch(r"--?\w[\w.-]*", name)]:
        sys.exit(f"manual.py: the help of '{' '.join(words)}' has {strays} where options belong")
    return Command(words, " ".join(head[1].split()), head[2], positionals, options, examples, children)


def roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + re.sub(r"[^ -~]", lambda letter: rf"\[u{ord(letter[0]):04X}]", escaped)


def man_entries(command: Command) -> Iterator[str]:
    for positional in command.positionals:
        yield from (".TP", rf"\fI{roff(positional.names[0])}\fR", roff(positional.text))
    for option in command.options:
        if "--help" not in option.names or len(command.words) == 1:
            term = rf"\fB{roff(', '.join(option.names))}\fR \fI{roff(option.value)}\fR"
            yield from (".TP", term, roff(option.text))
    if command.examples:
        yield from (".PP", "Example:", ".RS", ".EX", *map(roff, command.examples), ".EE", ".RE")


def man_page(top: Command, version: str) -> Iterator[str]:
    date = time.strftime("%Y-%m-%d", time.gmtime(float(os.environ.get("SOURCE_DATE_EPOCH", time.time()))))
    yield from (f'.TH RDMAWATCH 1 {date} "{version}"', ".nr HY 0", ".nh", ".ad l")
    yield from (".SH NAME", r"rdmawatch \- InfiniBand and RoCE port monitor", ".SH SYNOPSIS", roff(top.usage))
    yield from (".SH DESCRIPTION", roff(top.summary), *man_entries(top), ".SH COMMANDS")
    for command in list(top.walk())[1:]:
        yield from (f".SS {roff(command.usage)}", roff(command.summary), *man_entries(command))
    yield from (".SH EXIT STATUS", "0 on success, 1 when the work failed, and 2 for a bad command line or config.",
                r"\fBcheck\fR follows the contract of its \fB\-\-caller\fR.")
    yield from (".SH FILES", ".TP", ".I /etc/rdmawatch/rdmawatch.yaml", "The config; optional.",
                ".TP", ".I /var/lib/rdmawatch", "Baselines, history and events.",
                ".TP", ".I /usr/share/rdmawatch", "Prometheus rules, Grafana dashboards and systemd drop-ins.",
                ".SH SEE ALSO", "The manual, with a runbook for each alert, is in", ".IR /usr/share/doc/rdmawatch .")


def command_patterns(top: Command) -> str:
    return "|".join(shlex.quote(command.name) for command in top.walk())


def bash(top: Command) -> Iterator[str]:
    yield f"""_rdmawatch() {{
  local command=rdmawatch word words="" files="" current=${{COMP_WORDS[COMP_CWORD]}}
  local previous=${{COMP_WORDS[COMP_CWORD - 1]}}
  # Bash makes three words of --option=value.
  if [[ $current == = ]]; then current=""; elif [[ $previous == = ]]; then previous=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$command $word" in {command_patterns(top)}) command+=" $word" ;; esac
  done
  case "$command:$previous:$current" in"""
    for command in top.walk():
        for option in command.options:
            if option.needs_value:
                patterns = "|".join(f"'{command.name}:{name}:'*" for name in option.names)
                action = "files=yes" if option.is_path else f"words='{' '.join(option.choices)}'"
                yield f"    {patterns}) {action} ;;"
        names = " ".join(name for option in command.options for name in option.names)
        children = " ".join(child.words[-1] for child in command.children)
        yield f"    '{command.name}:'*:-*) words='{names}' ;;"
        yield f"    '{command.name}:'*) words='{children}'{' files=yes' * command.takes_path} ;;"
    yield """  esac
  mapfile -t COMPREPLY < <(compgen ${files:+-f} -W "$words" -- "$current")
  [[ ! $files ]] || compopt -o filenames 2>/dev/null || true
}
complete -F _rdmawatch rdmawatch"""


def zsh_specs(command: Command) -> Iterator[str]:
    for option in command.options:
        text = re.sub(r"[][:\\]", r"\\\g<0>", option.text)
        action = "_files" if option.is_path else f"({' '.join(option.choices)})" if option.choices else " "
        label = option.value.replace(":", r"\:")
        value = f"{':' if option.needs_value else '::'}{label}:{action}" if option.value else ""
        for name in option.names:
            yield f"{name}{'=' if option.needs_value and name.startswith('--') else ''}[{text}]{value}"
    if command.children:
        yield from ("1: :->command", "*:: :->rest")
    elif command.positionals:
        yield f"*:{command.positionals[0].names[0]}:{'_files' if command.takes_path else '()'}"


def zsh(top: Command) -> Iterator[str]:
    yield "#compdef rdmawatch"
    for command in top.walk():
        function = "_" + "__".join(command.words)
        yield f"{function}() {{\n  local context state state_descr line\n  local -A opt_args"
        yield "  _arguments " + " \\\n    ".join(map(shlex.quote, zsh_specs(command)))
        if command.children:
            children = shlex.join(f"{child.words[-1]}:{child.summary}" for child in command.children)
            yield f"""  local -a children=({children})
  case $state in
    command) _describe command children ;;
    rest) (( $+functions[{function}__$words[1]] )) && {function}__$words[1] ;;
  esac"""
        yield "}"
    yield '_rdmawatch "$@"'


def fish_quote(text: str) -> str:
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"


def fish(top: Command) -> Iterator[str]:
    yield f"""function __rdmawatch_at
    set -l command rdmawatch
    for word in (commandline -opc)[2..-1]
        contains -- "$command $word" {" ".join(fish_quote(command.name) for command in top.walk())}
        and set command "$command $word"
    end
    test "$command" = "$argv"
end
complete -c rdmawatch -f"""
    for command in top.walk():
        start = f"complete -c rdmawatch -n '__rdmawatch_at {command.name}'"
        if command.takes_path:
            yield f"{start} -F"
        for child in command.children:
            yield f"{start} -a {child.words[-1]} -d {fish_quote(child.summary)}"
        for option in command.options:
            names = " ".join(f"-l {name[2:]}" if name.startswith("--") else f"-s {name[1:]}" for name in option.names)
            value = " -rF" if option.is_path else f" -xa '{' '.join(option.choices)}'" if option.needs_value else ""
            yield f"{start} {names}{value} -d {fish_quote(option.text)}"


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    binary, share = sys.argv[1], Path(sys.argv[2])
    top = read_command(binary, ["rdmawatch"])
    files = {
        "man/man1/rdmawatch.1.gz": man_page(top, output_of(binary, "--version").strip()),
        "bash-completion/completions/rdmawatch": bash(top),
        "zsh/site-functions/_rdmawatch": zsh(top),
        "fish/vendor_completions.d/rdmawatch.fish": fish(top),
    }
    for name, lines in files.items():
        content = "".join(f"{line}\n" for line in lines).encode()
        (share / name).parent.mkdir(parents=True, exist_ok=True)
        (share / name).write_bytes(gzip.compress(content, mtime=0) if name.endswith(".gz") else content)


if __name__ == "__main__":
    main()
