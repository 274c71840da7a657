#pragma once

#include "rdmawatch/fabric/mad/managers.hpp"

namespace rdmawatch::fabric {

struct LinkRecord {
  Lid from{};
  PortNumber from_port{};
  Lid to{};
  PortNumber to_port{};
};

enum class Mtu : std::uint8_t {};
enum class RateCode : std::uint8_t {};
std::optional<unsigned> bytes_of(Mtu mtu);
std::optional<BitRate> rate_of(RateCode code);

struct MemberRecord {
  Gid group;
  Gid member;
  Lid lid{};
  PartitionKey key;
  Mtu mtu{};
  RateCode rate{};
  unsigned join_state = 0;
};

struct PathRecord {
  Lid source{};
  Lid destination{};
  unsigned service_level = 0;
  PartitionKey key;
  Mtu mtu{};
  RateCode rate{};
};

template <typename Record>
struct Records {
  std::vector<Record> rows;
  bool whole = true;  // if not, the SA cut the table to one packet
};

// The subnet administrator's tables. Once it has failed to answer, it is not asked again.
class Administrator {
 public:
  Administrator(MadClient& client, Delivery to)
      : client_(client), addressee_(client.new_addressee()), to_(to) {}

  Records<NodeRecord> nodes();
  Records<LinkRecord> links();
  Records<Manager> managers();
  // Without the SA's key, one record for each group and none of its members.
  Records<MemberRecord> members();
  Records<PathRecord> paths_from(Lid source);

  // These ask for each key on its own, all at once; a key without a record is left out.
  std::vector<NodeRecord> nodes_at(const std::vector<Lid>& lids);
  std::vector<NodeRecord> nodes_with(Guid node_or_port);
  std::vector<LinkRecord> links_from(const std::vector<std::pair<Lid, PortNumber>>& ports);
  std::vector<Manager> managers_at(const std::vector<Lid>& lids);
  Records<MemberRecord> members_of(const std::vector<Lid>& groups);
  std::vector<MemberRecord> members_among(Lid group, const std::vector<Gid>& ports);
  std::vector<PathRecord> paths(const std::vector<std::pair<Lid, Lid>>& sources_and_destinations);

  // If set, what was returned is incomplete.
  const std::optional<Error>& failure() const { return failure_; }
  // It was silent or busy.
  bool may_answer_later() const { return may_answer_later_; }

 private:
  struct Search {
    std::uint64_t components = 0;
    std::array<Criterion, 3> criteria{};
  };
  // Returns whether every table was whole.
  bool fetch(Attribute attribute, const std::vector<Search>& searches, const std::function<void(Wire)>& take);
  template <typename Record>
  Records<Record> gather(Attribute attribute, const std::vector<Search>& searches,
                         std::optional<Record> (*decode_record)(Wire));
  static std::vector<Search> by_lid(const std::vector<Lid>& lids, unsigned component, BitField field);

  MadClient& client_;
  Addressee addressee_;
  Delivery to_;
  bool may_answer_later_ = false;
  std::optional<Error> failure_;
};

}  // namespace rdmawatch::fabric
