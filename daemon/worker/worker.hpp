#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "daemon/system/event_loop.hpp"
#include "daemon/worker/report.hpp"
#include "daemon/worker/worker_main.hpp"

namespace daysync {

struct WorkerEnd {
  std::optional<Outcome> outcome;
  bool timed_out = false;
  std::string death;  // for one with no outcome: "the worker was killed by signal 9 (Killed)"

  // Its outcome, or else a failure that says why it has none.
  Outcome result(const std::string& if_timed_out = "no answer") const {
    return outcome.value_or(Outcome{.reason = timed_out ? if_timed_out : death, .retryable = true});
  }
};

// The engine's hold on a child process. Destroying it kills the child's whole group.
class Worker {
 public:
  // Both are called from the loop, never from a method. Only `ended` may destroy the worker.
  struct Handlers {
    std::function<void(const Report&)> reported;
    std::function<void(WorkerEnd)> ended;
  };

  // A child that cannot be started ends with a failure.
  Worker(EventLoop& loop, const Descriptor& turn_lock, const Task& task, Handlers handlers);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Counted from now.
  void set_time_limit(std::chrono::milliseconds limit);
  // Asks it to end, and kills it if it does not.
  void stop();

  // Whether `ended` was called though the child lives on, for one of the next two.
  bool idle() const { return idle_; }
  // The job is of the configuration that the child was started with, and writes to the same connection.
  void resume(const Job& job, Handlers handlers);
  // Lets it say goodbye to its server. `gone` may destroy the worker.
  void dismiss(std::function<void()> gone);

 private:
  void read_reports();
  int kill_and_reap();
  void announce_end();

  EventLoop& loop_;
  Handlers handlers_;
  pid_t pid_ = 0;
  bool stopping_ = false;
  bool idle_ = false;
  WorkerEnd end_;
  std::string unread_;
  Descriptor channel_;
  EventLoop::Subscription reading_;
  EventLoop::Subscription timer_;
};

}  // namespace daysync
