#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/base/time.hpp"
#include "rdmawatch/base/units.hpp"
#include "rdmawatch/http/message.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

using namespace rdmawatch;

TEST_CASE("durations are read as people write them", "[base]") {
  CHECK(*parse_duration("250ms") == 250ms);
  CHECK(*parse_duration("1h30m") == 90min);
  CHECK(*parse_duration(" 5 min ") == 5min);
  CHECK(*parse_duration("1.5s") == 1500ms);
  CHECK(*parse_duration("35d") == 840h);
  CHECK(*parse_duration("0") == 0s);
  for (const char* bad : {"", "15", "-1s", "s", "5 parsecs", "nan s", "1e30d"})
    CHECK_FALSE(parse_duration(bad));
  CHECK(format_duration(90061500ms) == "1d1h1m1s500ms");
  CHECK(format_age(2h + 5min + 20s) == "2h5m");
}

TEST_CASE("link rates are read in every usual spelling", "[base]") {
  for (const char* text : {"400G", "400Gb/s", "400 Gb/sec", "400gbps", "400GbE", "400000 Mb/s", "0.4T"}) {
    CHECK(parse_bit_rate(text)->bits_per_second == Approx(4e11));
  }
  CHECK_THAT(parse_bit_rate("400GB/s").error().message, ContainsSubstring("bytes"));
  for (const char* bad : {"400", "fast", "-1G", "400Gx"}) CHECK_FALSE(parse_bit_rate(bad));
  CHECK(format_bit_rate(BitRate::gigabits(2.5)) == "2.5 Gb/s");
}

TEST_CASE("any bytes become printable UTF-8", "[base]") {
  CHECK(printable("caf\xc3\xa9 \"x\"") == "caf\xc3\xa9 \"x\"");
  CHECK(printable("a\xff!") == "a\ufffd!");
  CHECK(printable("\x1b[2J\n") == "\ufffd[2J\ufffd");
  CHECK(printable(std::string("a\0b", 3)) == "a\ufffdb");
  CHECK(printable("\xc2\x9b") == "\ufffd");
  CHECK(printable("cut \xe2\x82") == "cut \ufffd");
}

TEST_CASE("a file past its limit is refused", "[base]") {
  const test::TempDir dir;
  dir.write("file", "12345");
  CHECK(*read_file(dir / "file", 5) == "12345");
  CHECK(read_file(dir / "file", 4).error().code == EFBIG);
  CHECK(read_file("/dev/zero", 4096).error().code == EFBIG);
}

TEST_CASE("gzip is used only when the client allows it", "[http]") {
  for (const char* yes : {"gzip", "deflate, GZIP", "gzip;q=0.5", "*"}) CHECK(http::accepts_gzip(yes));
  for (const char* no : {"", "identity", "gzip;q=0", "gzip; q=0.0, *", "x-gzipped"})
    CHECK_FALSE(http::accepts_gzip(no));
}

TEST_CASE("listen addresses", "[http]") {
  CHECK(parse_listen_address(":19879")->host.empty());
  CHECK(parse_listen_address("[::1]:80")->host == "::1");
  for (const char* bad : {"19879", "host", "host:99999", "::1:80", "host:"})
    CHECK_FALSE(parse_listen_address(bad));
}

TEST_CASE("a query survives the trip through a target", "[http]") {
  const http::Query query{{"name", "a&b=c %é/"}, {"port", ""}};
  http::Request request;
  http::parse_target(http::format_target("/path", query), request);
  CHECK(request.path == "/path");
  CHECK(request.query == query);
}
