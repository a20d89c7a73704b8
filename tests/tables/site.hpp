#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/support/project.hpp"
#include "tests/support/test_database.hpp"

namespace daysync::testing {

using Json = nlohmann::json;
using Lines = std::vector<std::string>;
using States = std::map<std::string, std::string>;
using ::testing::HasSubstr;
using ::testing::Not;

inline constexpr const char* day = "20161114";
inline constexpr const char* next_day = "20161115";

// A source `src`, a warehouse `dw`, and the real binary.
struct Site {
  Site(Engine from, Engine to) : source(from), warehouse(to) {}

  // `nodes` and `connections` are lines under those keys.
  void define(const std::string& nodes, const std::string& connections = "") const {
    project.configure("state_dir: state\ntimezone: UTC\nconnections:\n  src: " + source.url() +
                      "\n  dw: " + warehouse.url() + "\n" + connections + "nodes:\n" + nodes);
  }

  // All that a command printed, which must exit with `exit_code`.
  std::string says(const Project::Arguments& arguments, int exit_code = 0) const {
    const ProcessResult result = project.daysync(arguments);
    EXPECT_EQ(result.exit_code, exit_code) << result;
    return result.out + result.err;
  }

  Json json(Project::Arguments arguments, int exit_code = 0) const {
    arguments.emplace_back("--json");
    return Json::parse(says(arguments, exit_code));
  }

  std::string reason(const std::string& node, const std::string& date = day) const {
    return json({"status", "--date", date, node}).at("instances").at(0).at("reason");
  }

  TestDatabase source;
  TestDatabase warehouse;
  Project project{DAYSYNC_BINARY};
};

inline auto each_source() {
  return ::testing::Values(Engine::mysql, Engine::postgresql, Engine::sqlite);
}

}  // namespace daysync::testing
