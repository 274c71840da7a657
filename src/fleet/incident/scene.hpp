#pragma once

#include "../cabling.hpp"
#include "rdmawatch/fleet/incident.hpp"

namespace rdmawatch::fleet {

// Where and when a workload ran.
struct WorkloadRun {
  Names nodes;
  Names ports;  // by Place::key()
  WallTime start;
  WallTime end;
  bool running = false;
};
// The only one, or the one at that time.
WorkloadRun find_run(Inquiry& inquiry, const Workload& workload, std::optional<WallTime> at, WallTime now);

// What the parts of an investigation share, and add to.
struct Scene {
  Inquiry& inquiry;
  const Cabling& cabling;
  Period window;
  WallTime at;
  bool at_is_end = false;
  WallTime now;
  Names nodes;
  std::string own_nodes;                  // a matcher for those that have data
  std::map<std::string, Series> scrapes;  // of each of those
  Duration interval{};                    // between two
  Names job_ports;                        // if the workload tells them
  Names unused_ports;                     // by their role

  std::vector<Observation> observations{};
  Names not_seen{};
  bool blind = false;  // to something that could have been the cause

  // The samples of the nodes' series that moved.
  std::vector<Series> moving(std::string_view name, const std::string& matchers = "") const {
    return inquiry.moving(name, own_nodes + (matchers.empty() ? "" : "," + matchers), inquiry.node_label(),
                          window);
  }
  bool concerns(const Place& place) const;
  std::string clock(WallTime time) const { return clock_near(time, at); }
  // Something that a scrape at `by` showed, and the one at `after` did not. At a node or port that the job
  // did not use, it is only a note.
  Observation& add(Cause cause, Weight weight, Place place, std::string what, WallTime after, WallTime by);
};

// A time without a series, or with its value at 0.
struct Absence {
  std::optional<WallTime> after;  // nothing: from the window's start
  WallTime by;
  std::optional<WallTime> back;
};
// `scrapes` has a sample for each time that the series could have had one.
std::vector<Absence> absences_of(const Series& series, const Series& scrapes);

// These are the same for a node's counters and the fabric's. `at_end` names the end that counted, if that is
// not plain.
void note_drops(Scene& scene, const Series& counter, const Place& place, Weight weight);
void note_errors(Scene& scene, const Series& counter, const Place& place, Weight weight,
                 const std::string& at_end = "");
void note_slowing(Scene& scene, const Series& rate, const Place& place, Weight weight);
// Their names, without a prefix or "_total".
std::vector<std::string> error_counter_names();

void look_at_silence(Scene& scene);
void look_at_links(Scene& scene);
void look_at_cards(Scene& scene);
void look_at_traffic(Scene& scene);
void look_at_ethernet_switches(Scene& scene);
// With `cabling`, which it adds to.
void look_at_fabric(Scene& scene, Cabling& cabling);
// These go by what the others have found.
void look_at_alerts(Scene& scene);
void look_at_probes(Scene& scene, Cabling& cabling);
void look_for_odd_one(Scene& scene);
void excuse_links_of_silent_nodes(Scene& scene);

}  // namespace rdmawatch::fleet
