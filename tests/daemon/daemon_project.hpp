#pragma once

#include <gmock/gmock.h>
#include <sys/types.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/support/eventually.hpp"
#include "tests/support/project.hpp"
#include "tests/support/test_database.hpp"

namespace daysync::testing {

using Json = nlohmann::json;
using Lines = std::vector<std::string>;
using States = std::map<std::string, std::string>;
using ::testing::HasSubstr;
using ::testing::Not;

inline constexpr const char* day = "20161114";

// A shell node that makes the file `started`, and then runs until there is a file `go`.
inline constexpr const char* gated_node =
    "  slow: {kind: shell, command: 'touch started; until [ -e go ]; do sleep 0.02; done'}\n";

class DaemonProject : public Project {
 public:
  DaemonProject() : Project(DAYSYNC_BINARY) {}

  // `nodes` are lines under that key. The zone is UTC.
  void define(const std::string& nodes, const std::string& other_keys = "") const;
  // The standard output of a command that must exit with `exit_code`.
  std::string out(const Arguments& arguments, int exit_code = 0) const;
  Json json(Arguments arguments, int exit_code = 0) const;
  Json instance(const std::string& node, const std::string& date = day) const;
  // "node state: reason", oldest first.
  Lines runs() const;

  std::filesystem::path path(const std::string& name) const { return folder().path() / name; }
  bool has(const std::string& name) const { return std::filesystem::exists(path(name)); }
  std::string read(const std::string& name) const { return read_file(path(name)); }
  [[nodiscard]] bool gets_file(const std::string& name) const;
  [[nodiscard]] bool reaches(const std::string& node, const std::string& state,
                             const std::string& date = day) const;
  void edit_history(const std::string& sql) const;
};

std::vector<pid_t> children_of(pid_t parent);
// A zombie is not.
bool is_alive(pid_t pid);

}  // namespace daysync::testing
