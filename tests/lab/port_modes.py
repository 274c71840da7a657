"""The widths and speeds that real ports support and enable, where ibsim has only the active ones."""

from dataclasses import dataclass

WIDTHS = {1: 0x01, 4: 0x02, 8: 0x04, 12: 0x08, 2: 0x10}
# By speed: its field of PortInfo, its bit there, and the bits of CapabilityMask2 that announce it.
SPEEDS = {"SDR": ("speed", 1, 0), "DDR": ("speed", 2, 0), "QDR": ("speed", 4, 0), "FDR": ("ext", 1, 0),
          "EDR": ("ext", 2, 0), "HDR": ("ext", 4, 0x20), "NDR": ("ext", 8, 0x400), "XDR": ("ext2", 1, 0x1800)}
HAS_EXTENDED_SPEEDS, HAS_2X = 0x4000, 0x10


@dataclass(frozen=True)
class Mode:
    """All that is supported is enabled, unless said otherwise. For a variant, use `dataclasses.replace`."""

    widths: tuple[int, ...]
    speeds: tuple[str, ...]
    active: str  # such as "4xHDR"
    enabled_widths: tuple[int, ...] | None = None
    enabled_speeds: tuple[str, ...] | None = None

    def fields(self) -> dict[str, int]:
        lanes, speed = self.active.split("x")
        # Beside an extended speed, the older field says QDR.
        active = (speed,) if SPEEDS[speed][0] == "speed" else (speed, "QDR")
        fields = {}
        for name, widths, speeds in (
                ("supported", self.widths, self.speeds), ("active", (int(lanes),), active),
                ("enabled", self.enabled_widths or self.widths, self.enabled_speeds or self.speeds)):
            fields[f"width_{name}"] = sum(WIDTHS[width] for width in widths)
            for group in "speed", "ext", "ext2":
                fields[f"{group}_{name}"] = sum(SPEEDS[one][1] for one in speeds if SPEEDS[one][0] == group)
        return fields

    def capabilities(self) -> dict[str, int]:
        extended = any(SPEEDS[speed][0] != "speed" for speed in self.speeds)
        return {"capabilities": HAS_EXTENDED_SPEEDS * extended,
                "capabilities2": HAS_2X * (2 in self.widths) + sum(SPEEDS[speed][2] for speed in self.speeds)}


UP_TO_EDR = ("SDR", "DDR", "QDR", "FDR", "EDR")
UP_TO_HDR = (*UP_TO_EDR, "HDR")
UP_TO_NDR = (*UP_TO_HDR, "NDR")
MODES = {
    "EDR": Mode((1, 4), UP_TO_EDR, "4xEDR"),
    "HDR": Mode((1, 2, 4), UP_TO_HDR, "4xHDR"),
    "NDR": Mode((1, 2, 4), UP_TO_NDR, "4xNDR"),
    "XDR": Mode((1, 2, 4), ("SDR", "HDR", "NDR", "XDR"), "4xXDR"),
    # These cards have four lanes of the speed before, so their masks promise a pair that they cannot do.
    "HDR100": Mode((1, 2, 4), UP_TO_HDR, "2xHDR"),
    "NDR200": Mode((1, 2, 4), UP_TO_NDR, "2xNDR"),
    # Half of a switch's cage.
    "HDR split": Mode((1, 2), UP_TO_HDR, "2xHDR"),
    "NDR split": Mode((1, 2), UP_TO_NDR, "2xNDR"),
}
