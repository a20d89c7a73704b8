#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "daemon/engine/active_run.hpp"

namespace daysync {

// Keeps the nodes of groups in step with the sources. A worker lists each connection's tables.
class TableDiscovery {
 public:
  // From the loop, whenever something here has changed. The configuration is null unless there is a new one.
  using Changed = std::function<void(std::shared_ptr<const Config>)>;

  // `config` is the engine's own pointer. Only a `lasting` one tries again after a failure.
  TableDiscovery(WorkerSite site, const std::shared_ptr<const Config>& config, bool lasting, Changed changed);

  // For a new start or file: forgets what was under way, and lists with runs held back.
  void restart();
  // Lists those connections that are not being listed.
  void refresh();
  // Before the schedule is looked at: lists, with runs held back, if a group's time of day has come.
  void prompt(Instant now);
  void stop();

  bool under_way() const { return !workers_.empty(); }
  // So that a new table is there before its date falls due, and before what waits for its group starts. A
  // source that does not answer holds them only briefly.
  bool holds_runs() const { return hold_ != nullptr; }

 private:
  void list_and_hold();
  void conclude(const std::string& connection, const WorkerEnd& ended);
  std::shared_ptr<const Config> adopt(const std::string& connection, const Catalog& news);

  WorkerSite site_;
  const std::shared_ptr<const Config>& config_;
  bool lasting_;
  Changed changed_;
  std::map<std::string, std::unique_ptr<Worker>> workers_;
  Instant prompted_at_;
  std::optional<Instant> next_time_;
  Alarm alarm_;
  std::chrono::seconds backoff_{};
  EventLoop::Subscription hold_;
  EventLoop::Subscription retry_;
};

// Moves the scheduler on to a configuration that has other tables. A group's new nodes get the recurrence
// that all its earlier ones had, so that `pause GROUP` holds them too.
void take_up_tables(Scheduler& scheduler, const Config& before, const std::shared_ptr<const Config>& after);

}  // namespace daysync
