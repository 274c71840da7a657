#pragma once

#include "rdmawatch/fabric/mad/datagram.hpp"
#include "rdmawatch/fabric/settings.hpp"
#include "rdmawatch/fabric/topology/names.hpp"

namespace rdmawatch::fabric {

// What the files that the settings name hold.
struct SiteFiles {
  NameMap names;
  Keys keys;
  std::vector<std::string> warnings;
};

Result<SiteFiles> read_site_files(const Settings& settings);

}  // namespace rdmawatch::fabric
