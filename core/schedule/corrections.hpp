#pragma once

#include <string>

#include "core/engine/receipt.hpp"
#include "core/schedule/board.hpp"

// Changes to instances that come from outside any run. Scheduler's methods of the same names give the
// contracts.
namespace daysync::corrections {

void restore(Board& board, const Receipt& receipt);
void forget_unconfirmed(Board& board, NodeIndex index, std::vector<BizDate> confirmed);
bool cancel(Board& board, const InstanceKey& key, Instant now);
void mark_done(Board& board, Slot slot, const std::string& reason, Instant now);
void set_recurrence(Board& board, NodeIndex index, Recurrence recurrence);

}  // namespace daysync::corrections
