#include "journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "registers.hpp"

namespace ports {
namespace {

// As tests/lab/port_journal.py unpacks it.
struct Entry {
  double time;
  std::uint64_t node, key;
  std::uint32_t modifier, queue_pair, smps, of_class_at_node;
  std::uint16_t attribute, lid, p_key, port;
  std::uint8_t management_class, method, service_level, page;
  Outcome outcome;
  Harm harm;
  std::array<char, 18> device;
};
static_assert(sizeof(Entry) == 72);

}  // namespace

void record(const Request& request, Outcome outcome, Load load) {
  static const int file = open(scenario::whole().text("journal").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  const bool keyed = request.smp() || request.management_class() == vendor;
  Entry entry{now(),
              request.target ? request.target.node->guid : 0,
              keyed ? get(request.mad, header::key) : 0,
              request.modifier(),
              request.queue_pair,
              load.smps,
              load.of_class_at_node,
              static_cast<std::uint16_t>(request.attribute()),
              static_cast<std::uint16_t>(request.lid),
              static_cast<std::uint16_t>(request.p_key),
              static_cast<std::uint16_t>(request.subject().port),
              static_cast<std::uint8_t>(request.management_class()),
              static_cast<std::uint8_t>(request.method()),
              static_cast<std::uint8_t>(request.service_level),
              static_cast<std::uint8_t>(register_page(request)),
              outcome,
              harm_in(request),
              {}};
  request.device.copy(entry.device.data(), entry.device.size());
  if (write(file, &entry, sizeof entry) != sizeof entry) fail("cannot write the journal");
}

}  // namespace ports
