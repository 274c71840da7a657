"""A card that is too hot, is reset, or is replaced."""

import pytest

from lab.pci_tree import function_of, identity_of
from lab.verdicts import assert_alerts, diagnoses, prompt, settle


def test_temperature_limits_mean_what_the_driver_means(tree, serve):
    samples = {
        "module_warm": ("mlx5", "Module0", 72, {"crit": 70}, "warning"),
        "second_module": ("mlx5", "Module1", 95, {"crit": 75}, "warning"),
        "module_cool": ("mlx5", "Module0", 69, {"crit": 70}, None),
        "module_with_both": ("mlx5", "Module0", 81, {"max": 70, "crit": 80}, "critical"),
        "chip_hot": ("mlx5", "asic", 106, {"crit": 105}, "critical"),
        "chip_warm": ("mlx5", "asic", 104, {"crit": 105}, None),
        "no_limit": ("mlx5", "Module0", 60, {"crit": 0}, None),
        "broadcom_warm": ("bnxt_en", "", 97, {"max": 95, "crit": 105}, "warning"),
        "other_module": ("other", "Module0", 72, {"crit": 70}, "critical")}
    for name, (driver, label, celsius, limits, _) in samples.items():
        files = {"name": driver, "temp1_label": label, "temp1_input": celsius * 1000,
                 **{f"temp1_{limit}": value * 1000 for limit, value in limits.items()}}
        function_of(tree.infiniband(name)).replace_folder("hwmon/hwmon2", files)
    daemon = serve(prompt())
    assert_alerts(daemon, *[("RdmaOverheating", name, row[-1]) for name, row in samples.items() if row[-1]])
    assert daemon.scrape().label_values("temperature_limit_celsius", "limit", device="module_warm") == {"high_warning"}


def register_anew(tree, daemon, card, **files):
    function, name = function_of(card), card.path.name
    with daemon.process.paused():
        # Keeping the old folder keeps its inode, by which the daemon knows a registration, from being used again.
        card.path.rename(tree.sysfs.root / "unregistered")
        return tree.infiniband(name, function, **files)


def test_a_device_that_is_registered_anew_was_reset(tree, serve):
    card = tree.rails(2)[1]
    daemon = serve(prompt())
    register_anew(tree, daemon, card, **identity_of(card))
    assert_alerts(daemon, ("RdmaDeviceReset", "mlx5_1", "warning"))
    assert diagnoses(daemon)["mlx5_1"]["cause"] == "card_fault"
    daemon.ask("ack", "mlx5_1")
    assert_alerts(daemon)


@pytest.mark.parametrize("running", [True, False], ids=["while the daemon runs", "while it is stopped"])
def test_a_replaced_card_inherits_neither_alerts_nor_growth(tree, serve, running):
    cards = tree.rails(2)
    daemon = serve(prompt())
    for card in cards:
        card.port().write("counters/port_rcv_errors", 60)
    assert_alerts(daemon, *[("RdmaLinkErrors", name, "warning") for name in ("mlx5_0", "mlx5_1")])
    if not running:
        daemon.stop()
    register_anew(tree, daemon, cards[1], **{"ports/1/counters/port_rcv_errors": 900})
    if not running:
        daemon.start()
    assert_alerts(daemon, ("RdmaLinkErrors", "mlx5_0", "warning"))
    assert "replaced" in daemon.ask("events", "mlx5_1").text
    assert diagnoses(daemon)["mlx5_1"]["cause"] == "idle"


def test_a_long_window_does_not_blame_a_new_card_for_the_old_ones_errors(tree, serve):
    (card,) = tree.rails(1)
    daemon = serve(prompt())
    card.port().write("counters/port_rcv_errors", 60)
    assert_alerts(daemon, ("RdmaLinkErrors", "mlx5_0", "warning"))
    register_anew(tree, daemon, card)
    assert_alerts(daemon)
    port = diagnoses(daemon, "?window=8h")["mlx5_0"]
    assert port["cause"] == "idle" or "replaced" in port["summary"], port["summary"]


def test_a_replaced_card_must_still_do_what_the_old_one_did(tree, serve):
    (card,) = tree.rails(1)
    daemon = serve(prompt())
    settle(daemon)
    register_anew(tree, daemon, card, gbps=200)
    assert_alerts(daemon, ("RdmaLinkDegraded", "mlx5_0", "warning"))


def test_what_was_accepted_of_a_card_is_not_accepted_of_the_next(tree, serve):
    card = tree.rails(3)[2]
    card.write("fw_ver", "28.39.1002")
    daemon = serve(prompt())
    assert_alerts(daemon, ("RdmaConfigMismatch", "mlx5_2", "warning"))
    daemon.ask("ack", "mlx5_2")
    assert_alerts(daemon)
    register_anew(tree, daemon, card, fw_ver="28.39.1002")
    assert_alerts(daemon, ("RdmaConfigMismatch", "mlx5_2", "warning"))
