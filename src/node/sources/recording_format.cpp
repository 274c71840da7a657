// The fields of a recording. Released names and enum numbers never change; a field that an older
// recording lacks keeps its default.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/sources/recording.hpp"

namespace rdmawatch {
namespace {

using nlohmann::json;

// Lists a struct's fields once, for both directions.
template <typename T>
constexpr std::nullptr_t fields = nullptr;

// clang-format off
template <> constexpr auto fields<BitRate> = [](auto& it, auto field) { field("bits_per_second", it.bits_per_second); };
template <> constexpr auto fields<Error> = [](auto& it, auto field) { field("message", it.message); field("code", it.code); };
template <> constexpr auto fields<NotOffered> = [](auto&, auto) {};
template <> constexpr auto fields<DeviceEntry> = [](auto& it, auto field) {
  field("name", it.name); field("registration", it.registration); field("driver", it.driver); field("pci_address", it.pci_address);
  field("guid", it.guid); field("function", it.function); field("parent_pci_address", it.parent_pci_address);
};
template <> constexpr auto fields<PortInfo> = [](auto& it, auto field) {
  field("port", it.number); field("link_layer", it.link_layer); field("netdev", it.netdev); field("members", it.members);
  field("representor", it.representor);
};
template <> constexpr auto fields<DeviceInfo> = [](auto& it, auto field) {
  field("node_type", it.node_type); field("system_image_guid", it.system_image_guid); field("firmware", it.firmware);
  field("description", it.description); field("hca_type", it.hca_type); field("board_id", it.board_id);
  field("hardware_revision", it.hardware_revision); field("numa_node", it.numa_node); field("ports", it.ports);
  field("pci_model", it.pci_model); field("virtual_functions", it.virtual_functions); field("sub_device", it.sub_device);
};
template <> constexpr auto fields<LinkRate> = [](auto& it, auto field) { field("rate", it.rate); field("lanes", it.lanes); field("generation", it.generation); };
template <> constexpr auto fields<BondMember> = [](auto& it, auto field) { field("netdev", it.netdev); field("up", it.up); };
template <> constexpr auto fields<PortStatus> = [](auto& it, auto field) {
  field("port", it.number); field("state", it.state); field("physical_state", it.physical_state); field("link_rate", it.link_rate);
   field("lid", it.lid); field("sm_lid", it.sm_lid); field("lmc", it.lmc);
  field("sm_service_level", it.sm_service_level); field("capability_mask", it.capability_mask);
  field("default_gid", it.default_gid); field("members", it.members);
};
template <> constexpr auto fields<RawCounter> = [](auto& it, auto field) { field("name", it.name); field("value", it.value); };
template <> constexpr auto fields<CounterBlock> = [](auto& it, auto field) {
  field("origin", it.origin); field("port", it.port); field("netdev", it.netdev); field("counters", it.counters); field("failed", it.failed);
};
template <> constexpr auto fields<PcieLink> = [](auto& it, auto field) { field("gigatransfers", it.gigatransfers); field("lanes", it.lanes); };
template <> constexpr auto fields<PcieHop> = [](auto& it, auto field) {
  field("address", it.address); field("current", it.links.current); field("card", it.links.card); field("slot", it.links.slot);
};
template <> constexpr auto fields<GpuPath> = [](auto& it, auto field) { field("address", it.address); field("redirecting", it.redirecting); };
template <> constexpr auto fields<HealthReporter> = [](auto& it, auto field) {
  field("name", it.name); field("in_error", it.in_error); field("errors", it.errors); field("recoveries", it.recoveries);
};
template <> constexpr auto fields<PcieReading> = [](auto& it, auto field) {
  field("current", it.links.current); field("card", it.links.card); field("slot", it.links.slot); field("counters", it.counters);
  field("above", it.above); field("gpus", it.gpus);
};
template <> constexpr auto fields<Limits> = [](auto& it, auto field) {
  field("high_alarm", it.high_alarm); field("low_alarm", it.low_alarm); field("high_warning", it.high_warning); field("low_warning", it.low_warning);
};
template <> constexpr auto fields<Temperature> = [](auto& it, auto field) { field("sensor", it.sensor); field("celsius", it.celsius); field("limits", it.limits); };
template <> constexpr auto fields<NetdevLink> = [](auto& it, auto field) {
  field("port", it.port); field("netdev", it.netdev); field("fec", it.fec); field("down_reason", it.down_reason);
};
template <> constexpr auto fields<LinkReading> = [](auto& it, auto field) { field("links", it.links); field("counters", it.counters); };
template <> constexpr auto fields<ModuleSensor> = [](auto& it, auto field) { field("values", it.values); field("limits", it.limits); };
template <> constexpr auto fields<Module> = [](auto& it, auto field) {
  field("port", it.port); field("netdev", it.netdev); field("standard", it.standard); field("vendor", it.vendor); field("part", it.part);
  field("serial", it.serial); field("celsius", it.celsius); field("supply_volts", it.supply_volts); field("receive_watts", it.receive_watts);
  field("transmit_watts", it.transmit_watts); field("bias_amperes", it.bias_amperes);
};
template <> constexpr auto fields<Priorities> = [](auto& it, auto field) { field("bits", it.bits); };
template <> constexpr auto fields<PartitionKey> = [](auto& it, auto field) { field("bits", it.bits); };
template <> constexpr auto fields<Ets> = [](auto& it, auto field) { field("classes", it.classes); field("shares", it.shares); field("algorithms", it.algorithms); };
template <> constexpr auto fields<AppEntry> = [](auto& it, auto field) { field("selector", it.selector); field("protocol", it.protocol); field("priority", it.priority); };
template <> constexpr auto fields<DcbSide> = [](auto& it, auto field) {
  field("pfc", it.pfc); field("ets", it.ets); field("recommended", it.recommended); field("willing", it.willing); field("apps", it.apps);
};
template <> constexpr auto fields<Neighbor> = [](auto& it, auto field) { field("name", it.name); field("port", it.port); field("port_description", it.port_description); field("address", it.address); };
template <> constexpr auto fields<LldpState> = [](auto& it, auto field) {
  field("neighbor", it.neighbor); field("dcbx_missing_for", it.dcbx_missing_for); field("frames", it.frames); field("malformed", it.malformed);
};
template <> constexpr auto fields<NetdevSettings> = [](auto& it, auto field) {
  field("netdev", it.netdev); field("mtu", it.mtu); field("link_pause", it.link_pause); field("dcbx", it.dcbx); field("trust", it.trust);
  field("host", it.host); field("peer", it.peer); field("peer_from_lldp", it.peer_from_lldp); field("buffer_bytes", it.buffer_bytes);
  field("ecn", it.ecn); field("lldp", it.lldp);
};
template <> constexpr auto fields<GidEntry> = [](auto& it, auto field) {
  field("index", it.index); field("prefix", it.gid.prefix); field("guid", it.gid.guid); field("type", it.type); field("netdev", it.netdev);
};
template <> constexpr auto fields<PortAddress> = [](auto& it, auto field) {
  field("netdev", it.netdev); field("address", it.address); field("prefix_length", it.prefix_length); field("kept_apart", it.kept_apart);
};
template <> constexpr auto fields<PortSettings> = [](auto& it, auto field) {
  field("port", it.port); field("gids", it.gids); field("pkeys", it.pkeys); field("netdevs", it.netdevs);
  field("first_pkey", it.first_pkey); field("addresses", it.addresses);
};
template <> constexpr auto fields<PortUse> = [](auto& it, auto field) {
  field("port", it.port); field("job", it.workload.job); field("namespace", it.workload.pod_namespace); field("pod", it.workload.pod);
};
template <> constexpr auto fields<RecordedReading> = [](auto& it, auto field) {
  field("device", it.device); field("source", it.source); field("took", it.took); field("interval", it.interval);
  field("payload", it.sample.payload); field("problems", it.sample.problems); field("advice", it.sample.advice);
};
// clang-format on

// In the order of Payload's alternatives.
constexpr std::array payload_names{"not_offered", "error",        "inventory", "state",    "counters",
                                   "pcie",        "temperatures", "links",     "modules",  "resources",
                                   "speeds",      "settings",     "reporters", "workloads"};
static_assert(payload_names.size() == std::variant_size_v<Payload>);

template <typename T, template <typename...> typename Template>
constexpr bool is_a = false;
template <template <typename...> typename Template, typename... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;
template <typename T>
constexpr bool has_fields = !std::is_null_pointer_v<decltype(fields<T>)>;

template <typename T>
json encode(const T& value) {
  if constexpr (has_fields<T>) {
    json object = json::object();
    fields<T>(value, [&](const char* name, const auto& member) {
      if (json encoded = encode(member); !encoded.is_null()) object[name] = std::move(encoded);
    });
    return object;
  } else if constexpr (is_a<T, std::optional>) {
    return value ? encode(*value) : json();
  } else if constexpr (is_a<T, std::vector>) {
    json list = json::array();
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else if constexpr (is_a<T, std::map>) {
    json pairs = json::array();
    for (const auto& [key, item] : value) pairs.push_back(json::array({encode(key), encode(item)}));
    return pairs;
  } else if constexpr (std::is_same_v<T, Payload>) {
    return {
        {payload_names.at(value.index()), std::visit([](const auto& held) { return encode(held); }, value)}};
  } else if constexpr (std::is_same_v<T, Duration>) {
    return to_seconds(value);
  } else if constexpr (std::is_same_v<T, Source> || std::is_same_v<T, Origin>) {
    return to_string(value);
  } else {
    return value;
  }
}

void expect(bool holds, const std::string& otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

template <typename T>
void decode(const json& from, T& value);

template <std::size_t index = 0>
void decode_payload(const json& from, Payload& payload) {
  if constexpr (index == payload_names.size()) {
    expect(false, "unknown kind of payload");
  } else if (from.contains(payload_names[index])) {
    decode(from.at(payload_names[index]), payload.emplace<index>());
  } else {
    decode_payload<index + 1>(from, payload);
  }
}

template <typename Enum, std::size_t count>
Enum named_among(const json& from, const std::array<Enum, count>& all) {
  const auto name = from.get<std::string>();
  const auto found = std::ranges::find_if(all, [&](Enum candidate) { return to_string(candidate) == name; });
  expect(found != all.end(), "unknown name '" + name.substr(0, 80) + "'");
  return *found;
}

template <typename T>
void decode(const json& from, T& value) {
  if constexpr (has_fields<T>) {
    expect(from.is_object(), "expected an object");
    fields<T>(value, [&](const char* name, auto& member) {
      if (const auto found = from.find(name); found != from.end() && !found->is_null())
        decode(*found, member);
    });
    if constexpr (std::is_same_v<T, RawCounter>) expect(!value.name.empty(), "a counter has no name");
  } else if constexpr (is_a<T, std::optional>) {
    decode(from, value.emplace());
  } else if constexpr (is_a<T, std::vector>) {
    expect(from.is_array(), "expected a list");
    for (const json& item : from) decode(item, value.emplace_back());
  } else if constexpr (is_a<T, std::map>) {
    for (const json& pair : from) {
      typename T::key_type key;
      decode(pair.at(0), key);
      decode(pair.at(1), value[key]);
    }
  } else if constexpr (std::is_same_v<T, Payload>) {
    decode_payload(from, value);
  } else if constexpr (std::is_same_v<T, Duration>) {
    const auto seconds = from.get<double>();
    expect(seconds >= 0 && seconds <= to_seconds(3650 * 24h), "a time is out of range");
    value = from_seconds(seconds);
  } else if constexpr (std::is_same_v<T, Source>) {
    value = named_among(from, all_sources);
  } else if constexpr (std::is_same_v<T, Origin>) {
    value = named_among(from, all_origins);
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = printable(from.get<std::string>());
  } else {
    constexpr bool whole = std::is_enum_v<T> || (std::is_integral_v<T> && !std::is_same_v<T, bool>);
    expect(!whole || from.is_number_unsigned(), "expected a whole number");
    from.get_to(value);
  }
}

// A parsed value takes up to 40 times its text, so a line is measured before it is parsed. Outside strings,
// each value but the first follows a comma or an opening bracket.
json parse_bounded(std::string_view line) {
  constexpr int deepest = 16;
  constexpr std::size_t most_values = 500'000;
  int depth = 0;
  std::size_t values = 0;
  bool in_string = false;
  for (std::size_t place = 0; place < line.size(); ++place) {
    const char letter = line[place];
    if (letter == '"') in_string = !in_string;
    if (in_string) {
      if (letter == '\\') ++place;
      continue;
    }
    const bool opens = letter == '[' || letter == '{';
    if (letter == ']' || letter == '}') --depth;
    if (opens) expect(++depth <= deepest, "nested deeper than the limit of 16");
    if (opens || letter == ',')
      expect(++values <= most_values, "more values than the limit of 500,000 a line");
  }
  return json::parse(line);
}

std::string line_of(const json& object) {
  return object.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string encode_line(const RecordingHeader& header) {
  return line_of({{"format", "rdmawatch recording"},
                  {"version", recording_version},
                  {"host", header.host},
                  {"started", to_unix_seconds(header.started)}});
}

std::string encode_line(const RecordEntry& entry) {
  const char* kind = std::holds_alternative<Listing>(entry.content) ? "listing" : "reading";
  return line_of({{"after", encode(entry.after)},
                  {kind, std::visit([](const auto& content) { return encode(content); }, entry.content)}});
}

Result<RecordingHeader> decode_header(std::string_view line) {
  if (line.starts_with("\x1f\x8b")) return Error{"this is a gzip file; unpack it first"};
  try {
    const json header = parse_bounded(line);
    expect(header.at("format") == "rdmawatch recording", "");
    if (const auto version = header.at("version").get<double>(); version != recording_version) {
      return Error{fmt::format("the recording has format version {}, and this release reads version {}",
                               version, recording_version)};
    }
    return RecordingHeader{printable(header.at("host").get<std::string>()),
                           from_unix_seconds(std::clamp(header.at("started").get<double>(), 0.0, 8e9))};
  } catch (const std::exception&) {
    return Error{"not an rdmawatch recording"};
  }
}

Result<RecordEntry> decode_entry(std::string_view line) {
  try {
    const json object = parse_bounded(line);
    RecordEntry entry;
    decode(object.at("after"), entry.after);
    if (object.contains("reading")) {
      decode(object.at("reading"), entry.content.emplace<RecordedReading>());
      return entry;
    }
    Listing& listing = entry.content.emplace<Listing>();
    decode(object.at("listing"), listing);
    std::set<std::string> names;
    for (const DeviceEntry& device : listing)
      expect(!device.name.empty() && names.insert(device.name).second, "a device has no name of its own");
    return entry;
  } catch (const std::exception& failure) {
    return Error{"not a valid entry: " + printable(std::string_view(failure.what()).substr(0, 200))};
  }
}

}  // namespace rdmawatch
