// devlink's health reporters, which count a card's firmware crashes and need no privilege.
#include <fmt/format.h>

#include <linux/devlink.h>
#include <linux/netlink.h>

#include <algorithm>
#include <cerrno>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/sources/netlink.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

// Reporters of one name, as each port has them, add up.
void add_reporter(netlink::Attributes reply, HealthReporters& reporters) {
  const std::string name = printable(reply.text(DEVLINK_ATTR_HEALTH_REPORTER_NAME));
  if (name.empty()) return;
  const auto known = std::ranges::find(reporters, name, &HealthReporter::name);
  HealthReporter& reporter = known != reporters.end() ? *known : reporters.emplace_back(HealthReporter{name});
  reporter.in_error |= reply.get<std::uint8_t>(DEVLINK_ATTR_HEALTH_REPORTER_STATE).value_or(0) != 0;
  reporter.errors += reply.get<std::uint64_t>(DEVLINK_ATTR_HEALTH_REPORTER_ERR_COUNT).value_or(0);
  reporter.recoveries += reply.get<std::uint64_t>(DEVLINK_ATTR_HEALTH_REPORTER_RECOVER_COUNT).value_or(0);
}

Status dump_reporters(std::uint16_t family, const std::string& directory, const std::string& name,
                      HealthReporters& reporters) {
  netlink::Request request = netlink::generic_request(family, DEVLINK_CMD_HEALTH_REPORTER_GET, true);
  // Newer kernels then take only this card's lock, so that another card's recovery holds nothing up.
  if (const std::string bus = link_name(directory + "/subsystem"); !bus.empty()) {
    request.put_text(DEVLINK_ATTR_BUS_NAME, bus);
    request.put_text(DEVLINK_ATTR_DEV_NAME, name);
  }
  const Status sent = request.send(NETLINK_GENERIC, [&](netlink::Attributes reply) {
    if (reply.text(DEVLINK_ATTR_DEV_NAME) == name)
      add_reporter(reply.nested(DEVLINK_ATTR_HEALTH_REPORTER), reporters);
  });
  const bool has_no_devlink = !sent && (sent.error().code == ENODEV || sent.error().code == EOPNOTSUPP);
  return has_no_devlink ? Done{} : sent;
}

Sample read_reporters(const SysfsRoot& root, const ReadRequest& request) {
  if (!request.info.kernel_index || request.entry.function != FunctionKind::Physical ||
      request.entry.pci_address.empty())
    return {NotOffered{}};
  const auto family = netlink::find_family(DEVLINK_GENL_NAME);
  if (!family) return {NotOffered{}};
  const std::string function = find_pci_function(root.device(request.entry.name)).directory;
  HealthReporters reporters;
  Status sent = dump_reporters(*family, function, request.entry.pci_address, reporters);
  // Newer kernels keep mlx5's tx and rx on a device of their own.
  for (const std::string& name : list_directory(function).value_or({})) {
    if (sent && name.starts_with("mlx5_core.eth."))
      sent = dump_reporters(*family, fmt::format("{}/{}", function, name), name, reporters);
  }
  if (!sent) return {sent.error()};
  return reporters.empty() ? Sample{NotOffered{}} : Sample{std::move(reporters)};
}

}  // namespace

std::unique_ptr<SourceReader> make_devlink_reader(const SysfsRoot& root) {
  return stateless_reader(root, read_reporters);
}

}  // namespace rdmawatch
