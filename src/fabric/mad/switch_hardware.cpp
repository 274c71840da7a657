// What is asked of a switch about itself.
#include "register_batch.hpp"
#include "register_layouts.hpp"

namespace rdmawatch::fabric {

void ask_switch_hardware(RegisterBatch& batch, End end, SwitchHardware& hardware) {
  const auto ask_temperature = [&batch, &hardware, end](std::uint8_t sensor) {
    batch.ask(end, Register::Temperature, sensor, [&hardware, sensor](Wire data) {
      hardware.temperatures.push_back(decode_temperature(data, sensor));
    });
  };
  // Every chip has a sensor, whether or not the switch lists it.
  ask_temperature(0);
  batch.ask(end, Register::Sensors, 0, [ask_temperature](Wire data) {
    for (const std::uint8_t sensor : decode_ambient_sensors(data)) ask_temperature(sensor);
  });
  batch.ask(end, Register::Fans, 0, [&batch, &hardware, end](Wire data) {
    hardware.fans = decode_fans(data);
    for (Fan& fan : hardware.fans)
      batch.ask(end, Register::FanSpeed, static_cast<std::uint8_t>(fan.number),
                [&fan](Wire speed) { fan.rpm = decode_fan_speed(speed); });
    batch.ask(end, Register::FanAlarms, 0, [&hardware](Wire alarms) {
      decode_fan_alarms(alarms, hardware.fans);
      hardware.fans_judged = true;
    });
  });
  batch.ask(end, Register::General, 0, [&hardware](Wire data) { hardware.uptime = decode_uptime(data); });
}

}  // namespace rdmawatch::fabric
