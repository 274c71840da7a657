#include "rdmawatch/probe/address.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>

#include <netdb.h>
#include <algorithm>
#include <cstring>
#include <memory>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::probe {
namespace {

constexpr std::array<std::uint8_t, 12> v4_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
constexpr unsigned v4_prefix_bits = 8 * v4_prefix.size();

}  // namespace

Result<IpAddress> IpAddress::parse(const std::string& text) {
  IpAddress address;
  const std::string as_v6 = text.find(':') == std::string::npos ? "::ffff:" + text : text;
  if (inet_pton(AF_INET6, as_v6.c_str(), address.bytes_.data()) != 1)
    return Error{"'" + text + "' is no IP address; names are not looked up"};
  return address;
}

IpAddress IpAddress::of(const sockaddr& address) {
  IpAddress own;
  if (address.sa_family == AF_INET6)
    std::memcpy(own.bytes_.data(), &reinterpret_cast<const sockaddr_in6&>(address).sin6_addr,
                own.bytes_.size());
  if (address.sa_family == AF_INET)
    std::memcpy(std::ranges::copy(v4_prefix, own.bytes_.data()).out,
                &reinterpret_cast<const sockaddr_in&>(address).sin_addr, 4);
  return own;
}

bool IpAddress::is_v4() const {
  return std::equal(v4_prefix.begin(), v4_prefix.end(), bytes_.begin());
}

sockaddr_storage IpAddress::with_port(CmPort port) const {
  sockaddr_storage storage{};
  sockaddr_in v4{AF_INET, htons(static_cast<std::uint16_t>(port))};
  sockaddr_in6 v6{AF_INET6, v4.sin_port};
  std::memcpy(&v4.sin_addr, &bytes_[v4_prefix.size()], sizeof(v4.sin_addr));
  std::memcpy(&v6.sin6_addr, bytes_.data(), bytes_.size());
  is_v4() ? std::memcpy(&storage, &v4, sizeof(v4)) : std::memcpy(&storage, &v6, sizeof(v6));
  return storage;
}

bool IpAddress::shares_prefix(const IpAddress& other, unsigned bits) const {
  const std::size_t whole = bits / 8;
  return std::equal(bytes_.begin(), bytes_.begin() + whole, other.bytes_.begin()) &&
         (bits % 8 == 0 || (bytes_.at(whole) ^ other.bytes_.at(whole)) >> (8 - bits % 8) == 0);
}

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> written{};
  return inet_ntop(is_v4() ? AF_INET : AF_INET6, &bytes_.at(is_v4() ? v4_prefix.size() : 0), written.data(),
                   written.size());
}

Result<Network> Network::parse(const std::string& text) {
  const auto slash = text.find('/');
  const auto address = IpAddress::parse(text.substr(0, slash));
  if (!address) return address.error();
  if (slash == std::string::npos) return Network{*address};
  const unsigned implied = text.find(':') == std::string::npos ? v4_prefix_bits : 0;
  const auto length = parse_unsigned(text.substr(slash + 1));
  if (!length || *length > 128 - implied)
    return Error{"'" + text + "' has no prefix length from 0 to " + std::to_string(128 - implied)};
  return Network{*address, implied + static_cast<unsigned>(*length)};
}

std::string Network::text() const {
  if (base.is_v4() && bits < v4_prefix_bits) return "::ffff:" + base.text() + "/" + std::to_string(bits);
  return base.text() + (bits == 128 ? "" : "/" + std::to_string(bits - (base.is_v4() ? v4_prefix_bits : 0)));
}

Result<IpAddress> resolve(const std::string& host) {
  addrinfo* found = nullptr;
  if (const int failure = getaddrinfo(host.c_str(), nullptr, nullptr, &found); failure != 0)
    return Error{"cannot resolve '" + host + "': " + gai_strerror(failure)};
  const IpAddress address = IpAddress::of(*found->ai_addr);
  freeaddrinfo(found);
  return address;
}

std::multimap<std::string, IpAddress> own_addresses() {
  std::multimap<std::string, IpAddress> found;
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return found;
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> list(first, freeifaddrs);
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr != nullptr &&
        (entry->ifa_addr->sa_family == AF_INET || entry->ifa_addr->sa_family == AF_INET6))
      found.emplace(entry->ifa_name, IpAddress::of(*entry->ifa_addr));
  }
  return found;
}

Result<IpAddress> source_towards(const IpAddress& peer) {
  sockaddr_storage address = peer.with_port(CmPort{1});
  socklen_t size = sizeof(address);
  const FileDescriptor socket(::socket(address.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (!socket || connect(socket.get(), generic, size) != 0 || getsockname(socket.get(), generic, &size) != 0)
    return system_error("there is no route", errno);
  return IpAddress::of(*generic);
}

}  // namespace rdmawatch::probe
