#pragma once

#include "core/schedule/board.hpp"

namespace daysync {

// The slot of a once node's single instance, now that it is wanted on a date. Until it has succeeded the
// instance follows demand, to that date or to the earliest on which a child waits for it; the caller then
// opens it there.
Slot place_once(Board& board, Slot wanted);

}  // namespace daysync
