// The subnet administrator's tables, as the kernel hands them over after a whole RMPP transfer.
#pragma once

#include "request.hpp"
#include "survey.hpp"

namespace ports {

// Whether ibsim has cut a table short that a survey can supply.
bool needs_survey(const Request& request, const Bytes& answer);
Bytes whole_table(const Request& request, const Bytes& cut, const Survey& found);
// For an answer that ibsim has carried.
void finish_short_answer(const Request& request, Bytes& answer);

}  // namespace ports
