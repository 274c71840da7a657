#include <cmath>

#include "registers.hpp"

namespace ports {
namespace {

constexpr unsigned first_module_sensor = 64;

// The chip's comes first.
std::vector<double> temperatures(End end) {
  return end.settings().reals("celsius",
                              end.node->is_switch ? std::vector{55.0, 30.0, 33.0} : std::vector{55.0});
}

std::vector<double> fans(End end) {
  return end.settings().reals("fan_rpm", std::vector(6, 7000.0));
}

unsigned read_temperature(End end, unsigned sensor, Span contents) {
  const Settings settings = end.settings();
  const std::vector<double> own = temperatures(end);
  const bool of_module = sensor >= first_module_sensor && sensor - first_module_sensor < end.node->ports;
  if (sensor >= own.size() && !of_module) return status_bad_value;
  const double celsius =
      of_module ? End{end.node, sensor - first_module_sensor + 1}.settings().real("module_celsius", 45)
                : own[sensor];
  const double peak = sensor == 0 ? settings.real("peak_celsius", celsius) : celsius;
  put(contents, word_bits(0x04, 15, 0), std::lround(8 * celsius));
  put(contents, word_bits(0x08, 15, 0), std::lround(8 * peak));
  put(contents, word_bits(0x0c, 15, 0),
      std::lround(8 * (of_module ? 80 : settings.real("celsius_limit", 105))));
  put_text(contents, 0x18, 8, sensor == 0 ? "asic" : of_module ? "module" : "ambient");
  return 0;
}

std::uint64_t mask_of(const std::vector<double>& members) {
  std::uint64_t mask = 0;
  for (const double member : members) mask |= 1ULL << std::lround(member);
  return mask;
}

unsigned read_fans(const Request& request, Span contents) {
  if (!request.target.node->is_switch) return status_no_register;
  const std::vector<double> speeds = fans(request.target);
  if (request.modifier() == reg::mfcr) {
    put(contents, word_bits(4, 31, 16), (1U << speeds.size()) - 1);
  } else if (request.modifier() == reg::fore) {
    put(contents, word_bits(0, 31, 16), mask_of(request.target.settings().reals("slow_fans")));
    put(contents, word_bits(4, 31, 16), mask_of(request.target.settings().reals("fast_fans")));
  } else {
    if (register_page(request) >= speeds.size()) return status_bad_value;
    put(contents, word_bits(4, 15, 0), std::lround(speeds[register_page(request)]));
  }
  return 0;
}

void put_identity(const Identity& identity, Span contents) {
  put(contents, word_bits(0, 15, 0), identity.device);
  put(contents, bytes_at(0x1c, 4), identity.uptime);
  put_text(contents, 0x30, 16, identity.psid);
  for (std::size_t part = 0; part < identity.firmware.size(); ++part)
    put(contents, bytes_at(0x44 + 4 * part, 4), identity.firmware[part]);
}

}  // namespace

Identity identity_of(End end) {
  const Settings settings = end.settings();
  const bool is_switch = end.node->is_switch;
  return {static_cast<unsigned>(settings.integer("vendor_id", end.node->vendor_id)),
          static_cast<unsigned>(settings.integer("device_id", end.node->device)),
          {settings.integer("major", is_switch ? 27 : 20), settings.integer("minor", is_switch ? 2012 : 39),
           settings.integer("patch", 1002)},
          settings.text("psid", is_switch ? "MT_0000000063" : "MT_0000000223"),
          static_cast<std::uint64_t>(std::max(now() - settings.real("booted_at"), 0.0))};
}

unsigned read_node_register(const Request& request, Span contents) {
  const End end = request.target;
  switch (request.modifier()) {
    case reg::mtmp:
      return read_temperature(end, register_page(request), contents);
    case reg::mtcap:
      put(contents, word_bits(0, 6, 0), temperatures(end).size());
      put(contents, bytes_at(8, 8), (1ULL << temperatures(end).size()) - 1);
      return 0;
    case reg::mfcr:
    case reg::mfsm:
    case reg::fore:
      return read_fans(request, contents);
    case reg::mgir:
      put_identity(identity_of(end), contents);
      return 0;
    case reg::msgi:
      put_text(contents, 0x00, 24,
               end.settings().text("serial", "MT" + std::to_string(end.node->guid % 100000000)));
      put_text(contents, 0x20, 20,
               end.settings().text("part", end.node->is_switch ? "MQM8790-HS2F" : "MCX653105A"));
      put_text(contents, 0x40, 64, end.settings().text("product", "Simulated"));
      return 0;
    default:
      return status_no_register;
  }
}

}  // namespace ports
