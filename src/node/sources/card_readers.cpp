// The card itself: its temperatures, and the RDMA resources in use.

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/sources/backoff.hpp"
#include "rdmawatch/node/sources/rdma_netlink.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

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
    if (request.entry.function == FunctionKind::Management) return {NotOffered{}};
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
    Limits limits{.high_alarm = limit("_crit"), .high_warning = limit("_max")};
    // What mlx5 calls critical for a module is the module's warning limit.
    if (lowercase(label).starts_with("module") && !limits.high_warning &&
        read_text(directory + "name") == "mlx5")
      std::swap(limits.high_alarm, limits.high_warning);
    return {label.empty() ? printable(channel) : label, celsius, limits};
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

std::unique_ptr<SourceReader> make_temperature_reader(const SysfsRoot& root) {
  return std::make_unique<TemperatureReader>(root);
}

std::unique_ptr<SourceReader> make_resource_reader(const SysfsRoot& root) {
  return stateless_reader(root, read_resources);
}

}  // namespace rdmawatch
