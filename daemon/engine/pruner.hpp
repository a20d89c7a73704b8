#pragma once

#include <chrono>
#include <optional>

#include "daemon/history/history.hpp"
#include "daemon/system/event_loop.hpp"
#include "daemon/system/state_folder.hpp"

namespace daysync {

// Removes the runs that are past the retention, and their logs, a few at a time. It sets no timer between its
// passes: the history grows only by the engine's events, and those prompt it.
class Pruner {
 public:
  Pruner(EventLoop& loop, History& history, const StateFolder& folder)
      : loop_(loop), history_(history), folder_(folder) {}

  // Begins a pass, unless one with this retention began within the hour. Outside any transaction.
  void prompt(std::optional<int> retention_days);

 private:
  void step(Instant before);

  EventLoop& loop_;
  History& history_;
  const StateFolder& folder_;
  std::optional<int> retention_days_;
  Instant began_;
  EventLoop::Subscription next_step_;
};

}  // namespace daysync
