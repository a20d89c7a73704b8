#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "tests/daemon/daemon_project.hpp"

namespace daysync::testing {
namespace {

using RunIds = std::vector<int>;

constexpr const char* two_nodes =
    "  a: {kind: shell, command: 'echo >> ran'}\n"
    "  b: {kind: shell, command: '[ ! -e broken ]'}\n";

void age_runs(const DaemonProject& project, int days, const std::string& condition = "1") {
  project.edit_history(fmt::format(
      "UPDATE runs SET started_at = started_at - {0} * 86400000000, ended_at = ended_at - {0} * 86400000000 "
      "WHERE {1}",
      days, condition));
}

RunIds run_ids(const DaemonProject& project) {
  const Json history = project.json({"history", "--limit", "1000"});
  RunIds ids;
  for (const Json& run : history.at("runs")) ids.push_back(run.at("run"));
  std::ranges::sort(ids);
  return ids;
}

RunIds log_ids(const DaemonProject& project) {
  RunIds ids;
  for (const auto& log : std::filesystem::directory_iterator(project.path("state/logs")))
    ids.push_back(std::stoi(log.path().stem()));
  std::ranges::sort(ids);
  return ids;
}

TEST(Retention, OldRunsAndTheirLogsGoButTheirDatesStayDone) {
  DaemonProject project;
  project.define(two_nodes);
  project.out({"run", "--date", "20161112", "--to", day, "a"});
  age_runs(project, 91, "id = 1");
  age_runs(project, 89, "id = 2");
  project.out({"run", "--date", "20161112", "--to", day, "a"});
  EXPECT_EQ(run_ids(project), RunIds({2, 3}));
  EXPECT_EQ(log_ids(project), RunIds({2, 3}));
  EXPECT_EQ(project.read("ran"), "\n\n\n");
  EXPECT_EQ(project.instance("a", "20161112").at("state"), "succeeded");
  EXPECT_EQ(project.json({"logs", "--date", "20161112", "a"}, 1).at("error").at("message"),
            "the history has no run of a for 20161112");
}

TEST(Retention, KeepsEachNodesLatestRunAndTheTriesOfAFailure) {
  DaemonProject project;
  project.define(two_nodes, "retention: 7\n");
  project.out({"run", "--date", "20161111", "b"});
  std::ofstream(project.path("broken")).close();
  project.out({"run", "--date", "20161112", "b"}, 1);
  std::filesystem::remove(project.path("broken"));
  project.out({"run", "--date", "20161113", "--to", day, "b"});
  age_runs(project, 8);
  project.out({"run", "--date", day, "a"});
  EXPECT_EQ(run_ids(project), RunIds({2, 4, 5}));
}

TEST(Retention, TheGreatestIdIsNotGivenAgain) {
  DaemonProject project;
  project.define(two_nodes);
  project.out({"run", "--date", "20161113", "--to", day, "a"});
  age_runs(project, 100, "id = 2");
  project.out({"run", "--date", day, "a"});
  project.out({"run", "--date", day, "b"});
  EXPECT_EQ(run_ids(project), RunIds({1, 3}));
}

TEST(Retention, ADaemonWorksThroughABacklogOnceAReloadEndsForever) {
  DaemonProject project;
  project.define(two_nodes, "retention: forever\n");
  project.out({"run", "--date", day, "a"});
  // More runs that must stay than one step looks at, and then several steps' worth that may go.
  project.edit_history(R"(
    WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
    INSERT INTO runs SELECT i, iif(i <= 250, 'gone' || i, 'a'), i, i, 1, 'schedule', 5, 6, 'succeeded', '', 0, '', NULL
    FROM n)");
  project.start_daemon();
  EXPECT_EQ(run_ids(project).size(), 600);
  project.define(two_nodes, "retention: 30d\n");
  project.out({"reload"});
  EXPECT_TRUE(eventually([&] { return run_ids(project).back() == 250; }));
  EXPECT_EQ(run_ids(project).size(), 250);
}

}  // namespace
}  // namespace daysync::testing
