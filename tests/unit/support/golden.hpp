#pragma once

#include <string>
#include <vector>

// Output that is frozen in tests/golden/. With RDMAWATCH_UPDATE set, the files are written instead.
namespace rdmawatch::test {

using Lines = std::vector<std::string>;

// Sorted, with each value as the number that it parses to, since neither order nor spelling is promised.
Lines metric_lines(const std::string& exposition);
// One line for each object that holds no other, after the path that leads to it.
Lines json_lines(const std::string& title, const std::string& json);
// The lines that `usual` lacks after "+ ", and the starts of those that only it has after "- ".
Lines changes_from(const Lines& usual, const Lines& lines);

// `path` is relative to the project's root.
void check_file(const std::string& path, const std::string& expected);
void check_golden(const std::string& name, const Lines& lines);

}  // namespace rdmawatch::test
