#pragma once

#include <memory>
#include <optional>

#include "core/config/config.hpp"
#include "daemon/cli/invocation.hpp"
#include "daemon/http/client.hpp"

namespace daysync {

// The daemon's life, until a signal ends it. Throws Error.
void serve(std::shared_ptr<const Config> config, bool schedule);

// Answers a command with an engine in this process. Nothing if another process has the state folder.
std::optional<Json> call_in_process(const std::shared_ptr<const Config>& config, const Invocation& invocation,
                                    const ProgressHandler& progress);

}  // namespace daysync
