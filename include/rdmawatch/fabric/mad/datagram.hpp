#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/base/bytes.hpp"
#include "rdmawatch/fabric/topology/subnet.hpp"
#include "rdmawatch/model/device.hpp"

namespace rdmawatch::fabric {

// Who answers, by management class.
enum class Agent : std::uint8_t { Administrator = 0x03, Performance = 0x04, Vendor = 0x0a, Subnet = 0x81 };
inline constexpr std::array all_agents{Agent::Administrator, Agent::Performance, Agent::Vendor,
                                       Agent::Subnet};

// The numbers repeat from one class to the next.
enum class Attribute : std::uint16_t {
  NodeDescription = 0x10,
  NodeInfo = 0x11,
  SwitchInfo = 0x12,
  GuidInfo = 0x14,
  PortInfo = 0x15,
  PartitionTable = 0x16,
  ForwardingTable = 0x19,
  ManagerInfo = 0x20,
  NvidiaPortInfo = 0xff90,

  ClassPortInfo = 0x01,
  PortCounters = 0x12,
  PortCountersExtended = 0x1d,

  NodeRecord = 0x11,
  ManagerRecord = 0x18,
  LinkRecord = 0x20,
  PathRecord = 0x35,
  MemberRecord = 0x38,

  NvidiaGeneralInfo = 0x17,
};

// A field of the attribute that a request fills in: the port to select, or the SA's search key.
struct Criterion {
  BitField field;
  std::uint64_t value = 0;
};

// It has no method: the SA is sent GetTable and everyone else Get, so nothing can be changed through it.
struct Query {
  Agent agent = Agent::Subnet;
  Attribute attribute{};
  std::uint32_t modifier = 0;
  Route route{};  // for Agent::Subnet
  Lid lid{};      // for the others
  std::array<Criterion, 3> criteria{};
  std::uint64_t components = 0;  // the SA's mask of the criteria
};

// It has no to_string and no formatter, so it cannot end up in a log.
enum class Secret : std::uint64_t {};

struct Keys {
  Secret management{};
  Secret administrator{};
};

enum class TransactionId : std::uint32_t {};
using Mad = std::array<std::uint8_t, 256>;

Mad encode(const Query& query, TransactionId id, const Keys& keys);

enum class ReplyStatus { Answered, Silent, Refused };

struct Reply {
  ReplyStatus status = ReplyStatus::Silent;
  bool busy = false;  // refused for now
  Wire data{};        // valid only while the handler runs
  std::size_t record_size = 0;
  bool whole_table = false;

  explicit operator bool() const { return status == ReplyStatus::Answered; }
  // Of an answer from the SA.
  std::vector<Wire> records() const;
};

TransactionId transaction_of(Bytes mad);
// Nothing if these bytes are no reply to `query`.
std::optional<Reply> decode(Bytes mad, const Query& query);

}  // namespace rdmawatch::fabric
