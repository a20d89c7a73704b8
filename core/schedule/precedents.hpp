#pragma once

#include "core/job/precedents.hpp"
#include "core/schedule/board.hpp"

namespace daysync {

Precedents precedents_of(const Board& board, Slot slot);

}  // namespace daysync
