#pragma once

#include "cabling.hpp"

namespace rdmawatch::fleet {

// Of a series of rdmawatch_alert. Its weight, words and times are left to the caller.
Observation observe_alert(const Series& alert, const Cabling& cabling);

}  // namespace rdmawatch::fleet
