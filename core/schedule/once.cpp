#include "core/schedule/once.hpp"

namespace daysync {

Slot place_once(Board& board, Slot wanted) {
  const auto single = board.answering(wanted);
  if (single && (single->ever_done || single->state == State::running))
    return {single->key.date, wanted.node};

  for (const NodeIndex child : board.node(wanted).children) {
    for (const auto& [date, entry] : board.open_dates(child)) {
      if (date >= wanted.date) break;
      if (board.active({date, child})) wanted.date = date;
    }
  }
  if (single && single->key.date != wanted.date) board.erase({single->key.date, wanted.node});
  return wanted;
}

std::optional<Slot> child_in_a_circle(const Board& board) {
  for (NodeIndex index = 0; index < board.config().nodes.size(); ++index) {
    const auto& dates = board.open_dates(index);
    if (!board.config().nodes[index].schedule.once() || dates.empty()) continue;
    std::set<Slot> seen;
    std::optional<Slot> child;
    std::optional<Slot> slot = Slot{dates.begin()->first, index};
    const Slot single = *slot;
    while (slot && board.open(*slot) != nullptr && seen.insert(*slot).second) {
      child = slot;
      slot = board.open(*slot)->wait.on;
    }
    if (slot == single && child && child->date < single.date && !board.last_done(index)) return child;
  }
  return std::nullopt;
}

}  // namespace daysync
