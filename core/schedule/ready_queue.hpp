#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "core/schedule/board.hpp"
#include "core/schedule/capacity.hpp"

namespace daysync {

// A place in the queue: what the schedule asked for comes first, then the oldest date.
struct Turn {
  bool by_request = false;
  Slot slot;

  auto operator<=>(const Turn&) const = default;
};

// The instances that lack only room to run. Those that use the same connections share a lane, so a busy
// connection costs one look however many wait for it.
class ReadyQueue {
 public:
  ReadyQueue(const Board& board, const Capacity& capacity) : board_(board), capacity_(capacity) {}

  void insert(Turn turn) { lanes_[lane_of(turn.slot)].insert(turn); }
  // True if it was there.
  bool erase(Slot slot);
  // Must follow a change of configuration.
  void clear() { lanes_.clear(); }
  // The first turn after `previous` for which there is a worker, and room on its connections.
  std::optional<Turn> next(std::optional<Turn> previous = {}) const;

 private:
  using Lane = std::pair<std::string_view, std::string_view>;

  Lane lane_of(Slot slot) const {
    const Node& node = board_.node(slot);
    // Shards may have more connections than a lane can name.
    return node.shards.empty() ? Lane{node.from.connection, node.to.connection} : Lane{node.name, {}};
  }

  const Board& board_;
  const Capacity& capacity_;
  std::map<Lane, std::set<Turn>> lanes_;
};

}  // namespace daysync
