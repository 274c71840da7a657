#include "devices.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace ports {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t runs_manager = 0x2;

void write_file(const fs::path& path, const std::string& text) {
  fs::create_directories(path.parent_path());
  std::ofstream(path) << text << '\n';
}

fs::path only_port(const fs::path& device) {
  return fs::directory_iterator(device / "ports")->path();
}

void write_keys(const fs::path& device, const PKeys& keys) {
  const fs::path folder = only_port(device) / "pkeys";
  fs::remove_all(folder);
  for (std::size_t index = 0; index < std::max<std::size_t>(keys.size(), 1); ++index)
    write_file(folder / std::to_string(index), std::to_string(index < keys.size() ? keys[index] : 0));
}

void describe(const fs::path& device, const Settings& settings) {
  const fs::path port = only_port(device);
  for (const Settings& file : settings.objects("files"))
    write_file(device / file.text("path"), file.text("text"));
  for (const Settings& file : settings.objects("port_files"))
    write_file(port / file.text("path"), file.text("text"));
  std::uint64_t mask = 0;
  std::ifstream(port / "cap_mask") >> std::hex >> mask;
  if (settings.has("guid")) mask &= ~runs_manager;
  write_file(port / "cap_mask", std::to_string(mask | settings.integer("capabilities")));
}

}  // namespace

Settings device_settings(std::string_view name) {
  for (const Settings& device : scenario::whole().objects("devices")) {
    if (device.text("name") == name) return device;
  }
  return Settings();
}

void Devices::publish(const PKeys& own_keys) {
  if (generation_ == scenario::generation() && keys_ == own_keys) return;
  generation_ = scenario::generation();
  keys_ = own_keys;
  const fs::path root = "sys-" + std::to_string(getpid()), classes = root / "sys/class",
                 model = root / "model";
  if (!fs::exists(model))
    fs::copy(classes / "infiniband" / simulated_device, model, fs::copy_options::recursive);

  unsigned index = 0;
  for (const Settings& settings : scenario::whole().objects("devices")) {
    const std::string name = settings.text("name");
    const fs::path device = classes / "infiniband" / name;
    fs::remove_all(device);
    fs::copy(model, device, fs::copy_options::recursive);
    write_keys(device, settings.has("guid") ? PKeys{0xffff} : own_keys);
    describe(device, settings);
    const fs::path access = classes / "infiniband_mad" / ("umad" + std::to_string(index++));
    write_file(access / "ibdev", name);
    write_file(access / "port", only_port(device).filename());
  }
}

void disguise(const Request& request, Bytes& answer) {
  const Settings device = device_settings(request.device);
  if (!device.has("guid")) return;
  const Span data = data_of(answer);
  if (request.is_smp_for(attribute::node_info)) {
    put(data, node_info::guid, device.integer("guid"));
    put(data, node_info::port_guid, device.integer("guid"));
  } else if (request.is_smp_for(attribute::port_info)) {
    put(data, port_info::capabilities, get(data, port_info::capabilities) & ~runs_manager);
    put(data, port_info::prefix, device.integer("prefix"));
    put(data, port_info::lid, device.integer("lid"));
    put(data, port_info::manager_lid, device.integer("manager_lid"));
  }
}

}  // namespace ports
