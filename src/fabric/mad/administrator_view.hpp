#pragma once

#include "rdmawatch/fabric/mad/administrator.hpp"

namespace rdmawatch::fabric {

// Finds the `ends` that the SA does not know, and the nodes that only it knows. With `earlier`, which the SA
// must have answered, it asks only about what has changed or was amiss.
void compare_with_administrator(Administrator& administrator, const std::vector<End>& ends,
                                SubnetSnapshot& snapshot, const SubnetSnapshot* earlier);

}  // namespace rdmawatch::fabric
