#pragma once

#include "core/schedule/board.hpp"
#include "core/schedule/obstacles.hpp"
#include "core/schedule/scheduler.hpp"

namespace daysync {

inline constexpr int most_dates_in_a_request = 36'600;
inline constexpr int most_instances_in_a_request = 1'000'000;

// Opens what a person's `run` or `rerun` asks for, and what that implies.
Submission open_request(Board& board, const RunRequest& request, Instant now);

// The same for a request that is `failed`.
Submission open_failed(Board& board, const RunRequest& request, const Obstacles& obstacles, Instant now);

// Opens the unfinished ancestors of an open instance, as a `run` of it would.
void open_ancestors_of(Board& board, Slot slot, Instant now);

// Throws Error(usage) for a date after today.
void refuse_future(BizDate date, const Zone& zone, Instant now);

}  // namespace daysync
