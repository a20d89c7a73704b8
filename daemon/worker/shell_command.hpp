#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <string>

#include "core/config/config.hpp"
#include "daemon/history/run_log.hpp"
#include "daemon/worker/password_mask.hpp"

namespace daysync {

struct ShellCall {
  std::string command;
  std::filesystem::path directory;
  std::map<std::string, std::string> variables;  // on top of ours, less the secrets
  std::string hint;                              // for when it fails
};

// Runs the command with /bin/sh in this process's group, and logs its output. Throws Error unless it exits
// with 0. It returns when the shell exits, or if `stopping` is set, when the shell's children have too. Every
// thread must have SIGCHLD blocked.
void run_shell_command(const ShellCall& call, const Config& config, const RunLog& log,
                       const PasswordMask& mask, const std::atomic<bool>& stopping);

}  // namespace daysync
