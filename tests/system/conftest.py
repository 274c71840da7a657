import pytest

from lab.pci_tree import PciTree


@pytest.fixture
def tree(sysfs):
    """Adds cards to the fake sysfs tree, with the PCI hierarchy above them."""
    return PciTree(sysfs)
