"""The memory of three made-up optical modules, one for each standard, and what it says."""

import struct
from typing import NamedTuple

# Each has the order of a module's thresholds: high alarm, low alarm, high warning, low warning.
CELSIUS_LIMITS = (75, -5, 70, 0)
VOLT_LIMITS = (3.6, 3.0, 3.5, 3.1)
RECEIVE_WATT_LIMITS = (3.4e-3, 0.05e-3, 1.7e-3, 0.1e-3)
AMPERE_LIMITS = (12e-3, 2e-3, 10e-3, 3e-3)
TRANSMIT_WATT_LIMITS = (3.2e-3, 0.07e-3, 1.6e-3, 0.14e-3)


class Module(NamedTuple):
    part: str
    celsius: float
    volts: float
    lanes: int
    vendor: str = "MADE UP INC."
    serial: str = "SN 0042"

    @property
    def receive_watts(self):
        return [0.5e-3 + lane * 0.01e-3 for lane in range(self.lanes)]

    @property
    def transmit_watts(self):
        return [0.8e-3 + lane * 0.01e-3 for lane in range(self.lanes)]

    @property
    def amperes(self):
        return [6e-3 + lane * 0.1e-3 for lane in range(self.lanes)]


def page(fields):
    content = bytearray(256)
    for offset, data in fields.items():
        data = bytes([data]) if isinstance(data, int) else data.ljust(16).encode() if isinstance(data, str) else data
        content[offset:offset + len(data)] = data
    return content


def words(unit, code="H"):
    return lambda *values: struct.pack(f">{len(values)}{code}", *(round(value / unit) for value in values))


celsius, volts, watts, amperes = words(1 / 256, "h"), words(100e-6), words(0.1e-6), words(2e-6)


def plug_sff8636(netdev):
    module = Module("QSFP28-SR4", 41.5, 3.29, lanes=4)
    netdev.set_eeprom({
        0: page({0: 0x11, 22: celsius(module.celsius), 26: volts(module.volts), 34: watts(*module.receive_watts),
                 42: amperes(*module.amperes), 50: watts(*module.transmit_watts), 128: 0x11, 148: module.vendor,
                 168: module.part, 196: module.serial, 220: 0x3c}),
        3: page({128: celsius(*CELSIUS_LIMITS), 144: volts(*VOLT_LIMITS), 176: watts(*RECEIVE_WATT_LIMITS),
                 184: amperes(*AMPERE_LIMITS), 192: watts(*TRANSMIT_WATT_LIMITS)})})
    return module


def plug_cmis(netdev):
    module = Module("QSFP-DD-SR8", 55.25, 3.31, lanes=8)
    # Multimode fibre, and one application with eight lanes on either side.
    media = {85: 0x01, 86: bytes([0x11, 0x10, 0x88, 0x01, 0xff])}
    netdev.set_eeprom({
        0: page({0: 0x18, 1: 0x50, 3: 0x06, 14: celsius(module.celsius), 16: volts(module.volts), **media, 128: 0x18,
                 129: module.vendor, 148: module.part, 166: module.serial}),
        1: page({159: 0x03, 160: 0x07}),
        2: page({128: celsius(*CELSIUS_LIMITS), 136: volts(*VOLT_LIMITS), 176: watts(*TRANSMIT_WATT_LIMITS),
                 184: amperes(*AMPERE_LIMITS), 192: watts(*RECEIVE_WATT_LIMITS)}),
        0x11: page({154: watts(*module.transmit_watts), 170: amperes(*module.amperes),
                    186: watts(*module.receive_watts)})})
    return module


def plug_sff8472(netdev):
    module = Module("SFP28-SR", -3.5, 3.27, lanes=1)
    netdev.set_eeprom({0: page({0: 0x03, 1: 0x04, 20: module.vendor, 40: module.part, 68: module.serial, 92: 0x68,
                                93: 0x80, 94: 0x08})})
    netdev.set_eeprom({0: page({
        0: celsius(*CELSIUS_LIMITS), 8: volts(*VOLT_LIMITS), 16: amperes(*AMPERE_LIMITS),
        24: watts(*TRANSMIT_WATT_LIMITS), 32: watts(*RECEIVE_WATT_LIMITS), 96: celsius(module.celsius),
        98: volts(module.volts), 100: amperes(*module.amperes), 102: watts(*module.transmit_watts),
        104: watts(*module.receive_watts)})}, address=0x51)
    return module
