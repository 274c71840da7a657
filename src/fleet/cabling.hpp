#pragma once

#include "inquiry.hpp"
#include "rdmawatch/fleet/observation.hpp"

namespace rdmawatch::fleet {

// What is plugged into what, by the nodes' and the fabric daemons' info series. A cable that has died is
// still known.
class Cabling {
 public:
  using End = std::pair<std::string, std::string>;  // the labels guid and port

  // Where something changed in the period, what held at the last of the `decisive` times counts.
  Cabling(Inquiry& inquiry, Period period, std::vector<WallTime> decisive)
      : inquiry_(inquiry), period_(period), decisive_(std::move(decisive)) {}

  // These nodes' cards, and their cables.
  void learn_nodes(const Names& nodes);
  // All cables of these switches or adapters.
  void learn_fabric(const Names& guids);
  // The nodes that the adapters known so far are in.
  void learn_hosts_of_adapters();

  // Of a node's series with device and port, or a fabric daemon's with guid and port.
  Place place_of(const Series& series) const;
  Place of_port(const std::string& node, const std::string& device, const std::string& port) const;
  std::optional<Place> of_end(const End& end) const;

  // The labels `cable` by which a daemon may name it.
  Names ids_of(const Place& place) const;

  struct Link {
    std::string name;
    End far;
  };
  const std::map<End, Link>& links() const { return links_; }
  bool is_switch(const std::string& guid) const { return switches_.contains(guid); }
  bool has_hosts(const std::string& guid) const;
  // Which of a place's two ends a fabric port is.
  bool is_near_end(const End& end) const;

 private:
  std::vector<Series> info(std::string_view name, const std::string& matchers);
  void learn_cards(const std::string& matchers);
  void learn_links(const std::string& matchers);
  std::pair<std::string, std::string> node_and_device(const End& adapter) const;
  void index_host_cables();

  Inquiry& inquiry_;
  Period period_;
  std::vector<WallTime> decisive_;
  std::map<std::string, std::string> full_names_;                               // by short name
  std::map<std::string, std::set<std::pair<std::string, std::string>>> cards_;  // node and device, by GUID
  std::map<std::string, Place> ports_;                                          // what the nodes know, by key
  std::map<std::string, End> adapters_;                                         // by the same key
  std::map<End, Link> links_;
  std::map<End, std::string> serials_;
  Names switches_;
};

}  // namespace rdmawatch::fleet
