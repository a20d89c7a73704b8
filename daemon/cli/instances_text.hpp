#pragma once

#include <string>

#include "daemon/json.hpp"

namespace daysync {

// A line for each.
std::string instance_table(const Json& instances);
// The command for each that has failed or waits.
std::string advice_on_trouble(const Json& instances);
// How a `run` or `rerun` came out. What needs a look comes last, where a terminal leaves it in sight.
std::string render_run(const Json& document);

}  // namespace daysync
