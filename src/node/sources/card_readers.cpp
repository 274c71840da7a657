// The card itself: its PCIe link, its temperatures, and the RDMA resources in use.

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/sources/backoff.hpp"
#include "rdmawatch/node/sources/rdma_netlink.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

// `prefix` ends in "current" or "max". A link that is "Unknown" or has no lanes is no link.
std::optional<PcieLink> read_pcie_link(const std::string& prefix) {
  const std::string text = read_text(prefix + "_link_speed");
  std::string_view speed = text;
  const auto gigatransfers = take_number(speed);
  const std::uint64_t lanes = gigatransfers > 0.0 ? read_number(prefix + "_link_width").value_or(0) : 0;
  if (lanes == 0 || lanes > 32) return std::nullopt;
  return PcieLink{*gigatransfers, static_cast<unsigned>(lanes)};
}

std::optional<RawCounter> read_aer_total(const std::string& path) {
  const std::string text = read_attribute(path).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const auto space = line.rfind(' ');
    if (space == std::string_view::npos || !line.starts_with("TOTAL_ERR_")) continue;
    return RawCounter{printable(line.substr(0, space)), parse_unsigned(trim(line.substr(space + 1)))};
  }
  return std::nullopt;
}

Sample read_pcie(const SysfsRoot& root, const ReadRequest& request) {
  // Other functions ride on their parent's link, which is reported there.
  if (request.entry.function != FunctionKind::Physical) return {NotOffered{}};
  const std::string card = find_pci_function(root.device(request.entry.name)).directory + "/";
  PcieReading reading{{read_pcie_link(card + "current"), read_pcie_link(card + "max")}};
  reading.links.slot = read_pcie_link(card + "../max");
  CounterBlock block{Origin::Aer};
  for (const char* file : {"aer_dev_correctable", "aer_dev_nonfatal", "aer_dev_fatal"}) {
    if (auto total = read_aer_total(card + file)) block.counters.push_back(std::move(*total));
  }
  if (!reading.links.current && !reading.links.card && block.counters.empty()) return {NotOffered{}};
  reading.counters = {std::move(block)};
  return {std::move(reading)};
}

Result<double> read_celsius(const std::string& path) {
  const auto text = read_attribute(path);
  if (!text) return text.error();
  std::string_view rest = *text;
  const auto millidegrees = take_number(rest);
  if (!millidegrees || !rest.empty()) return Error{path + ": not a number", EBADMSG};
  return *millidegrees / 1000;
}

class TemperatureReader final : public SourceReader {
 public:
  explicit TemperatureReader(SysfsRoot root) : root_(std::move(root)) {}

  Sample read(const ReadRequest& request, Instant /*at*/) override {
    const std::string monitors = root_.device(request.entry.name) + "/device/hwmon/";
    Temperatures temperatures;
    std::vector<Error> problems;
    for (const std::string& health : list_directory(monitors).value_or({})) {
      const std::string directory = monitors + health + "/";
      for (const std::string& file : list_directory(directory).value_or({})) {
        if (!glob_matches("temp*_input", file)) continue;
        const auto celsius =
            backoff_.attempt(directory + file, [&] { return read_celsius(directory + file); });
        if (celsius) {
          temperatures.push_back(describe(directory, file.substr(0, file.rfind('_')), *celsius));
        } else {
          problems.push_back(celsius.error());
        }
      }
    }
    if (temperatures.empty() && problems.empty()) return {NotOffered{}};
    const bool any_read = !temperatures.empty();
    return partial_sample(std::move(temperatures), any_read, problems);
  }

 private:
  static Temperature describe(const std::string& directory, const std::string& channel, double celsius) {
    // A sensor without a limit shows 0.
    const auto limit = [&](const char* suffix) {
      const double value = read_celsius(directory + channel + suffix).value_or(0);
      return value > 0 ? std::optional(value) : std::nullopt;
    };
    const std::string label = read_text(directory + channel + "_label");
    return {label.empty() ? printable(channel) : label,
            celsius,
            {.high_alarm = limit("_crit"), .high_warning = limit("_max")}};
  }

  SysfsRoot root_;
  Backoff backoff_;
};

Sample read_resources(const SysfsRoot& /*root*/, const ReadRequest& request) {
  if (!request.info.kernel_index) return {NotOffered{}};
  auto resources = nldev::resources(*request.info.kernel_index);
  return resources ? Sample{std::move(*resources)} : Sample{resources.error()};
}

}  // namespace

std::unique_ptr<SourceReader> make_pcie_reader(const SysfsRoot& root) {
  return stateless_reader(root, read_pcie);
}

std::unique_ptr<SourceReader> make_temperature_reader(const SysfsRoot& root) {
  return std::make_unique<TemperatureReader>(root);
}

std::unique_ptr<SourceReader> make_resource_reader(const SysfsRoot& root) {
  return stateless_reader(root, read_resources);
}

}  // namespace rdmawatch
