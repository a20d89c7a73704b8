#pragma once

#include <vector>

#include "core/schedule/scheduler.hpp"
#include "daemon/json.hpp"

namespace daysync {

// docs/alerts.md describes it.
Json cause_document(const RootCause& cause);

// Those of the root causes that strike or hold back any of `keys`.
Json causes_behind(const std::vector<InstanceKey>& keys, const Scheduler& scheduler, Instant now);

}  // namespace daysync
