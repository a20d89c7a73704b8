#include "tests/daemon/daemon_project.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace daysync::testing {
namespace {

struct ProcessStatus {
  char state = 'X';
  pid_t parent = 0;
};

ProcessStatus status_of(const std::string& pid) {
  std::string line;
  std::getline(std::ifstream("/proc/" + pid + "/stat"), line);
  ProcessStatus status;
  std::istringstream(line.substr(line.rfind(')') + 1)) >> status.state >> status.parent;
  return status;
}

}  // namespace

void DaemonProject::define(const std::string& nodes, const std::string& other_keys) const {
  configure(fmt::format("timezone: UTC\nstate_dir: state\n{}nodes:\n{}", other_keys, nodes));
}

std::string DaemonProject::out(const Arguments& arguments, int exit_code) const {
  const ProcessResult result = daysync(arguments);
  EXPECT_EQ(result.exit_code, exit_code) << fmt::format("daysync {}\n", fmt::join(arguments, " ")) << result;
  return result.out;
}

Json DaemonProject::json(Arguments arguments, int exit_code) const {
  arguments.emplace_back("--json");
  return Json::parse(out(arguments, exit_code));
}

Json DaemonProject::instance(const std::string& node, const std::string& date) const {
  return json({"status", "--date", date, node}).at("instances").at(0);
}

Lines DaemonProject::runs() const {
  const Json history = json({"history"});
  Lines lines;
  for (const Json& run : history.at("runs")) {
    lines.push_back(
        fmt::format("{} {}: {}", run.value("node", ""), run.value("state", ""), run.value("reason", "")));
  }
  std::ranges::reverse(lines);
  return lines;
}

bool DaemonProject::gets_file(const std::string& name) const {
  return eventually([&] { return has(name); });
}

bool DaemonProject::reaches(const std::string& node, const std::string& state,
                            const std::string& date) const {
  return eventually([&] { return instance(node, date).at("state") == state; });
}

void DaemonProject::edit_history(const std::string& sql) const {
  output_of({.argv = {"sqlite3", "-bail", path("state/history.db")}, .input = sql});
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    const bool is_pid = name.find_first_not_of("0123456789") == std::string::npos;
    if (is_pid && status_of(name).parent == parent) children.push_back(std::stoi(name));
  }
  return children;
}

bool is_alive(pid_t pid) {
  const char state = status_of(std::to_string(pid)).state;
  return state != 'X' && state != 'Z';
}

}  // namespace daysync::testing
