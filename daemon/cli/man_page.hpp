#pragma once

#include <string>

namespace daysync {

// daysync(1) in roff, from the table of commands.
std::string man_page();

}  // namespace daysync
