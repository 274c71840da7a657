#pragma once

#include "rdmawatch/fabric/mad/client.hpp"
#include "rdmawatch/fabric/topology/names.hpp"
#include "rdmawatch/fabric/topology/subnet.hpp"

namespace rdmawatch::fabric {

// Walks the subnet by directed routes, so it needs no subnet manager. Fails only if this port itself does.
Result<Subnet> discover(MadClient& client, const NameMap& names);

// The ports that may have changed. Port 0 stands for what a node says of itself.
using Doubts = std::set<PortId>;

// The same walk, but it asks only about `doubts`, their cables' far ends and what is new behind them. The
// rest is taken from `earlier`, tables included.
Result<Subnet> rediscover(MadClient& client, const NameMap& names, const Subnet& earlier, Doubts doubts);

}  // namespace rdmawatch::fabric
