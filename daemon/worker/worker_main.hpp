#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>

#include "daemon/worker/process_host.hpp"

namespace daysync {

// What a worker is to do. It is only used during the fork, so it may refer to the caller's variables.
struct Task {
  const Config& config;
  std::filesystem::path log;  // empty: none
  std::function<Outcome(ProcessHost&)> work;
  bool may_linger = false;  // and take more jobs on the same warehouse, if its session is worth keeping
};

// The life of a forked child. Of its parent's descriptors it keeps only standard error and these two.
[[noreturn]] void worker_main(const Task& task, pid_t parent, int channel, int turn_lock) noexcept;

}  // namespace daysync
