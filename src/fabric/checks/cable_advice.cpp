#include "cable_advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/health/own_limits.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr double hot_celsius = 70;
// Half the light is 3 dB, which is more than a sound fibre and its connectors lose.
constexpr double much_loss = 2;
constexpr double worn_bias_share = 0.9;

struct PluggedEnd {
  std::string name;
  Plug plug;
};

bool is_hot(const Module& module) {
  const double limit = std::min(module.celsius.limits.high_alarm.value_or(hot_celsius), hot_celsius);
  return std::ranges::any_of(module.celsius.values, [&](const auto& value) { return value.second >= limit; });
}

bool has_bad_supply(const Module& module) {
  return std::ranges::any_of(module.supply_volts.values, [&](const auto& value) {
    return breach_of(value.second, module.supply_volts.limits).level > 0;
  });
}

// An ageing laser draws more and gives less.
bool has_failing_laser(const Module& module) {
  const auto& bias = module.bias_amperes;
  const auto& sent = module.transmit_watts;
  return std::ranges::any_of(bias.values,
                             [&](const auto& lane) {
                               return bias.limits.high_alarm &&
                                      (lane.second > worn_bias_share * *bias.limits.high_alarm ||
                                       lane.second < bias.limits.low_alarm);
                             }) ||
         std::ranges::any_of(sent.values, [&](const auto& lane) {
           return breach_of(lane.second, sent.limits).level > 0 ||
                  lane.second > much_loss * *weakest_lane(sent);
         });
}

// Lanes may cross on the way, so each is held against the weakest that is sent.
std::size_t dim_lanes(const Module& receiver, const Module& sender) {
  const double alarm = receiver.receive_watts.limits.low_alarm.value_or(0);
  const auto sent = weakest_lane(sender.transmit_watts);
  const double expected = sent ? std::max(*sent / much_loss, alarm) : much_loss * alarm;
  return std::ranges::count_if(receiver.receive_watts.values,
                               [&](const auto& lane) { return lane.second < expected; });
}

std::string replace(const PluggedEnd& end) {
  return end.plug.medium == Medium::Optical ? "replace that module" : "replace the cable";
}

}  // namespace

std::string advice_for(const Subnet& subnet, const PhyReadings& readings, End receiver) {
  const auto plugged = [&](std::optional<End> end) {
    const PortPhy* phy = end ? readings.find(id_of(subnet, *end)) : nullptr;
    return phy != nullptr && phy->plug ? PluggedEnd{subnet.name_of(*end), *phy->plug} : PluggedEnd{};
  };
  const PluggedEnd near = plugged(receiver);
  const PluggedEnd far = plugged(subnet[receiver].peer);
  for (const PluggedEnd* end : {&near, &far}) {
    if (is_hot(end->plug.module))
      return fmt::format(
          "This looks like heat: the module at {} is at {:.0f} °C. Check the airflow and the fans there.",
          end->name, end->plug.module.celsius.values.begin()->second);
  }
  for (const PluggedEnd* end : {&far, &near}) {
    if (has_failing_laser(end->plug.module))
      return fmt::format("This looks like a failing laser at {}: {}.", end->name, replace(*end));
    if (has_bad_supply(end->plug.module))
      return fmt::format("The module at {} has a bad supply: reseat it, and if that does not help, {}.",
                         end->name, replace(*end));
  }
  const std::size_t dim = dim_lanes(near.plug.module, far.plug.module);
  if (dim > 0 && near.plug.medium != Medium::Optical)
    return "This looks like a damaged fibre, since light is lost inside the cable. Look for a tight bend, "
           "and else replace the cable.";
  if (dim > 1 && dim == near.plug.module.receive_watts.values.size())
    return "This looks like a bad fibre, since every lane loses light. Look for a tight bend or a loose "
           "connector, and else replace the fibre.";
  if (dim > 0)
    return "This looks like dirt, since only some lanes lose light. Clean the connectors at both ends, and "
           "at any patch panel.";
  if (near.plug.medium == Medium::Optical)
    return "The light looks normal. Clean and reseat both ends; if it goes on, replace the far module, then "
           "this one.";
  return "Reseat both ends of the cable; if it goes on, replace the cable, then try another port.";
}

}  // namespace rdmawatch::fabric
