#include <fmt/format.h>
#include <sys/resource.h>

#include <csignal>

#include "tests/daemon/daemon_project.hpp"

namespace daysync::testing {
namespace {

class Recovery : public ::testing::TestWithParam<Engine> {
 protected:
  // The source's view stalls near its end while the sequence `gate` is at 0.
  Recovery() {
    shop.execute(R"(
      create sequence gate minvalue 0 start 1;
      create table size as select 3 as n;
      create function passes() returns boolean language plpgsql as $$
        begin while (select last_value from gate) = 0 loop perform pg_sleep(0.02); end loop; return true; end $$;
      create view t as select id, repeat('x', 400) as pad from generate_series(1, (select n from size)) id
        where case when id = 29000 then passes() else true end)");
    project.define("  copy: {kind: full, from: shop.t, to: dw.t, partition: 'ds=${bizdate}'}\n",
                   fmt::format("connections: {{shop: '{}', dw: '{}'}}\n", shop.url(), dw.url()));
  }

  void stall_in_a_reload() {
    project.out({"run", "--date", day});
    shop.execute("update size set n = 30000; select setval('gate', 0)");
    project.out({"rerun", "--date", day, "--no-wait"});
    ASSERT_TRUE(eventually([&] { return project.instance("copy").at("rows") > 0; }));
  }

  // As if the engine had not lived to hear that the run committed.
  void forget_the_outcome(const std::string& state) const {
    project.edit_history(fmt::format(
        "update instances set state = '{0}', ever_done = 0, token = (select token from runs);"
        "update runs set state = '{0}', reason = 'lost', ended_at = iif('{0}' = 'running', null, ended_at);"
        "delete from receipts",
        state));
  }

  TextCell row_count() const { return dw.value("select count(*) from t where ds = '20161114'"); }

