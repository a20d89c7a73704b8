#pragma once

#include <functional>

#include "daemon/cli/invocation.hpp"

namespace daysync {

// `logs --follow`: prints the log as it grows, and returns the reply that has the rest of it. With --json it
// prints nothing, and that reply has the whole. Throws Error.
Json follow_log(Invocation invocation, const std::function<Json(const Invocation&)>& call);

}  // namespace daysync
