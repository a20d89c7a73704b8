#pragma once

#include <optional>
#include <vector>

#include "core/schedule/scheduler.hpp"

namespace daysync {

// The first time after the date falls due that the clocks show the node's deadline, which it must have.
Instant deadline_of(const Node& node, BizDate date, const Zone& zone);

// The first deadline of any node after `now`.
std::optional<Instant> next_deadline(const Config& config, Instant now);

// For each node, its latest date whose deadline came after `since`, if that date is still not done. A node
// that is parked has no deadline.
std::vector<Instance> overdue_instances(const Config& config, const Scheduler& scheduler, Instant since,
                                        Instant now);

}  // namespace daysync
