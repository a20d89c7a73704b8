#include "core/schedule/precedents.hpp"

namespace daysync {

Precedents precedents_of(const Board& board, Slot slot) {
  const Node& node = board.node(slot);
  Precedents precedents;
  if (node.kind == NodeKind::merge) {
    for (const auto& marked :
         board.store().between(node.name, all_dates, InstanceStore::Filter::marked_done)) {
      precedents.marked_done.push_back(marked.key.date);
    }
  }
  for (BizDate date = slot.date - 1; node.kind == NodeKind::incremental; date = date - 1) {
    const auto earlier = board.find({date, slot.node});
    if (!earlier || !passed_as_off_day(*earlier)) break;
    precedents.first_off_day = date;
  }
  for (const NodeIndex parent : node.parents) {
    const auto done = board.config().nodes[parent].schedule.once() ? board.last_done(parent) : std::nullopt;
    if (done && done->rows) precedents.first_loads.emplace_back(done->key.node, done->key.date);
  }
  return precedents;
}

}  // namespace daysync
