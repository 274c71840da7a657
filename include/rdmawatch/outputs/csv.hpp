#pragma once

#include <string>
#include <string_view>

namespace rdmawatch {

// Quoted as CSV needs, and disarmed where a spreadsheet would run it as a formula.
std::string csv_field(std::string_view raw);

}  // namespace rdmawatch
