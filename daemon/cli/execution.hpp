#pragma once

#include "daemon/cli/invocation.hpp"

namespace daysync {

// Carries out a command, through the daemon if it needs an engine and one is up. Throws Error.
Json execute(const Invocation& invocation);

}  // namespace daysync
