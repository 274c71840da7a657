#pragma once

#include <list>

#include "cm_dispatcher.hpp"
#include "rdmawatch/probe/admission.hpp"

namespace rdmawatch::probe {

// The end that listens, and sends every ping back.
class Responder : public CmEndpoint {
 public:
  Responder(CmDispatcher& dispatcher, AdmissionPolicy policy);
  ~Responder() override;

  Status listen();
  void on_event(const CmEvent& event) override;
  // Drops the connections that have ended, or have been idle for too long.
  void tidy(MonoTime now);
  unsigned connections() const { return static_cast<unsigned>(connections_.size()); }

  std::uint64_t refused = 0;
  std::uint64_t served = 0;
  std::string accept_failure;  // of the last caller that was welcome

 private:
  class AcceptedConnection;

  AdmissionPolicy policy_;
  std::list<AcceptedConnection> connections_;
};

}  // namespace rdmawatch::probe
