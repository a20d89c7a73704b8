#pragma once

#include <atomic>
#include <string>

#include "core/job/job.hpp"
#include "daemon/history/run_log.hpp"
#include "daemon/worker/password_mask.hpp"

namespace daysync {

// Runs `command` with /bin/sh in this process's group, and logs its output. Throws Error unless it exits with
// 0. It returns when the shell exits, or if `stopping` is set, when the shell's children have too. Every
// thread must have SIGCHLD blocked.
void run_shell_command(const Job& job, const std::string& command, const RunLog& log,
                       const PasswordMask& mask, const std::atomic<bool>& stopping);

}  // namespace daysync
