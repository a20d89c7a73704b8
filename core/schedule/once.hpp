#pragma once

#include "core/schedule/board.hpp"

namespace daysync {

// The slot of a once node's single instance, now that it is wanted on a date. Until it has succeeded the
// instance follows demand, to that date or to the earliest on which a child waits for it; the caller then
// opens it there.
Slot place_once(Board& board, Slot wanted);

// A child that waits for a once node's instance on a later date, which in turn waits for that child. Such a
// circle can form when the instance could not follow demand, as while it ran, and moving it ends the circle.
std::optional<Slot> child_in_a_circle(const Board& board);

}  // namespace daysync
