#pragma once

#include "rdmawatch/fabric/mad/keys.hpp"

namespace rdmawatch::fabric {

// No message quotes these files.

// One key, or lines of `GUID KEY` as in OpenSM's guid2mkey and guid2vskey.
Result<PortKeys> parse_keys(std::string_view text, const std::string& file_name);
// OpenSM's `neighbors`: lines of `GUID:PORT GUID:PORT`.
Result<std::map<PortId, Guid>> parse_neighbours(std::string_view text, const std::string& file_name);

}  // namespace rdmawatch::fabric
