#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "tests/support/project.hpp"
#include "tests/support/test_database.hpp"

namespace daysync::testing {
namespace {

class VerifyCommand : public ::testing::Test {
 protected:
  void SetUp() override {
    source.execute(
        "create table t (id int primary key, name text, at datetime);"
        "insert into t values (1, 'a', '2016-11-01'), (2, 'b', '2016-11-02'), (3, 'c', '2016-11-03')");
    project.configure(
        "state_dir: state\ntimezone: UTC\nconnections:\n  src: " + source.url() +
        "\n  dw: " + warehouse.url() +
        "\nnodes:\n  m: {kind: mirror, from: src.t, to: dw.t, cursor: at, partition: 'ds=${bizdate}'}\n"
        "  s: {kind: shell, command: 'true'}\n");
    ASSERT_EQ(project.daysync({"run", "--date", "20161114"}).exit_code, 0);
  }

  // The exit code and the output.
  std::string verify(Project::Arguments arguments = {}) const {
    arguments.insert(arguments.begin(), {"verify", "--date", "20161114"});
    const ProcessResult result = project.daysync(arguments);
    return std::to_string(result.exit_code) + " " + result.out;
  }

  TestDatabase source{Engine::mysql};
  TestDatabase warehouse{Engine::sqlite};
  Project project{DAYSYNC_BINARY};
};

TEST_F(VerifyCommand, ListsTheDifferencesAndRepairsThemAsARun) {
  const std::string equal = "0 m 20161114: dw.t ds=20161114 equals src.t in 3 rows\n";
  EXPECT_EQ(verify(), equal);
  for (const bool through_daemon : {false, true}) {
    if (through_daemon) project.start_daemon();
    warehouse.execute("update t set name = 'x' where id = 1; delete from t where id = 2");
    const std::string differences =
        "m 20161114: dw.t ds=20161114 differs from src.t: 1 changed, 1 missing, 0 extra\n"
        "  changed id=1: name is 'a' in the source, 'x' in the target\n  missing id=2\n";
    EXPECT_EQ(verify(), "1 " + differences + "  hint: daysync verify --date 20161114 --repair m\n");
    EXPECT_EQ(
        nlohmann::json::parse(verify({"--json"}).substr(2)).at("nodes").at(0).at("differences").at(0),
        nlohmann::json::parse(
            R"({"kind": "changed", "key": "id=1", "columns": [{"column": "name", "source": "'a'", "target": "'x'"}]})"));
    const std::string repaired =
        "0 " + differences + "  repaired: 3 rows into t ds=20161114, inserted: 1, updated: 1";
    EXPECT_EQ(verify({"--repair"}).substr(0, repaired.size()), repaired);
    EXPECT_EQ(verify(), equal);
  }
  EXPECT_EQ(nlohmann::json::parse(project.daysync({"history", "m", "--json"}).out).at("runs").size(), 3);
}

TEST_F(VerifyCommand, RepairLeavesAnOlderSnapshotAlone) {
  source.execute("update t set name = 'later' where id = 3");
  ASSERT_EQ(project.daysync({"run", "--date", "20161115"}).exit_code, 0);
  const std::string output = verify({"--repair"});
  EXPECT_TRUE(output.starts_with("1 ") && output.ends_with("; --repair mends only a mirror's newest date\n"))
      << output;
  EXPECT_EQ(warehouse.value("select name from t where id = 3 and ds = '20161114'"), "c");
}

TEST_F(VerifyCommand, RefusesWhatItCannotCompare) {
  EXPECT_EQ(verify({"s"}), "2 ");
  const ProcessResult result = project.daysync({"verify", "--date", "20161113"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.out,
            "m 20161113: t ds=20161113 does not hold 20161113, so there is nothing to verify\n"
            "  hint: daysync run --date 20161113 m\n");
}

}  // namespace
}  // namespace daysync::testing
