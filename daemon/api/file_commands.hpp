#pragma once

#include "core/config/config.hpp"
#include "daemon/json.hpp"

namespace daysync {

// The commands that are about the file as it is now, and so need no engine. They change nothing. They throw
// Error.
Json check_file(const Config& config, const Json& request);
Json plan_file(const Config& config, const Json& request);

}  // namespace daysync
