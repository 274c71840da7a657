#include "rdmawatch/probe/prober.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <thread>

#include "caller.hpp"
#include "responder.hpp"

namespace rdmawatch::probe {
namespace {

constexpr Duration report_interval = 500ms;
constexpr Duration redial_interval = 2s;
constexpr Duration dial_patience = 5s;
constexpr Duration own_ports_interval = 10s;

class Pinger final : public Caller {
 public:
  Pinger(CmDispatcher& dispatcher, const Peer& called, const Prober::Job& job)
      : Caller(dispatcher, called, job.settings.port, {}, job.dscp),
        timeout_(job.settings.timeout),
        patience_(std::max(dial_patience, 2 * timeout_) + 2 * job.settings.interval) {}

  void tick(MonoTime now) {
    for (const Service service : all_services)
      tallies_[service].lost +=
          std::erase_if(open_[service], [&](const auto& ping) { return now - ping.second > timeout_; });
    if (id && awaited_since_ && now - *awaited_since_ > patience_) hang_up("the peer does not answer");
    if (!failure.empty()) trouble_ = failure;
    if (!id && now >= next_dial_) {
      next_dial_ = now + redial_interval;
      awaited_since_ = now;
      dial();
    }
    if (!connected()) return;
    awaited_since_ = awaited_since_.value_or(now);
    for (const Service service : all_services) {
      if (!queues->offers(service)) continue;
      const Sequence ping{++sequence_};
      ++tallies_[service].sent;
      // One that cannot be sent runs out like one that is lost.
      open_[service][ping] = Instant::now().mono;
      queues->send(service, ping);
    }
  }

  void on_ping(Service service, Sequence ping) override {
    const MonoTime now = Instant::now().mono;
    const auto sent = open_[service].find(ping);
    if (sent == open_[service].end() || now - sent->second > timeout_) return;
    tallies_[service].round_trips.push_back(now - sent->second);
    open_[service].erase(sent);
    awaited_since_.reset();
    trouble_.clear();
  }

  PathReport take_report() {
    return {peer.address.text(),        peer.from ? peer.from->text() : "", device, device_port, trouble_,
            std::exchange(tallies_, {})};
  }

 private:
  Duration timeout_;
  Duration patience_;
  std::uint64_t sequence_ = 0;
  PerService<std::map<Sequence, MonoTime>> open_;
  PerService<ProbeTally> tallies_;
  std::optional<MonoTime> awaited_since_;
  MonoTime next_dial_;
  std::string trouble_;  // lasts until the next answer
};

// Each port's address probes the next one's.
std::set<Peer> peers_of(const Prober::Job& job) {
  std::set<Peer> peers(job.settings.peers.begin(), job.settings.peers.end());
  if (job.own_netdevs.empty()) return peers;
  const auto addresses = own_addresses();
  std::map<LinkLayer, std::vector<IpAddress>> rings;
  for (const auto& port : job.own_netdevs) {
    const std::string& netdev = port.first;
    std::vector<IpAddress>& ring = rings[port.second];
    const auto found = std::ranges::find_if(
        addresses, [&](const auto& entry) { return entry.first == netdev && entry.second.is_v4(); });
    if (found != addresses.end() && std::ranges::count(ring, found->second) == 0)
      ring.push_back(found->second);
  }
  for (const auto& [layer, ring] : rings) {
    for (std::size_t index = 0; ring.size() > 1 && index < ring.size(); ++index)
      peers.insert({ring[(index + 1) % ring.size()], ring[index]});
  }
  return peers;
}

class ProbeLoop {
 public:
  ProbeLoop(Prober::Job job, int stop) : job_(std::move(job)), stop_(stop) {}

  void run(const std::function<void(ProbeReport)>& report) {
    while (!stops_within(0s)) {
      auto dispatcher = CmDispatcher::open();
      if (dispatcher) return probe_with(**dispatcher, report);
      ProbeReport nothing{.responder_failure = dispatcher.error().message};
      for (const Peer& peer : peers_of(job_))
        nothing.paths.push_back({.peer = peer.address.text(),
                                 .from = peer.from ? peer.from->text() : "",
                                 .failure = dispatcher.error().message});
      report(std::move(nothing));
      stops_within(redial_interval);
    }
  }

 private:
  bool stops_within(Duration patience) const {
    pollfd waiting{stop_, POLLIN, 0};
    return poll(&waiting, 1, static_cast<int>(patience / 1ms)) > 0;
  }

  void probe_with(CmDispatcher& dispatcher, const std::function<void(ProbeReport)>& report) const {
    const Settings& settings = job_.settings;
    std::optional<Responder> responder;
    if (settings.respond || settings.own_ports) responder.emplace(dispatcher, AdmissionPolicy::of(settings));
    std::map<Peer, Pinger> pingers;
    MonoTime next_peers;
    MonoTime next_ping;
    MonoTime next_report;
    while (!stops_within(0s)) {
      const MonoTime now = Instant::now().mono;
      if (now >= next_peers) {
        next_peers = now + own_ports_interval;
        const std::set<Peer> peers = peers_of(job_);
        std::erase_if(pingers, [&](const auto& entry) { return !peers.contains(entry.first); });
        for (const Peer& peer : peers) pingers.try_emplace(peer, dispatcher, peer, job_);
      }
      if (now >= next_report) {
        next_report = now + report_interval;
        report(gather(pingers, responder, now));
      }
      if (now >= next_ping) {
        next_ping = now + (pingers.empty() ? own_ports_interval : settings.interval);
        for (auto& [peer, pinger] : pingers) {
          pinger.tick(now);
          // An answer that waits while the others are pinged would seem slower than it is.
          if (pinger.connected()) dispatcher.wait(now, stop_);
        }
      }
      dispatcher.wait(std::min(next_ping, next_report), stop_);
    }
  }

  static ProbeReport gather(std::map<Peer, Pinger>& pingers, std::optional<Responder>& responder,
                            MonoTime now) {
    ProbeReport news;
    for (auto& [peer, pinger] : pingers) news.paths.push_back(pinger.take_report());
    if (!responder) return news;
    responder->tidy(now);
    if (responder->id || responder->listen()) news.connections = responder->connections();
    news.refused = responder->refused;
    news.responder_failure = responder->id ? responder->accept_failure : responder->failure;
    return news;
  }

  Prober::Job job_;
  int stop_;
};

}  // namespace

Prober::Prober(Job job, std::function<void(ProbeReport)> report)
    : job_(std::move(job)), stop_(std::make_shared<FileDescriptor>(eventfd(0, EFD_CLOEXEC))) {
  if (!*stop_) {
    report({.responder_failure = system_error("probes cannot start", errno).message});
    return;
  }
  std::thread([own = job_, report = std::move(report), stop = stop_] {
    ProbeLoop(own, stop->get()).run(report);
  }).detach();
}

Prober::~Prober() {
  eventfd_write(stop_->get(), 1);
}

}  // namespace rdmawatch::probe
