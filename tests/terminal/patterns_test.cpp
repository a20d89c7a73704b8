#include <fmt/format.h>

#include "tests/daemon/daemon_project.hpp"

namespace daysync::testing {
namespace {

class Patterns : public ::testing::Test {
 protected:
  Patterns() {
    std::string nodes;
    for (const std::string_view name : {"ods_a", "ods_b", "ods_用户", "ods_old", "report"}) {
      nodes += fmt::format("  {0}: {{command: 'echo {0} >> trace; test ! -e no_{0}', recurrence: {1}}}\n",
                           name, name == "ods_old" ? "skip-execution" : "normal");
    }
    project.define(nodes, "workers: 1\ndefaults: {kind: shell}\n");
  }

  Lines nodes_in(const Project::Arguments& arguments, const char* list) const {
    const Json reply = project.json(arguments);
    Lines nodes;
    for (const Json& item : reply.at(list)) nodes.push_back(item.at("node"));
    return nodes;
  }
  Json parked() const { return project.json({"status"}).at("recurrences"); }

  DaemonProject project;
};

TEST_F(Patterns, StandForTheNodesThatTheyMatch) {
  project.out({"run", "--date", day, "ods_[ab]", "ods_??", "ods_a"});
  EXPECT_EQ(project.read("trace"), "ods_a\nods_b\nods_用户\n");
  EXPECT_EQ(nodes_in({"status", "--date", day, "*_?"}, "instances"), (Lines{"ods_a", "ods_b"}));
  EXPECT_EQ(nodes_in({"history", "*_?"}, "runs"), (Lines{"ods_b", "ods_a"}));
  EXPECT_EQ(nodes_in({"plan", "r*"}, "steps"), Lines{"report"});
  EXPECT_THAT(project.out({"why", "r*"}), HasSubstr("report"));
  EXPECT_EQ(project.json({"logs", "*_?"}).at("run").at("node"), "ods_b");
  project.out({"pause", "ods_a", "report"});
  project.out({"run", "--date", "20161113"}, 1);
  EXPECT_EQ(nodes_in({"cancel", "ods_*"}, "instances"), Lines{"ods_a"});
}

TEST_F(Patterns, OneThatMatchesNothingIsAnErrorInEveryCommand) {
  for (const char* command : {"run", "rerun", "status", "history", "logs", "why", "plan", "verify", "pause",
                              "skip", "dry-run", "resume", "cancel", "mark-done"}) {
    EXPECT_EQ(project.json({command, "ods_a", "dw_*"}, 2).at("error").at("message"),
              "no node matches \"dw_*\"")
        << command;
  }
  EXPECT_FALSE(project.has("trace"));
}

TEST_F(Patterns, NeitherForceNorRunAParkedNode) {
  EXPECT_EQ(project.json({"rerun", "--force", "report", "ods_*"}, 2).at("error").at("message"),
            "--force needs node names, and ods_a is not named");
  project.out({"run", "--date", day, "ods_*"});
  EXPECT_EQ(project.instance("ods_old").at("state"), "skipped");
  project.out({"run", "--date", day, "ods_*", "ods_old"});
  EXPECT_EQ(project.instance("ods_old").at("state"), "succeeded");
}

TEST_F(Patterns, PauseAndResumeLeaveAllAsItWas) {
  project.out({"dry-run", "ods_b"});
  const Json before = parked();
  EXPECT_EQ(project.out({"pause", "ods_*"}),
            "ods_a, ods_用户: paused\nNo descendant is affected.\nLeft as dry-run, unless named: ods_b\n"
            "Left as skip-execution, unless named: ods_old\n");
  EXPECT_THAT(project.out({"skip", "ods_a*"}), ::testing::StartsWith("No node is changed.\n"));
  project.out({"resume", "ods_*"});
  EXPECT_EQ(parked(), before);
  project.out({"resume", "ods_*"});
  EXPECT_EQ(parked(), (Json{{"ods_old", "skip-execution"}}));
}

TEST_F(Patterns, MarkOnlyWhatHasFailed) {
  project.folder().write("no_ods_b", "");
  project.out({"run", "--date", day, "ods_?"}, 1);
  EXPECT_EQ(nodes_in({"mark-done", "--date", day, "*"}, "instances"), Lines{"ods_b"});
  project.out({"mark-done", "--date", day, "*"}, 2);
}

}  // namespace
}  // namespace daysync::testing
