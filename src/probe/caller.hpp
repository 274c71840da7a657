#pragma once

#include "cm_dispatcher.hpp"
#include "rdmawatch/probe/settings.hpp"

namespace rdmawatch::probe {

// The end that connects.
class Caller : public CmEndpoint {
 public:
  Caller(CmDispatcher& dispatcher, Peer called, CmPort port, Greeting greeting, std::optional<Dscp> dscp)
      : CmEndpoint(dispatcher), peer(called), port_(port), greeting_(greeting), dscp_(dscp) {}

  void dial();
  bool connected() const { return queues && established_; }
  void on_event(const CmEvent& event) override;

  const Peer peer;
  // Of the last attempt that got so far.
  std::string device;
  std::optional<PortNumber> device_port;

 private:
  Status resolve();
  Status advance(const CmEvent& event);

  CmPort port_;
  Greeting greeting_;
  std::optional<Dscp> dscp_;
  bool established_ = false;
};

}  // namespace rdmawatch::probe
