// The steps on latency and bandwidth.
#include <algorithm>

#include "examiner.hpp"

namespace rdmawatch {
namespace {

// First choices that no real fleet has tested.
constexpr double full_share = 0.9;
constexpr double uneven_share = 0.8;
constexpr double fallen_share = 0.5;
constexpr Duration earlier_stretch = 5min;

}  // namespace

void Examiner::latency() {
  const RuleSettings settings = rule(RuleId::LatencyDeviation);
  const auto paths = latencies(context_, view_, std::min(window_, settings.window));
  if (paths.empty()) add({"round trip", Outcome::Unmeasured, "no peer is probed"});
  for (const Latency& path : paths) {
    const std::string name = "round trip to " + path.peer;
    if (!path.median || !path.usual) {
      add({name, Outcome::Unmeasured,
           path.median ? format_latency(*path.median) + ", but the usual is not known yet" : "no answer"});
    } else if (add({name, outcome_of(path.rise() >= trouble_threshold(settings)),
                    format_latency(*path.median), to_seconds(*path.median),
                    format_percent(trouble_threshold(settings)) + " over the usual",
                    format_latency(*path.usual)})) {
      found_.slow_paths.push_back(path);
    }
  }
}

std::optional<double> Examiner::throughput(const Counter* in, const Counter* out, Duration window,
                                           Duration leave_out) const {
  std::optional<double> most;
  for (const Counter* counter : {in, out}) {
    auto growth = view_.growth({counter}, window);
    if (!growth) continue;
    if (leave_out > Duration::zero()) {
      const Growth latest = *view_.growth({counter}, leave_out);
      *growth = {growth->count - latest.count, growth->span - latest.span};
    }
    if (growth->span > Duration::zero()) most = std::max(most.value_or(0), growth->per_second());
  }
  return most;
}

double Examiner::on_other_half(const Counter* in, const Counter* out) const {
  if (view_.port.shape != Role::Shared || view_.has_sums_only) return 0;
  for (const Device* device : context_.node.devices()) {
    for (const auto& [number, port] : device->ports) {
      const PortView other(*device, port, view_.now);
      if (port.first_half == view_.unit() || view_.port.first_half == other.unit())
        return Examiner(context_, other, window_).throughput(in, out, window_).value_or(0);
    }
  }
  return 0;
}

void Examiner::carried() {
  using namespace counters;
  const bool by_rdma = throughput(receive_bytes, transmit_bytes, window_).has_value();
  const Counter* in = by_rdma ? receive_bytes : phy_receive_bytes;
  const Counter* out = by_rdma ? transmit_bytes : phy_transmit_bytes;
  const auto packets = view_.growth({receive_packets, transmit_packets}, window_);
  const auto bytes = throughput(in, out, window_);
  found_.blind = !bytes && (!packets || packets->span == Duration::zero());
  constexpr double idle_bytes_per_second = 1e6;
  found_.idle = !found_.blind && (packets ? packets->per_second() < rule(RuleId::PacketLoss).min_packet_rate
                                          : *bytes < idle_bytes_per_second);
  if (!bytes) return add_unmeasured("throughput", {receive_bytes, transmit_bytes});

  const auto words = [](double per_second) {
    return format_bit_rate(BitRate::from_bytes_per_second(per_second));
  };
  const auto usual = std::max(context_.usual.of(view_.unit(), {in}), context_.usual.of(view_.unit(), {out}));
  // The best stretch, since an average would include the trouble's beginning.
  std::optional<double> earlier;
  for (Duration newer = window_; !view_.has_sums_only && newer < std::min(window_ + 1h, longest_window);
       newer += earlier_stretch) {
    earlier =
        std::max(earlier, throughput(in, out, std::min(newer + earlier_stretch, longest_window), newer));
  }
  const auto before = std::max(usual, earlier);
  const auto rate = port_rate();
  const double on_cable = *bytes + on_other_half(in, out);
  found_.full = rate && on_cable >= full_share * rate->bytes_per_second();
  found_.throughput = {BitRate::from_bytes_per_second(found_.full ? on_cable : *bytes), rate};
  if (before && *bytes < fallen_share * *before)
    found_.throughput->fell_from = BitRate::from_bytes_per_second(*before);
  add({"throughput", outcome_of(found_.full), words(*bytes), *bytes * 8,
       rate ? format_percent(full_share) + " of " + format_bit_rate(*rate) : "",
       !before ? "" : words(*before) + (before == usual ? "" : " earlier")});
}

void Examiner::link_rate() {
  const AcceptedPort* accepted = find_accepted(context_.accepted, view_.unit());
  found_.link_shortfall = link_shortfall(context_, view_);
  Measurement measured{"link rate", Outcome::Unmeasured, "unknown"};
  if (const auto rate = port_rate())
    measured = {"link rate", Outcome::Fine, format_bit_rate(*rate), rate->bits_per_second};
  if (found_.link_shortfall) measured.outcome = Outcome::Trouble;
  const auto* slow =
      found_.link_shortfall ? std::get_if<details::SlowLink>(&*found_.link_shortfall) : nullptr;
  if (slow != nullptr) {
    measured.text = to_string(slow->actual);
    measured.threshold = to_string(slow->wanted);
  }
  if (accepted != nullptr && accepted->rate && (slow == nullptr || accepted->rate != port_rate()))
    measured.baseline = format_bit_rate(*accepted->rate);
  add(std::move(measured));
}

void Examiner::pcie_link() {
  const auto* pcie = view_.device.latest<PcieReading>(Source::Pcie, view_.now);
  if (pcie == nullptr || !pcie->links.current) {
    add({"PCIe link", Outcome::Unmeasured, "sysfs shows no PCIe link"});
    return;
  }
  PcieLink narrowest = *pcie->links.current;
  std::string where;
  for (const PcieHop& hop : pcie->above) {
    if (!hop.links.current || hop.links.current->capacity() >= narrowest.capacity()) continue;
    narrowest = *hop.links.current;
    where = " above " + hop.address;
  }
  const BitRate needed = port_rate().value_or(BitRate{});
  found_.pcie_shortfall = pcie_shortfall(context_, view_.device);
  add({"PCIe link", outcome_of(found_.pcie_shortfall.has_value()),
       fmt::format("{}{}, at most {}", to_string(narrowest), where, format_bit_rate(narrowest.capacity())),
       narrowest.capacity().bits_per_second,
       needed == BitRate{} ? ""
                           : (view_.port.shape == Role::Shared ? "half of " : "") + format_bit_rate(needed)});
}

void Examiner::bond_balance() {
  using namespace counters;
  if (view_.status == nullptr || std::ranges::count(view_.status->members, true, &BondMember::up) < 2) return;
  double sum = 0;
  double most = 0;
  std::string busiest;
  for (const std::string& member : view_.port.info.members) {
    const double bytes = view_.growth({phy_receive_bytes, phy_transmit_bytes}, window_, member)
                             .value_or(Growth{})
                             .per_second();
    sum += bytes;
    if (bytes > most) busiest = member;
    most = std::max(most, bytes);
  }
  if (sum == 0) {
    add({"bond balance", Outcome::Unmeasured, "no traffic was counted on the members"});
    return;
  }
  // An active-backup bond is uneven by design, and has the rate of one member.
  const auto rate = port_rate();
  const bool shares_load = !rate || !view_.port.member_speed || *rate > *view_.port.member_speed;
  const UnevenBond load{busiest, most / sum};
  if (add({"bond balance", outcome_of(shares_load && !found_.idle && most / sum >= uneven_share),
           clause(load), most / sum, format_percent(uneven_share)}))
    found_.uneven_bond = load;
}

}  // namespace rdmawatch
