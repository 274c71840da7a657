#include "reply_log.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rdmawatch/base/version.hpp"

namespace rdmawatch::cli {

std::string start_reply_log(const fabric::Subnet& subnet, std::span<const fabric::End> ends) {
  std::string text = fmt::format(
      "# Register replies, saved by rdmawatch {}\n# node GUID MODEL FIRMWARE NAME\n# port GUID PORT WIDTH "
      "SPEED, or down\n"
      "# reply GUID REGISTER INDEX STATUS BYTES, without the zeros at the end\n",
      version());
  std::set<fabric::NodeIndex> nodes;
  for (const fabric::End end : ends) nodes.insert(end.node);
  for (const fabric::NodeIndex index : nodes) {
    const fabric::SubnetNode& node = subnet[index];
    const std::string guid = to_string(node.guid);
    text += fmt::format("node {} {:#06x} {} {}\n", guid, node.model,
                        node.firmware.empty() ? "-" : node.firmware, node.name);
    for (std::size_t number = 1; number < node.ports.size(); ++number) {
      const fabric::SubnetPort& port = node.ports[number];
      if (port.known)
        text += fmt::format("port {} {} {}\n", guid, number, port.linked() ? to_string(port.mode) : "down");
    }
  }
  return text;
}

std::string reply_log_line(const fabric::Subnet& subnet, fabric::End end, fabric::RegisterRead read,
                           const fabric::Reply& reply) {
  Bytes bytes = reply.data.bytes();
  while (!bytes.empty() && bytes.back() == 0) bytes = bytes.first(bytes.size() - 1);
  return fmt::format(
      "reply {} {} {} {} {:02x}\n", to_string(subnet[end.node].guid), to_string(read.which), read.index,
      reply.status == fabric::ReplyStatus::Silent ? "silent" : fmt::format("{:#06x}", reply.code),
      fmt::join(bytes, ""));
}

}  // namespace rdmawatch::cli
