#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "core/schedule/board.hpp"
#include "core/schedule/root_cause.hpp"

namespace daysync {

// What holds back what, at one moment. The board must not change while this lives.
class Obstacles {
 public:
  // An instance as people see it, and what it waits for.
  using Explain = std::function<std::pair<Instance, std::optional<Slot>>(Slot)>;

  Obstacles(const Board& board, const Explain& explain);

  // Those that reach the most instances come first.
  std::vector<RootCause> root_causes() const;
  std::vector<Slot> failed() const;
  // The open instances that wait for any of these, however indirectly.
  std::set<Slot> held_back_by(std::vector<Slot> slots) const;

 private:
  void survey(Slot slot, const OpenInstance& entry, const Explain& explain);
  RootCause::Kind kind_of(Slot slot, const Instance& instance) const;

  const Board& board_;
  std::map<Slot, Instance> roots_;
  std::set<Slot> retrying_;
  std::multimap<Slot, Slot> waiters_;
};

// For a blocked instance: the unfinished instance that left its gap, if there is one.
std::optional<Slot> origin_of_gap(const Board& board, Slot blocked);

}  // namespace daysync
