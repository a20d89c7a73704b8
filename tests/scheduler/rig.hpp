#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/catalog.hpp"
#include "core/schedule/scheduler.hpp"
#include "memory_store.hpp"

namespace daysync::testing {

BizDate day(std::string_view text);
// Reads "users 20161114".
InstanceKey key(std::string_view text);
// The message of the Error that `action` throws, and its hint after " | ".
std::string refusal(const std::function<void()>& action);

Outcome success();
Outcome failure();
Outcome passing_fault();

struct Scene {
  std::string
      nodes;  // YAML, a line for each; the connections are src, dw, scarce (one run) and lite (one writer)
  std::string now = "2016-11-15 00:00:00";
  std::string zone = "UTC";
  int workers = 4;
  Scheduler::Mode mode = Scheduler::Mode::scheduling;
};

// A scheduler with a fake clock, runner and store. Calls that move it return the runs that they started, as
// "a 20161114, b 20161114".
class Rig {
 public:
  explicit Rig(Scene scene);

  // Starts what can start, and leaves it running.
  std::string start();
  std::string finish(const InstanceKey& instance, const Outcome& outcome = success());
  // Ends each run as `runner` says, until nothing more starts. No time passes.
  std::string drain();
  // The same, while the clock jumps from one wakeup to the next.
  std::string run_until(std::string_view wall_clock);
  std::string run_until(Instant limit);

  // "20161114" or "20161101-20161114".
  Submission submit(std::string_view dates, RunRequest request = {}) const;
  std::string run(std::string_view dates, std::vector<std::string> nodes = {});
  std::string rerun(std::string_view dates, std::vector<std::string> nodes = {});

  void set_clock(std::string_view wall_clock) { now = instant(wall_clock); }
  // As after a crash: only the store is left, and runs under way were interrupted.
  void restart();
  void restart(Scheduler::Mode mode);
  void reload(std::string nodes);
  // As when a group's tables have been listed. With a `failure`, they are those of an earlier listing.
  void list(const std::string& group, std::vector<KnownTable> tables, std::string failure = "");

  Instant instant(std::string_view wall_clock) const;
  Instance inspect(std::string_view instance) const { return scheduler->inspect(key(instance), now); }
  std::string state(std::string_view instance) const {
    return std::string(to_string(inspect(instance).state));
  }
  // "state: reason | hint".
  std::string status(std::string_view instance) const;
  // The instances that why() leads through, as "c 20161114 < b 20161114".
  std::string chain(std::string_view instance) const;

  MemoryStore store;
  std::shared_ptr<const Config> config;
  std::unique_ptr<Scheduler> scheduler;
  Instant now;
  std::map<InstanceKey, Start> running;
  std::function<Outcome(const Instance&)> runner = [](const Instance&) { return success(); };
  // Called for each run, before it joins `running`.
  std::function<void(const Start&)> on_start = [](const Start&) {};

 private:
  Scene scene_;
};

// A runner under which these instances end as `outcome`, and all others succeed.
std::function<Outcome(const Instance&)> ending(std::vector<std::string> instances,
                                               Outcome outcome = failure());

}  // namespace daysync::testing
