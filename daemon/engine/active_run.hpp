#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "core/schedule/scheduler.hpp"
#include "daemon/history/run_log.hpp"
#include "daemon/history/run_table.hpp"
#include "daemon/system/state_folder.hpp"
#include "daemon/worker/worker.hpp"

namespace daysync {

// What the engine lends to whatever starts workers.
struct WorkerSite {
  EventLoop& loop;
  const StateFolder& folder;
  const Descriptor& turn_lock;
};

// Sees one recorded run through to an outcome that is true. When its worker leaves in doubt whether it
// committed, a second worker asks the warehouse.
class ActiveRun {
 public:
  // Called from the loop, never from a method. `ended` may destroy this.
  struct Handlers {
    std::function<void()> progressed;
    std::function<void(const Outcome&)> ended;
  };

  ActiveRun(WorkerSite site, std::shared_ptr<const Config> config, Start start, Run run, Handlers handlers);

  // One of these three comes first.
  void launch(ActiveRun* predecessor);  // which has just ended, and may hand on its worker; or null
  void refuse(const Outcome& outcome);
  void adopt();  // the run was under way when an earlier engine died

  // It ends as `outcome`, unless it turns out to have finished. The first reason to stop counts.
  void stop(Outcome outcome);

  // Once it has ended: its worker, if that lingers and no run has taken it over.
  std::unique_ptr<Worker> take_idle_worker();

  const Run& run() const { return run_; }

 private:
  Job job() const;
  bool shares_workers() const;
  void open_log(RunLog::Opening opening);
  void judge(WorkerEnd end);
  void settle(Outcome otherwise);
  void end_soon(const Outcome& outcome);
  void end(const Outcome& outcome);

  WorkerSite site_;
  std::shared_ptr<const Config> config_;
  const Node* node_;  // null if the file no longer has it
  Start start_;
  Run run_;
  Handlers handlers_;
  RunLog log_;
  std::optional<Outcome> stopped_as_;
  bool settling_ = false;
  std::unique_ptr<Worker> worker_;
  EventLoop::Subscription ending_;
};

}  // namespace daysync
