#pragma once

#include <string>

#include "daemon/json.hpp"

namespace daysync {

// A cause_document() as a title, and indented lines below it. The terminal and the alerts share it.
std::string cause_text(const Json& cause);
// Several, under a heading. Empty if there is none.
std::string causes_text(const Json& causes);
// Only the first few.
std::string chief_causes_text(const Json& causes);

}  // namespace daysync
