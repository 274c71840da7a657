#pragma once

#include "rdmawatch/fabric/mad/phy_reader.hpp"

namespace rdmawatch::cli {

// The registers as they came, with what discovery knows of each port, for a bug report. It holds no key.
std::string start_reply_log(const fabric::Subnet& subnet, std::span<const fabric::End> ends);
std::string reply_log_line(const fabric::Subnet& subnet, fabric::End end, fabric::RegisterRead read,
                           const fabric::Reply& reply);

}  // namespace rdmawatch::cli
