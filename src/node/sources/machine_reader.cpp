// What concerns RDMA on this machine, but belongs to no RDMA device.
#include "readers.hpp"

namespace rdmawatch {

std::string read_pci_model(const std::string& directory) {
  const std::string vendor = read_text(directory + "/vendor");
  if (vendor.empty()) return "";
  return vendor + ":" + read_text(directory + "/device") + ":" + read_text(directory + "/subsystem_device");
}

MachineFacts MachineReader::read(const SysfsRoot& root) {
  MachineFacts facts{.gpu_driver = path_exists(root.module("nvidia")),
                     .peer_memory_module = path_exists(root.module("nvidia_peermem")) ||
                                           path_exists(root.module("nv_peer_mem"))};
  for (const std::string& address : list_directory(root.pci_devices()).value_or({})) {
    const std::string directory = root.pci_devices() + "/" + address;
    if (other_functions_.contains(address) || path_exists(directory + "/driver")) continue;
    const std::string pci_class = read_text(directory + "/class");
    const bool infiniband = pci_class.starts_with("0x0207") || pci_class.starts_with("0x0c06");
    const bool network = infiniband || pci_class.starts_with("0x0200");
    // Virtual functions are often left without a driver on purpose.
    if (!network || path_exists(directory + "/physfn")) {
      if (!pci_class.empty()) other_functions_.insert(address);
    } else if (is_pci_address(address)) {
      facts.driverless.push_back({address, read_pci_model(directory), infiniband});
    }
  }
  return facts;
}

}  // namespace rdmawatch
