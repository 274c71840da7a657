#include "rdmawatch/fabric/topology/names.hpp"
#include "rdmawatch/fabric/topology/topology_file.hpp"
#include "support/catch.hpp"
#include "support/fake_fabric.hpp"

namespace rdmawatch::test {

TEST_CASE("topology files and name maps work as people save them", "[fabric]") {
  FakeFabric subnet(2, 2);
  const auto scan = subnet.scan();
  std::string saved = "\xef\xbb\xbf";
  const std::string ending = GENERATE("\r\n", "  \t\n", "\r");
  for (const char letter : format_topology(scan->snapshot.subnet))
    saved += letter == '\n' ? ending : std::string(1, letter);
  const auto cables = fabric::parse_topology(saved, "file");
  REQUIRE(cables);
  CHECK(cables->cables.size() == 7);
  CHECK(compare(cables->cables, cables_of(scan->snapshot.subnet)).empty());
  CHECK_THAT(fabric::parse_topology(saved.substr(0, saved.find("caguid")), "file").error().message,
             ContainsSubstring("cut short"));

  std::vector<std::string> warnings;
  const auto names = fabric::parse_name_map(
      "\xef\xbb\xbf# racks" + ending + "0X0002C903000000AB\t\"leaf #1\" # top" + ending, "map", warnings);
  CHECK(names->at(Guid{0x0002c903000000ab}) == "leaf #1");
  CHECK_THAT(fabric::parse_name_map("0x1 \"a\"" + ending + "leaf 0x2", "map", warnings).error().message,
             ContainsSubstring("map:2: 'leaf' is no GUID"));
  CHECK_THAT(fabric::parse_name_map(std::string("\xff\xfe"
                                                "0\0x\0",
                                                6),
                                    "map", warnings)
                 .error()
                 .message,
             ContainsSubstring("UTF-16"));
}

TEST_CASE("a topology's width and speed are read in either case, and between tabs", "[fabric]") {
  const std::string mode = GENERATE(" 4xEDR", "\t4xEDR", " 4XEDR", " 4xedr\t(scp)");
  const auto cables = fabric::parse_topology(
      "Switch 8 \"S-0000000000000001\"\n[1] \"S-0000000000000001\"[2] # \"leaf\" lid 9" + mode, "file");
  REQUIRE(cables);
  CHECK(to_string(cables->cables.at(0).mode) == "4X EDR");
}

}  // namespace rdmawatch::test
