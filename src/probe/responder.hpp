#pragma once

#include <list>

#include "hub.hpp"
#include "rdmawatch/probe/admission.hpp"

namespace rdmawatch::probe {

// The end that listens, and sends every ping back.
class Responder : public Party {
 public:
  Responder(Hub& hub, Terms terms);
  ~Responder() override;

  Status listen();
  void on_event(const CmEvent& event) override;
  // Drops the connections that have ended, or have been idle for too long.
  void tidy(MonoTime now);
  unsigned connections() const { return static_cast<unsigned>(guests_.size()); }

  std::uint64_t refused = 0;
  std::uint64_t served = 0;
  std::string accept_failure;  // of the last caller that was welcome

 private:
  class Guest;

  Terms terms_;
  std::list<Guest> guests_;
};

}  // namespace rdmawatch::probe
