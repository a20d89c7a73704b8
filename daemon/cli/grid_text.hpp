#pragma once

#include <cstddef>
#include <string>

#include "daemon/cli/terminal.hpp"
#include "daemon/json.hpp"

namespace daysync {

// The API's `grid`, as a line for each node and a column for each date, with as many dates as fit. Past
// `most_lines`, nodes that fared alike share a line, and those that need a look come last. It has no control
// characters but its colours.
std::string grid_text(const Json& grid, std::size_t most_lines, const Terminal& terminal);

}  // namespace daysync
