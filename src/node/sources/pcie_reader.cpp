// A card's way through the PCIe tree: up to the root port, and across to the GPUs beside it.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/text.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

using std::filesystem::path;

// `end` is "current" or "max". A link that is "Unknown" or has no lanes is no link.
std::optional<PcieLink> read_pcie_link(const path& function, const std::string& end) {
  const std::string text = read_text(function / (end + "_link_speed"));
  std::string_view speed = text;
  const auto gigatransfers = take_number(speed);
  const std::uint64_t lanes =
      gigatransfers > 0.0 ? read_number(function / (end + "_link_width")).value_or(0) : 0;
  if (lanes == 0 || lanes > 32) return std::nullopt;
  return PcieLink{*gigatransfers, static_cast<unsigned>(lanes)};
}

PcieLinks read_link_above(const path& function) {
  return {read_pcie_link(function, "current"), read_pcie_link(function, "max"),
          read_pcie_link(function / "..", "max")};
}

void add_aer_totals(const path& function, const std::string& suffix, CounterBlock& block) {
  for (const char* file : {"aer_dev_correctable", "aer_dev_nonfatal", "aer_dev_fatal"}) {
    const std::string text = read_attribute(function / file).value_or("");
    for (const std::string_view line : split(text, '\n')) {
      const auto space = line.rfind(' ');
      if (space != std::string_view::npos && line.starts_with("TOTAL_ERR_"))
        block.counters.push_back(
            {printable(line.substr(0, space)) + suffix, parse_unsigned(trim(line.substr(space + 1)))});
    }
  }
}

// Nearest first. They alternate between a switch's downstream and upstream port, and the last is the root
// port.
std::vector<path> bridges_above(const path& function) {
  std::error_code no_function;
  std::vector<path> bridges;
  for (path above = std::filesystem::canonical(function, no_function).parent_path();
       is_pci_address(above.filename().native()); above = above.parent_path())
    bridges.push_back(above);
  return bridges;
}

std::vector<path> gpus_below(const path& bridge) {
  std::vector<path> gpus;
  for (std::vector<path> open{bridge}; !open.empty();) {
    const path function = open.back();
    open.pop_back();
    const std::string kind = read_text(function / "class");
    const std::string vendor = read_text(function / "vendor");
    if ((kind.starts_with("0x03") || kind.starts_with("0x12")) && (vendor == "0x10de" || vendor == "0x1002"))
      gpus.push_back(function);
    for (const std::string& name : list_directory(function).value_or({})) {
      if (is_pci_address(name) && link_name(function / name).empty()) open.push_back(function / name);
    }
  }
  std::ranges::sort(gpus);
  return gpus;
}

// Nothing if the config space cannot be read past its first 64 bytes, which takes root.
std::optional<bool> acs_redirects(const path& bridge) {
  constexpr std::uint32_t acs_capability = 0x000d;
  constexpr std::uint32_t redirects_requests_or_completions = 0x0c;
  constexpr std::uint32_t first_extended = 0x100;
  const FileDescriptor config(open((bridge / "config").c_str(), O_RDONLY | O_CLOEXEC));
  std::uint32_t place = first_extended;
  // The list may loop, and cannot be longer than this.
  for (int left = 480; left > 0 && place >= first_extended; --left) {
    std::array<std::uint32_t, 2> words{};
    if (pread(config.get(), words.data(), sizeof(words), place) != sizeof(words)) return std::nullopt;
    const std::uint32_t header = le32toh(words[0]);
    if ((header & 0xffffU) == acs_capability)
      return (le32toh(words[1]) >> 16U & redirects_requests_or_completions) != 0;
    place = header >> 20U & 0xffcU;
  }
  return false;
}

GpuPath read_gpu_path(const std::vector<path>& own_bridges, const path& gpu) {
  const std::vector<path> gpu_bridges = bridges_above(gpu);
  GpuPath found{gpu.filename(), std::vector<std::string>()};
  for (const auto& [side, other] :
       {std::pair{&own_bridges, &gpu_bridges}, std::pair{&gpu_bridges, &own_bridges}}) {
    // Only downstream ports have ACS.
    for (std::size_t index = 0; index < side->size() && std::ranges::count(*other, (*side)[index]) == 0;
         index += 2) {
      const auto redirects = acs_redirects((*side)[index]);
      if (!redirects) return {found.address};
      if (*redirects) found.redirecting->push_back((*side)[index].filename());
    }
  }
  return found;
}

class PcieReader final : public SourceReader {
 public:
  explicit PcieReader(SysfsRoot root) : root_(std::move(root)) {}

  Sample read(const ReadRequest& request, Instant /*at*/) override {
    // Other functions ride on their parent's link, which is reported there.
    if (request.entry.function != FunctionKind::Physical || request.info.sub_device) return {NotOffered{}};
    const path card = find_pci_function(root_.device(request.entry.name)).directory;
    const std::vector<path> bridges = bridges_above(card);
    PcieReading reading{read_link_above(card)};
    CounterBlock block{Origin::Aer};
    add_aer_totals(card, "", block);
    if (!reading.links.current && !reading.links.card && block.counters.empty()) return {NotOffered{}};

    for (std::size_t index = 0; index < bridges.size(); ++index) {
      const std::string address = bridges[index].filename();
      add_aer_totals(bridges[index], "@" + address, block);
      if (index % 2 == 1 && index + 1 < bridges.size())
        reading.above.push_back({address, read_link_above(bridges[index])});
    }
    reading.counters = {std::move(block)};
    if (!gpus_) gpus_ = nearest_gpus(bridges);
    for (const path& gpu : *gpus_) reading.gpus.push_back(read_gpu_path(bridges, gpu));
    return {std::move(reading)};
  }

 private:
  // Those under the lowest switch that has any. Between root ports, traffic passes the CPU whatever ACS says.
  static std::vector<path> nearest_gpus(const std::vector<path>& bridges) {
    for (std::size_t upstream = 1; upstream + 1 < bridges.size(); upstream += 2) {
      if (auto gpus = gpus_below(bridges[upstream]); !gpus.empty()) return gpus;
    }
    return {};
  }

  SysfsRoot root_;
  std::optional<std::vector<path>> gpus_;
};

}  // namespace

std::unique_ptr<SourceReader> make_pcie_reader(const SysfsRoot& root) {
  return std::make_unique<PcieReader>(root);
}

}  // namespace rdmawatch
