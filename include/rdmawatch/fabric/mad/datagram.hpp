#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/base/bytes.hpp"
#include "rdmawatch/fabric/mad/keys.hpp"
#include "rdmawatch/fabric/mad/register_read.hpp"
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
  PortInfoExtended = 0x33,
  NvidiaPortInfo = 0xff90,

  ClassPortInfo = 0x01,
  PortCounters = 0x12,
  PortCountersExtended = 0x1d,
  ExtendedSpeedsCounters = 0x1f,

  NodeRecord = 0x11,
  ManagerRecord = 0x18,
  LinkRecord = 0x20,
  PathRecord = 0x35,
  MemberRecord = 0x38,

  NvidiaGeneralInfo = 0x17,
  NvidiaRegister = 0x51,
};

// A field of the attribute that a request fills in: the port to select, or the SA's search key.
struct Criterion {
  BitField field;
  std::uint64_t value = 0;
};

// How a datagram that is routed by LID gets to its agent.
struct Delivery {
  Lid lid{};
  PartitionKey key{0xffff};  // one of this port's own
  ServiceLevel level{};
  std::uint32_t queue_pair = 1;
  std::uint32_t queue_key = 0x80010000;
  std::uint16_t key_index = 0;  // where this port's table has the key; the client fills it in
};

// It has no method: the SA is sent GetTable and everyone else Get, so nothing can be changed through it.
struct Query {
  Agent agent = Agent::Subnet;
  Attribute attribute{};
  std::uint32_t modifier = 0;
  Route route{};  // for Agent::Subnet
  Delivery to{};  // for the others
  std::array<Criterion, 3> criteria{};
  std::uint64_t components = 0;  // the SA's mask of the criteria
  // Agent::Vendor is sent this, or else GeneralInfo. The attribute, modifier and criteria play no part.
  std::optional<RegisterRead> register_read{};
};

enum class TransactionId : std::uint32_t {};
using Mad = std::array<std::uint8_t, 256>;

Mad encode(const Query& query, TransactionId id, const Keys& keys);

enum class ReplyStatus { Answered, Silent, Refused };

struct Reply {
  ReplyStatus status = ReplyStatus::Silent;
  bool busy = false;  // refused for now
  bool no_such_port = false;
  std::optional<Delivery> redirect{};
  std::uint16_t code = 0;  // the status as it came
  Wire data{};             // valid only while the handler runs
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
