#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rdmawatch/base/bytes.hpp"
#include "rdmawatch/base/result.hpp"

struct nlmsghdr;

namespace rdmawatch::netlink {

// A view of a run of attributes. One that is missing or of the wrong size reads as absent.
class Attributes {
 public:
  explicit Attributes(Bytes bytes = {}) : bytes_(bytes) {}

  std::optional<Bytes> find(std::uint16_t type) const;
  Attributes nested(std::uint16_t type) const { return Attributes(find(type).value_or(Bytes{})); }
  std::vector<Bytes> find_all(std::uint16_t type) const;
  std::vector<Attributes> all_nested(std::uint16_t type) const;
  std::string text(std::uint16_t type) const;

  template <typename T>
  std::optional<T> get(std::uint16_t type) const {
    const auto payload = find(type);
    if (!payload || payload->size() != sizeof(T)) return std::nullopt;
    T value;
    std::memcpy(&value, payload->data(), sizeof(T));
    return value;
  }

 private:
  void each(const std::function<bool(std::uint16_t, Bytes)>& visit) const;

  Bytes bytes_;
};

class Request {
 public:
  explicit Request(std::uint16_t type, bool dump = false);

  // The family's fixed header, which goes before any attribute.
  void put_header(const void* header, std::size_t size);
  template <typename T>
  void put(std::uint16_t type, T value) {
    put_bytes(type, &value, sizeof(value));
  }
  void put_text(std::uint16_t type, const std::string& text) {
    put_bytes(type, text.c_str(), text.size() + 1);
  }
  void put_nested(std::uint16_t type, const std::function<void()>& fill);

  // Sends it on a socket of its own, and hands over each reply without the family's header.
  Status send(int bus, const std::function<void(Attributes)>& on_reply);

 private:
  nlmsghdr* message();
  void put_bytes(std::uint16_t type, const void* data, std::size_t size);

  std::vector<std::uint8_t> buffer_;
  std::size_t header_size_ = 0;
  bool dump_;
};

// The number of a generic netlink family; EOPNOTSUPP if the kernel lacks it.
Result<std::uint16_t> find_family(const std::string& name);
Request generic_request(std::uint16_t family, std::uint8_t command, bool dump = false);

}  // namespace rdmawatch::netlink
