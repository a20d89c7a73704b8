#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/engine/active_run.hpp"
#include "daemon/history/history.hpp"

namespace daysync {

// The connections that some node writes to, and whose receipts the history has not read.
std::vector<const Connection*> unread_ledgers(const Config& config, const History& history);

// Guarantee 9: reads one warehouse's receipts, and tries again until it has them all.
class LedgerReading {
 public:
  // Called from the loop. `attempted` may destroy this.
  struct Handlers {
    std::function<void(const std::vector<Receipt>&)> received;
    std::function<void()> attempted;
  };

  LedgerReading(WorkerSite site, std::shared_ptr<const Config> config, const Connection& connection,
                Handlers handlers);

  // Does nothing while an attempt is under way.
  void attempt();

  const Connection& connection() const { return connection_; }
  bool under_way() const { return worker_ != nullptr; }
  // Why the last attempt failed. Nothing during the first, and after one that succeeded.
  const std::optional<Outcome>& failure() const { return failure_; }

 private:
  void conclude(const WorkerEnd& ended);

  WorkerSite site_;
  std::shared_ptr<const Config> config_;
  const Connection& connection_;
  Handlers handlers_;
  std::optional<Outcome> failure_;
  std::chrono::seconds backoff_{1};
  std::unique_ptr<Worker> worker_;
  EventLoop::Subscription retry_;
};

}  // namespace daysync
