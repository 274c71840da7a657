#include <fmt/format.h>

#include <cstdlib>
#include <random>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fleet/host_list.hpp"
#include "rdmawatch/fleet/prometheus.hpp"
#include "rdmawatch/http/client.hpp"
#include "support/catch.hpp"

namespace rdmawatch::test {
namespace {

// By its rules, so that no zone file is needed.
struct InCentralEurope {
  InCentralEurope() { use("CET-1CEST,M3.5.0,M10.5.0/3"); }
  InCentralEurope(const InCentralEurope&) = delete;
  InCentralEurope& operator=(const InCentralEurope&) = delete;
  ~InCentralEurope() { use("UTC0"); }

  static void use(const char* zone) {
    setenv("TZ", zone, 1);
    tzset();
  }
};

std::string hosts_in(std::string_view list) {
  const auto hosts = fleet::parse_host_list(list);
  return hosts ? join(*hosts, " ") : hosts.error().message;
}

}  // namespace

TEST_CASE("a time is an age, a time of day, or a date", "[base]") {
  const InCentralEurope zone;
  const WallTime now = from_unix_seconds(1'800'000'000);
  REQUIRE(format_time(now) == "2027-01-15T08:00:00Z");
  const auto [written, meant] =
      GENERATE(table<std::string, std::string>({{"2h", "2027-01-15T06:00:00Z"},
                                                {"90 min ago", "2027-01-15T06:30:00Z"},
                                                {"02:13", "2027-01-15T01:13:00Z"},
                                                {"9:00", "2027-01-15T08:00:00Z"},
                                                {"09:01", "2027-01-14T08:01:00Z"},
                                                {"02:13:05 UTC", "2027-01-15T02:13:05Z"},
                                                {"02:13 CET", "2027-01-15T01:13:00Z"},
                                                {"2026-07-01", "2026-06-30T22:00:00Z"},
                                                {"2026-07-01 02:13", "2026-07-01T00:13:00Z"},
                                                {"2026-07-01T02:13:04", "2026-07-01T00:13:04Z"},
                                                {"2026-07-01T02:13:04.5-07:00", "2026-07-01T09:13:04Z"}}));
  CAPTURE(written);
  const auto moment = parse_moment(written, now);
  REQUIRE(moment);
  CHECK(format_time(*moment) == meant);
}

TEST_CASE("what is no time is refused", "[base]") {
  const std::string written = GENERATE("", "25:00", "02:61", "2026-02-30", "2026-13-01 02:13", "02:13 PST",
                                       "02:13pm", "yesterday", "9999-01-01");
  CAPTURE(written);
  CHECK_FALSE(parse_moment(written, from_unix_seconds(1'800'000'000)));
}

TEST_CASE("a time that we print is read back as itself", "[base]") {
  const InCentralEurope zone;
  const WallTime now = from_unix_seconds(1'800'000'000);
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const WallTime time = now - std::chrono::seconds(random() % (round % 2 == 0 ? 30'000 : 30'000'000));
    for (const std::string& text : {format_time(time), format_clock(time, now, Precision::Second)}) {
      CAPTURE(text);
      REQUIRE(parse_moment(text, now).value_or({}) == time);
    }
  }
}

TEST_CASE("lists of hosts are Slurm's", "[fleet]") {
  CHECK(hosts_in("gpu[008-010,070],login1") == "gpu008 gpu009 gpu010 gpu070 login1");
  CHECK(hosts_in("r[1-2]n[9-10]-ib") == "r1n9-ib r1n10-ib r2n9-ib r2n10-ib");
  CHECK(hosts_in(" a, b\r\nc,a,") == "a b c");
  CHECK_THAT(hosts_in("gpu[1-3"), ContainsSubstring("do not pair up"));
  CHECK_THAT(hosts_in("gpu[3-1]"), ContainsSubstring("'3-1' is not a number or a range"));
  CHECK_THAT(hosts_in("a[1-999]b[1-999]"), ContainsSubstring("at most 20000 hosts"));
  CHECK_THAT(hosts_in("a[0-999999999999]"), ContainsSubstring("at most 20000 hosts"));
  CHECK_THAT(hosts_in(","), ContainsSubstring("is empty"));
}

TEST_CASE("an answer of Prometheus gives its series, and says if it is partial", "[fleet]") {
  const auto answer = fleet::parse_answer(
      R"({"status": "success", "isPartial": true, "warnings": ["PromQL info: no counter", "store 2 is down"],
    "data": {"resultType": "matrix", "result": [{"metric": {"a": "x\u001b"}, "values": [[1.5, "7"], [2, "NaN"], [3, "+Inf"]]},
                                                {"metric": {}, "values": [[2, "NaN"]]}]}})");
  REQUIRE(answer);
  REQUIRE(answer->series.size() == 1);
  const fleet::Series& series = answer->series.front();
  CHECK(series["a"] == printable("x\x1b"));
  REQUIRE(series.points.size() == 1);
  CHECK((series.value() == 7 && series.points.front().at == from_unix_seconds(1.5)));
  CHECK(answer->gaps.size() == 2);

  CHECK(fleet::parse_answer(R"({"status": "error", "error": "too many samples"})").error().message ==
        "too many samples");
  for (const char* body :
       {"", "<html>", "[]", R"({"status": "success"})", R"({"status": "success", "data": {"result": [)"})
    CHECK_FALSE(fleet::parse_answer(body));
}

TEST_CASE("a URL has a host, perhaps a path, and no login", "[http]") {
  const auto parts = [](std::string_view text) {
    const auto url = http::parse_url(text);
    return url ? fmt::format("{} {} {} {}", url->secure, url->host, url->port, url->path)
               : url.error().message;
  };
  CHECK(parts("HTTPS://metrics.example.org/hpc/") == "true metrics.example.org 443 /hpc");
  CHECK(parts("[::1]:9090") == "false ::1 9090 ");
  CHECK_THAT(parts("http://reader:secret@host"),
             ContainsSubstring("may not hold a login") && !ContainsSubstring("secret"));
  for (const char* text :
       {"", "ftp://host", "http://host:0", "http://host/graph?g0=up", "http://host/a\r\nX: y"})
    CHECK_THAT(parts(text), ContainsSubstring("is not a URL"));
}

}  // namespace rdmawatch::test
