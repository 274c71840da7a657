"""A strict parser of the Prometheus text format 0.0.4: every scrape in every test checks the format too."""

import re
from typing import NamedTuple

NAME = r"[a-zA-Z_:][a-zA-Z0-9_:]*"
LABEL = r'([a-zA-Z_][a-zA-Z0-9_]*)="((?:[^"\\]|\\[\\"n])*)"'
NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?|Inf)|NaN"
SAMPLE = re.compile(rf"(?P<name>{NAME})(?:\{{(?P<labels>{LABEL}(?:,{LABEL})*)\}})? (?P<value>{NUMBER})")
HELP = re.compile(rf"# HELP ({NAME}) ((?:[^\\]|\\[\\n])*)")
TYPE = re.compile(rf"# TYPE ({NAME}) (counter|gauge|untyped|histogram|summary)")
SUFFIXES = {"histogram": ("_bucket", "_sum", "_count"), "summary": ("", "_sum", "_count")}


class InvalidExposition(AssertionError):
    pass


class Sample(NamedTuple):
    name: str
    labels: dict
    value: float


class Exposition:
    """The samples of one scrape. Look-ups take a name without `rdmawatch_` and any subset of the labels."""

    def __init__(self, data):
        self.data = data
        self.samples = []
        self.types = {}
        try:
            text = data.decode("utf-8")
        except UnicodeDecodeError as error:
            raise InvalidExposition(f"not UTF-8: {error}") from None
        if not text.endswith("\n"):
            raise InvalidExposition("no final newline")
        self._parse(text.split("\n")[:-1])

    def _parse(self, lines):
        family, helped, seen = None, set(), set()
        for line in lines:
            if match := HELP.fullmatch(line):
                if match[1] in helped:
                    raise InvalidExposition(f"second HELP: {line!r}")
                helped.add(match[1])
            elif match := TYPE.fullmatch(line):
                family = match[1]
                if family in self.types:
                    raise InvalidExposition(f"second TYPE: {line!r}")
                self.types[family] = match[2]
            elif match := SAMPLE.fullmatch(line):
                name, pairs = match["name"], re.findall(LABEL, match["labels"] or "")
                if family is None or name not in [family + end for end in SUFFIXES.get(self.types[family], ("",))]:
                    raise InvalidExposition(f"sample outside its family: {line!r}")
                labels = {key: unescape(value) for key, value in pairs}
                if len(labels) != len(pairs):
                    raise InvalidExposition(f"repeated label: {line!r}")
                # To Prometheus an empty label is an absent one.
                series = (name, frozenset(pair for pair in pairs if pair[1]))
                if series in seen:
                    raise InvalidExposition(f"duplicate series: {line!r}")
                seen.add(series)
                self.samples.append(Sample(name, labels, float(match["value"])))
            else:
                raise InvalidExposition(f"malformed line: {line!r}")

    def select(self, metric, /, **labels):
        wanted = {(key, str(value)) for key, value in labels.items()}
        return [s for s in self.samples if s.name == "rdmawatch_" + metric and wanted <= s.labels.items()]

    def value(self, metric, /, **labels):
        """The value of the one matching series; None when it is absent, which is not the same as 0."""
        found = self.select(metric, **labels)
        assert len(found) <= 1, f"more than one series matches: {found}"
        return found[0].value if found else None

    def label_values(self, metric, label, /, **labels):
        return {sample.labels[label] for sample in self.select(metric, **labels)}

    def devices(self):
        return self.label_values("device_info", "device")

    def alerts(self, rule=None, **labels):
        """The label sets of the firing alerts."""
        if rule:
            labels["rule"] = rule
        return [sample.labels for sample in self.select("alert", **labels) if sample.value == 1]


def unescape(value):
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], value)
