#include "core/schedule/ready_queue.hpp"

namespace daysync {

bool ReadyQueue::erase(Slot slot) {
  const auto lane = lanes_.find(lane_of(slot));
  if (lane == lanes_.end()) return false;
  const bool erased = lane->second.erase({false, slot}) + lane->second.erase({true, slot}) > 0;
  if (lane->second.empty()) lanes_.erase(lane);
  return erased;
}

std::optional<Turn> ReadyQueue::next(std::optional<Turn> previous) const {
  if (!capacity_.has_free_worker()) return std::nullopt;
  std::optional<Turn> first;
  for (const auto& [lane, turns] : lanes_) {
    const auto turn = previous ? turns.upper_bound(*previous) : turns.begin();
    if (turn == turns.end() || (first && *first < *turn)) continue;
    if (!capacity_.connection_obstacle(board_.node(turn->slot))) first = *turn;
  }
  return first;
}

}  // namespace daysync
