#pragma once

#include "core/config/config.hpp"
#include "core/error.hpp"
#include "core/job/outcome.hpp"

namespace daysync {

// The outcome of a run that threw. If the fault is shared, `cause` is words for it that are the same for
// every run that it strikes, such as "rds cannot be reached".
Outcome failure_of(const Error& error, const Config& config);

}  // namespace daysync
