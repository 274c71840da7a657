#pragma once

#include "rdmawatch/base/bytes.hpp"
#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/model/network_settings.hpp"

namespace rdmawatch {

struct LldpFrame {
  Neighbor neighbor;
  Duration lifetime{};
  DcbSide dcbx;
};

// From a whole Ethernet frame. IEEE's DCBX TLVs outrank CEE's.
Result<LldpFrame> decode_lldp(Bytes frame);

// What has been heard on one netdev.
class LldpMemory {
 public:
  void hear(Bytes frame, MonoTime at);
  // Fills in `lldp`, and the switch's side unless dcbnl gave it.
  void report(NetdevSettings& settings, MonoTime now) const;

 private:
  struct ReceivedFrame {
    LldpFrame frame;
    MonoTime at;
  };
  std::optional<ReceivedFrame> last_;
  std::optional<ReceivedFrame> last_dcbx_;
  std::uint64_t frames_ = 0;
  std::uint64_t malformed_ = 0;
};

// A packet socket that is only ever read. Frames wait in the kernel, with their time of arrival, until they
// are asked for.
class LldpSocket {
 public:
  static Result<LldpSocket> open(const std::string& netdev);
  void drain(LldpMemory& memory) const;
  // False once the name has passed to another netdev.
  bool listens_on(const std::string& netdev) const;

 private:
  LldpSocket(FileDescriptor socket, unsigned index) : socket_(std::move(socket)), index_(index) {}

  FileDescriptor socket_;
  unsigned index_;
};

}  // namespace rdmawatch
