"""FEC, the reason for a link being down, and optics, through the real ethtool netlink."""

import re

import pytest

from lab import optics, references
from lab.privileges import as_nobody

LIMITS = ("high_alarm", "low_alarm", "high_warning", "low_warning")
NO_CABLE, OVERHEAT = 4, 9


def by_label(scrape, metric, label, **labels):
    return {sample.labels[label]: sample.value for sample in scrape.select(metric, **labels)}


def words(text):
    return re.sub(r"[^a-z]+", " ", text.lower())


def test_fec_equals_ethtool_and_what_a_driver_lacks_is_absent(guest, driver, watch):
    full, partial = driver.add("full").netdev(), driver.add("partial").netdev()
    driver.add("without")
    full.set_fec("rs", corrected_blocks=2**33, uncorrectable_blocks=3, corrected_bits=2**34)
    partial.set_fec("baser", corrected_bits=17)
    (shown,) = full.ethtool("--json", "-I", "--show-fec").json()
    assert shown["active"] == ["RS"]
    daemon = watch()
    daemon.wait_for_value("fec_corrected_errors_total", 17, device="partial")
    scrape = daemon.wait_until(lambda s: s.select("fec_info", device="full"), "the FEC mode")

    assert {s.labels["device"]: s.labels["mode"].lower() for s in scrape.select("fec_info")} == {
        "full": "rs", "partial": "baser"}
    totals = {name: entry["total"] for name, entry in shown["statistics"].items()}
    assert by_label(scrape, "fec_corrected_blocks_total", "device") == {"full": totals["corrected_blocks"]}
    assert by_label(scrape, "fec_uncorrectable_blocks_total", "device") == {"full": totals["uncorrectable_blocks"]}
    assert by_label(scrape, "fec_corrected_errors_total", "device") == {"full": totals["corrected_bits"], "partial": 17}


def test_a_counter_that_both_ethtool_interfaces_offer_is_exported_once(driver, watch):
    driver.add("roce0", statistics={"rx_corrected_bits_phy": 21}).netdev().set_fec("rs", corrected_bits=21)
    assert watch().wait_for_polls("link", "roce0", count=2).value("fec_corrected_errors_total") == 21


def test_the_reason_for_a_link_being_down_equals_ethtool_and_goes_with_it(guest, driver, watch):
    card = driver.add("roce0")
    daemon = watch()
    for state, reason in [(NO_CABLE, "no cable"), (OVERHEAT, "overheat")]:
        card.netdev().set_down_reason(state)
        card.set_link(up=False)
        assert reason in words(references.ethtool_fields(guest, card.netdev().name)["Link detected"])
        daemon.wait_until(
            lambda s: [words(text) for text in s.label_values("link_down_reason_info", "reason")] == [reason], reason)
    card.set_link(up=True)
    daemon.wait_for_value("link_down_reason_info", None)


def test_optics_of_each_standard_equal_ethtool(guest, driver, watch):
    plugs = {"SFF-8636": optics.plug_sff8636, "CMIS": optics.plug_cmis, "SFF-8472": optics.plug_sff8472}
    cards = {standard: driver.add(f"roce{number}") for number, standard in enumerate(plugs)}
    modules = {standard: plugs[standard](card.netdev()) for standard, card in cards.items()}
    driver.add("emptycage")
    scrape = watch(interval="1h", launcher=as_nobody("net_admin")).wait_until(
        lambda s: len(s.select("module_info")) == len(plugs), "the modules")

    for standard, module in modules.items():
        device = cards[standard].name
        shown = references.ethtool_fields(guest, cards[standard].netdev().name, "-m")
        assert scrape.value("module_info", device=device, standard=standard, vendor=shown["Vendor name"],
                            part=shown["Vendor PN"], serial=shown["Vendor SN"]) == 1
        for metric, field, value in [("temperature_celsius", "Module temperature", module.celsius),
                                     ("supply_volts", "Module voltage", module.volts)]:
            assert scrape.value(f"module_{metric}", device=device) == pytest.approx(value)
            assert float(shown[field].split()[0]) == pytest.approx(value)

        for metric, field, values in [
                ("receive_power_watts", "(Rcvr|Receiver) signal", module.receive_watts),
                ("transmit_power_watts", r"Transmit avg|Laser output power$", module.transmit_watts),
                ("bias_amperes", r"Laser tx bias current \(|Laser bias current$", module.amperes)]:
            assert by_label(scrape, f"module_{metric}", "lane", device=device) == pytest.approx(
                {str(lane): value for lane, value in enumerate(values)}), (standard, metric)
            assert [float(text.split()[0]) / 1000 for name, text in shown.items() if re.match(field, name)] == \
                pytest.approx(values), (standard, metric)

        for metric, limits in [
                ("temperature_limit_celsius", optics.CELSIUS_LIMITS), ("supply_limit_volts", optics.VOLT_LIMITS),
                ("receive_power_limit_watts", optics.RECEIVE_WATT_LIMITS), ("bias_limit_amperes", optics.AMPERE_LIMITS),
                ("transmit_power_limit_watts", optics.TRANSMIT_WATT_LIMITS)]:
            assert by_label(scrape, f"module_{metric}", "limit", device=device) == pytest.approx(
                dict(zip(LIMITS, limits))), (standard, metric)


@pytest.mark.only_on_kernel("6.1")
def test_a_swapped_module_is_followed_and_optics_can_be_turned_off(driver, watch):
    card = driver.add("roce0")
    optics.plug_cmis(card.netdev())
    daemon = watch(launcher=as_nobody("net_admin"))
    daemon.wait_for_value("module_info", 1, standard="CMIS")
    module = optics.plug_sff8636(card.netdev())
    daemon.wait_for_value("module_info", 1, part=module.part)
    assert len(daemon.wait_for_polls("optics", "roce0", count=2).select("module_bias_amperes")) == module.lanes

    daemon.reload({"sources": {"optics": False}})
    daemon.wait_for_value("module_info", None)
    daemon.wait_for_polls("ethtool", "roce0", count=2)
    before = card.calls()["get_module_eeprom"]
    daemon.wait_for_polls("ethtool", "roce0")
    assert card.calls()["get_module_eeprom"] == before


def test_each_missing_privilege_is_named_once_and_the_rest_works(guest, driver, watch):
    assert guest.read("/proc/sys/kernel/dmesg_restrict") == b"1\n"
    for name in ("roce0", "roce1"):
        netdev = driver.add(name).netdev()
        optics.plug_sff8636(netdev)
        netdev.set_fec("rs", corrected_blocks=5)
    daemon = watch({"sources": {"kernel_log": True}})
    scrape = daemon.wait_for_polls("link", "roce1", count=4)
    assert (len(daemon.log_lines("CAP_NET_ADMIN")), len(daemon.log_lines("CAP_SYSLOG"))) == (1, 1)
    assert scrape.select("module_info") == []
    assert scrape.value("fec_corrected_blocks_total", device="roce1") == 5
