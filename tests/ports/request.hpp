#pragma once

#include "cabling.hpp"

namespace ports {

// In the order of tests/lab/port_journal.py.
enum class Outcome : std::uint8_t {
  Passed,
  Status,
  Redirected,
  Late,
  Silent,
  Vl15,
  WrongPKey,
  WrongMKey,
  WrongVendorKey,
  WrongServiceLevel,
  WrongAddress,
  OtherSubnet,
};

constexpr bool is_dropped(Outcome outcome) {
  return outcome >= Outcome::Silent;
}

// One datagram that the program sent, and whom it is for.
struct Request {
  Bytes mad;
  std::string device;
  unsigned lid = 0, queue_pair = 0, queue_key = 0, service_level = 0, p_key_index = 0;

  End target;
  unsigned target_lid = 0;  // differs from `lid` after a redirect
  unsigned p_key = 0;

  unsigned management_class() const { return number(mad, header::management_class); }
  unsigned method() const { return number(mad, header::method); }
  unsigned attribute() const { return number(mad, header::attribute); }
  unsigned modifier() const { return number(mad, header::modifier); }
  bool smp() const { return is_smp(management_class()); }
  bool is_smp_for(unsigned id) const { return smp() && attribute() == id; }
  bool is(unsigned of_class, unsigned id) const {
    return management_class() == of_class && attribute() == id;
  }

  // The port that it asks about, or else the addressed one.
  End subject() const;
  // The header alone, turned round.
  Bytes empty_answer(unsigned status = 0) const;
};

}  // namespace ports
