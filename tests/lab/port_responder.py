"""Plants what nodes say in NVIDIA's registers. Until then, every cabled port is healthy."""

import time
from collections.abc import Sequence

from lab.port_scenario import NodeName, Scenario

REGISTERS = {"PPCNT": 0x5008, "PLIB": 0x500a, "PDDR": 0x5031, "PPHCR": 0x503e, "MFCR": 0x9001, "MFSM": 0x9003,
             "FORE": 0x9007, "MTCAP": 0x9009, "MTMP": 0x900a, "MCIA": 0x9014, "MGIR": 0x9020, "MSGI": 0x9021}
MEDIA = {"active": 1, "optical": 2, "copper": 3, "unplugged": 4}
BLAME = {"unknown": 0, "local": 1, "remote": 2}
RATIOS = ("raw", "effective", "symbol")
COUNTS = ("raw_errors", "effective_errors", "symbol_errors", "corrected_blocks", "uncorrectable_blocks", "link_downs",
          "recoveries", "rejected", "resent", "retry_events")
Limits = tuple[float, float] | None
Lanes = float | Sequence[float] | None


def each_lane(value: Lanes) -> Sequence[float] | None:
    return [value] * 4 if isinstance(value, (int, float)) else value


class Responder:
    """A node of None means all nodes, and a port of None all of the node's. Counters were cleared ten days ago."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._set = scenario.set

    def spread(self, seed: int, raw_at_most: float = 4e-6, effective_at_most: float = 4e-14) -> None:
        """Gives each port of HDR or faster its own healthy ratios, with medians of 4e-9 raw and 5e-17 effective.

        The ceilings are below NVIDIA's warnings for HDR on 16 nm chips. On 7 nm chips, 4e-8 raw is below all.
        """
        self._set(None, seed=seed, raw_at_most=raw_at_most, effective_at_most=effective_at_most)

    def ratios(self, node: NodeName | None, port: int | None, *, raw: float | None = None,
               effective: float | None = None, symbol: float | None = None, bad_lane: int | None = None) -> None:
        """As they have been since the counters were cleared, and will go on. A `bad_lane` has all raw errors."""
        self._set(node, port, raw=raw, effective=effective, symbol=symbol, bad_lane=bad_lane)

    def grow(self, node: NodeName, port: int, **ratios: float) -> None:
        """RATIOS from now on. The counts so far stay."""
        assert set(ratios) <= set(RATIOS)
        with self._scenario.changing():
            for kind, ratio in ratios.items():
                self._scenario.settings(node, port).setdefault(f"{kind}_changes", []).extend([time.monotonic(), ratio])

    def counts(self, node: NodeName, port: int, **counts: int) -> None:
        """COUNTS. They stand still, but for what `ratios` and `grow` add."""
        assert set(counts) <= set(COUNTS)
        self._set(node, port, **counts)

    def histogram(self, node: NodeName, port: int, bins: Sequence[int]) -> None:
        self._set(node, port, histogram=list(bins))

    def clear(self, node: NodeName | None, port: int | None, seconds_ago: float = 0) -> None:
        """As another tool would. Planted ratios go on."""
        with self._scenario.changing():
            self._scenario.unset(node, port, *COUNTS, "histogram")
            self._set(node, port, cleared_at=time.monotonic() - seconds_ago)

    def pass_time(self, seconds: float) -> None:
        """Counters gain that much at once, at the `ratios` they began with. Not those with a `clear` of their own."""
        self._set(None, cleared_at=self._scenario.settings(None)["cleared_at"] - seconds)

    def link(self, node: NodeName | None, port: int | None, *, fec_mode: int | None = None, status: int | None = None,
             status_text: str | None = None, bit_rate: float | None = None) -> None:
        """FEC is otherwise 2 for EDR, 7 for HDR and 12 above. A `bit_rate` makes the bits disagree with PortInfo."""
        self._set(node, port, fec_mode=fec_mode, status=status, status_text=status_text, bit_rate=bit_rate)

    def went_down(self, node: NodeName, port: int, blame: str, local_reason: int = 0, remote_reason: int = 0) -> None:
        self._set(node, port, blame=BLAME[blame], local_reason=local_reason, remote_reason=remote_reason)

    def was_down(self, node: NodeName, port: int, seconds: float) -> None:
        """The time since clearing is longer by that much, in which no bits came."""
        self._set(node, port, down_for=seconds)

    def module(self, node: NodeName | None, port: int | None, *, medium: str | None = None, vendor: str | None = None,
               part: str | None = None, serial: str | None = None, celsius: float | None = None,
               volts: float | None = None, rx_uw: Lanes = None, tx_uw: Lanes = None, bias_ma: Lanes = None,
               celsius_limits: Limits = None, volts_limits: Limits = None, rx_uw_limits: Limits = None,
               tx_uw_limits: Limits = None, bias_ma_limits: Limits = None) -> None:
        """One end. Limits are low and high. By default it is an active cable, with one serial at both ends."""
        self._set(node, port, medium=MEDIA[medium] if medium else None, module_vendor=vendor, module_part=part,
                  module_serial=serial, module_celsius=celsius, volts=volts, rx_uw=each_lane(rx_uw),
                  tx_uw=each_lane(tx_uw), bias_ma=each_lane(bias_ma), celsius_limits=celsius_limits,
                  volts_limits=volts_limits, rx_uw_limits=rx_uw_limits, tx_uw_limits=tx_uw_limits,
                  bias_ma_limits=bias_ma_limits)

    def chassis(self, node: NodeName | None, *, celsius: Sequence[float] | None = None,
                peak_celsius: float | None = None, celsius_limit: float | None = None,
                fan_rpm: Sequence[int] | None = None, slow_fans: Sequence[int] | None = None,
                fast_fans: Sequence[int] | None = None, uptime: float | None = None, serial: str | None = None,
                part: str | None = None, product: str | None = None) -> None:
        """The chip's temperature comes first, then the ambient ones. Fans count from 0."""
        self._set(node, celsius=celsius, peak_celsius=peak_celsius, celsius_limit=celsius_limit, fan_rpm=fan_rpm,
                  slow_fans=slow_fans, fast_fans=fast_fans, serial=serial, part=part, product=product,
                  booted_at=None if uptime is None else time.monotonic() - uptime)

    def abilities(self, node: NodeName | None, *, registers: bool | None = None, missing: Sequence[str] | None = None,
                  microwatts: bool | None = None, ignores_pnat: bool | None = None,
                  fec_counters: bool | None = None) -> None:
        """`registers` is GeneralInfo's bit, `missing` names REGISTERS, and `fec_counters` is attribute 0x1F.

        A switch that `ignores_pnat` answers for the next port, and for the first in place of the last.
        """
        self._set(node, registers=registers, microwatts=microwatts, ignores_pnat=ignores_pnat,
                  fec_counters=fec_counters,
                  missing_registers=None if missing is None else [REGISTERS[name] for name in missing])