  TestDatabase shop{Engine::postgresql};
  TestDatabase dw{GetParam()};
  DaemonProject project;
};

INSTANTIATE_TEST_SUITE_P(Warehouses, Recovery, ::testing::Values(Engine::sqlite, Engine::postgresql),
                         ::testing::PrintToStringParamName());

TEST_P(Recovery, AKillInMidLoadLeavesTheOldPartitionAndTheRestartFinishesTheDate) {
  Process& daemon = project.start_daemon();
  ASSERT_NO_FATAL_FAILURE(stall_in_a_reload());
  const pid_t worker = children_of(daemon.pid()).at(0);
  daemon.signal(SIGKILL);
  daemon.wait();
  ASSERT_TRUE(eventually([&] { return !is_alive(worker); }));
  EXPECT_EQ(row_count(), "3");
  EXPECT_EQ(project.json({"status"}).at("notices").at(0).at("message"),
            "daysync died during the runs that are shown as running");

  shop.execute("select setval('gate', 1)");
  project.start_daemon();
  ASSERT_TRUE(project.reaches("copy", "succeeded"));
  EXPECT_EQ(row_count(), "30000");
  const Lines runs = project.runs();
  ASSERT_EQ(runs.size(), 3);
  EXPECT_EQ(runs[1], "copy interrupted: daysync died during the run");
}

TEST_P(Recovery, AStopInMidLoadIsRecordedAndTheRestartFinishesTheDate) {
  project.start_daemon();
  ASSERT_NO_FATAL_FAILURE(stall_in_a_reload());
  EXPECT_EQ(project.stop_daemon().exit_code, 0);
  EXPECT_EQ(row_count(), "3");
  EXPECT_EQ(project.runs().back(), "copy interrupted: daysync was stopped during the run");

  shop.execute("select setval('gate', 1)");
  project.start_daemon();
  ASSERT_TRUE(project.reaches("copy", "succeeded"));
  EXPECT_EQ(row_count(), "30000");
}

TEST_P(Recovery, ARunThatCommittedBeforeTheCrashHasSucceeded) {
  project.out({"run", "--date", day});
  forget_the_outcome("running");
  shop.execute("update size set n = 5");
  project.out({"run", "--date", day});
  EXPECT_EQ(row_count(), "3");
  EXPECT_THAT(project.runs(), ::testing::ElementsAre(::testing::StartsWith("copy succeeded: ")));
}

TEST_P(Recovery, ALaterTryCorrectsTheRecordOfOneThatCommitted) {
  project.out({"run", "--date", day});
  forget_the_outcome("failed");
  shop.execute("update size set n = 5");
  project.out({"run", "--date", day});
  EXPECT_EQ(row_count(), "3");
  EXPECT_EQ(project.runs().front(), "copy succeeded: its receipt was found later; at the time: lost");
}

TEST_P(Recovery, ALostStateFolderIsRebuiltBeforeAnythingRuns) {
  project.out({"run", "--date", "20161113", "--to", day});
  shop.execute("update size set n = 5");
  for (const bool with_daemon : {false, true}) {
    std::filesystem::remove_all(project.path("state"));
    if (with_daemon) project.start_daemon();
    EXPECT_EQ(project.instance("copy").at("rows"), 3);
    project.out({"run", "--date", "20161113", "--to", day});
    EXPECT_EQ(project.runs(), Lines(2, "copy succeeded: rebuilt from its receipt"));
  }
  project.out({"rerun", "--date", day});
  const Json runs = project.json({"history"}).at("runs");
  EXPECT_EQ(runs.at(0).at("run"), 3);
  EXPECT_EQ(runs.at(1).at("receipts").at(0).at("rows"), 3);
  EXPECT_EQ(row_count(), "5");
}

TEST(UnreadReceipts, HoldBackOnlyTheirWarehouseUntilItAnswers) {
  const TestDatabase shop(Engine::sqlite);
  shop.execute("create table t (id integer); insert into t values (1)");
  DaemonProject project;
  project.define("  copy: {kind: full, from: shop.t, to: dw.t}\n  other: {kind: shell, command: 'true'}\n",
                 fmt::format("connections: {{shop: '{}', dw: 'sqlite:dw.db'}}\n", shop.url()));
  project.out({"run", "--date", "20161113", "copy"});
  std::filesystem::remove_all(project.path("state"));
  std::filesystem::rename(project.path("dw.db"), project.path("away.db"));
  project.folder().write("dw.db", std::string(4096, 'x'));

  project.start_daemon();
  project.out({"run", "--date", day, "other"});
  project.out({"run", "--date", day, "copy"}, 1);
  const auto unreadable = ::testing::StartsWith("cannot read the receipts in dw: ");
  EXPECT_THAT(project.instance("copy").value("reason", ""), unreadable);
  EXPECT_THAT(project.json({"status"}).at("notices").at(0).value("message", ""), unreadable);

  std::filesystem::rename(project.path("away.db"), project.path("dw.db"));
  project.out({"run", "--date", day});
  EXPECT_EQ(project.instance("copy", "20161113").at("state"), "succeeded");
  EXPECT_EQ(project.json({"status"}).at("notices"), Json::array());
  EXPECT_EQ(project.runs().size(), 4);  // the rebuilt run's number had been taken
}

TEST(FullDisk, NoRunStartsUnrecorded) {
  DaemonProject project;
  project.define("  mark: {kind: shell, command: 'touch ran'}\n");
  Process& daemon = project.start_daemon();
  project.out({"status"});
  const rlimit no_room{};
  ASSERT_EQ(::prlimit(daemon.pid(), RLIMIT_FSIZE, &no_room, nullptr), 0);
  EXPECT_THAT(project.json({"run", "--date", day}, 1).at("error").value("message", ""),
              ::testing::StartsWith("stopped, because the history cannot be kept: "));
  EXPECT_EQ(daemon.wait().exit_code, 1);
  EXPECT_FALSE(project.has("ran"));
  EXPECT_EQ(project.runs(), Lines{});
  project.out({"run", "--date", day});
  EXPECT_TRUE(project.has("ran"));
}

}  // namespace
}  // namespace daysync::testing
