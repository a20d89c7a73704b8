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

}  // namespace daysync
