#pragma once

#include "daemon/engine/engine.hpp"
#include "daemon/json.hpp"

namespace daysync {

// The nodes by a range of dates, one letter an instance. docs/commands.md describes it. Throws Error.
Json query_grid(const Engine& engine, const Json& request);

}  // namespace daysync
