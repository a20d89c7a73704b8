#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace daysync::testing {

// A folder in which the real binary runs as a user would run it. Declare it after the databases that it uses,
// so that its daemon ends before they are dropped.
class Project {
 public:
  using Arguments = std::vector<std::string>;

  // A test program gets the path from CMake, as in tests/e2e/CMakeLists.txt.
  explicit Project(std::filesystem::path binary);

  const TempDirectory& folder() const { return folder_; }
  // Writes daysync.yaml, which must say `state_dir: state`.
  void configure(std::string_view yaml) const;
  std::filesystem::path socket() const;

  Command command(const Arguments& arguments) const;
  ProcessResult daysync(const Arguments& arguments) const;
  // Each node's state on that date, as `status --json` gives it.
  std::map<std::string, std::string> states(const std::string& date) const;

  // Starts `daysync serve` and returns once it accepts connections; throws, with its log, if it ends first.
  // An earlier daemon that still runs is killed.
  Process& start_daemon(const Arguments& options = {"--no-schedule"}, const decltype(Command::env)& env = {});
  // Sends SIGTERM and waits.
  ProcessResult stop_daemon();

 private:
  std::filesystem::path binary_;
  TempDirectory folder_;
  std::optional<Process> daemon_;
};

}  // namespace daysync::testing
