#pragma once

#include <filesystem>

#include "daemon/cli/invocation.hpp"

namespace daysync {

// Throws Error if there is none.
std::filesystem::path find_config_file(const Invocation& invocation);

// Carries out a command, through the daemon if it needs an engine and one is up. Throws Error.
Json execute(const Invocation& invocation);

}  // namespace daysync
