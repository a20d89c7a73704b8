#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/alerts/alert_policy.hpp"
#include "daemon/engine/active_run.hpp"
#include "daemon/history/alert_table.hpp"

namespace daysync {

class Engine;

// Queues the policy's alerts in the history, and sees that each channel gets them in order, at least once.
class Alerting {
 public:
  // Runs a change of the history as one of the engine's events.
  using Commit = std::function<void(const std::function<void()>&)>;

  Alerting(const Engine& engine, WorkerSite site, Scheduler::Mode mode, Commit commit);

  // Inside an event's transaction, once the scheduler has advanced.
  void decide(bool busy, Instant now);
  // Once that is committed.
  void deliver();
  // A channel that has been failing is tried again at once.
  void reconfigure();

  // Whether each queued alert has gone out, or waits to be tried again.
  bool settled() const;
  // One for each channel that is failing.
  std::vector<Notice> notices() const;
  // One try, past the queue.
  void send_test(const AlertChannel& channel, std::function<void(const Outcome&)> ended);

 private:
  struct Line {
    std::unique_ptr<Worker> worker;
    EventLoop::Subscription pause;
    bool failing = false;
  };

  void drop_alerts_of_removed_channels();
  void conclude(const QueuedAlert& alert, AlertChannel::Kind kind, const Outcome& outcome);
  std::string new_document(const Alert& alert, Instant now) const;

  const Engine& engine_;
  WorkerSite site_;
  Scheduler::Mode mode_;
  Commit commit_;
  AlertTable& table_;
  std::optional<AlertPolicy> policy_;
  Alarm alarm_;
  bool reconfigured_ = true;
  bool queue_changed_ = true;
  std::map<std::string, Line> lines_;  // by channel
  std::list<std::unique_ptr<Worker>> tests_;
};

}  // namespace daysync
