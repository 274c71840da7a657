#pragma once

#include "attributes.hpp"
#include "rdmawatch/fabric/mad/phy_reader.hpp"

namespace rdmawatch::fabric {

// Register reads that run together, and what came of them apart from their contents.
class RegisterBatch {
 public:
  using Take = std::function<void(Wire)>;

  RegisterBatch(MadClient& mad_client, const Subnet& of, const ReplyListener& listener)
      : client(mad_client), subnet(of), addressees_(mad_client), listener_(listener) {}

  // `take` is called only with a register that answers the request.
  void ask(End end, Register which, std::uint8_t index, Take take);
  void ask(End port, Register which, Take take) {
    ask(port, which, static_cast<std::uint8_t>(port.port), std::move(take));
  }
  // Any other attribute, in its turn among the node's registers.
  void ask(End end, Query query, Take take);

  MadClient& client;
  const Subnet& subnet;
  std::map<End, std::string> disagreements;
  std::set<NodeIndex> answered;
  std::set<NodeIndex> silent;
  std::set<NodeIndex> busy;

 private:
  Addressees addressees_;
  const ReplyListener& listener_;
};

struct PortAsking {
  bool standard_counters = false;
  bool check_totals = true;  // else only growth must fit the rate
};

// `phy` holds the reading before, if the link has been up since, and gets the new one.
void ask_port_phy(RegisterBatch& batch, End end, PhyDepth depth, PortAsking how, PortPhy& phy);
void ask_standard_counters(RegisterBatch& batch, End end, PortPhy& phy);
void ask_switch_hardware(RegisterBatch& batch, End end, SwitchHardware& hardware);

}  // namespace rdmawatch::fabric
