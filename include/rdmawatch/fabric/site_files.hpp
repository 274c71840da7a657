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
  std::vector<std::int64_t> keys_written;  // when each file of keys was
};

Result<SiteFiles> read_site_files(const Settings& settings);
// Returns whether there are new keys. Files that cannot be read leave the old ones.
bool reread_changed_keys(const Settings& settings, SiteFiles& files);

}  // namespace rdmawatch::fabric
