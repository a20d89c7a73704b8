#include <fmt/format.h>

#include <csignal>

#include "tests/daemon/daemon_project.hpp"

namespace daysync::testing {
namespace {

class Replica : public ::testing::TestWithParam<Engine> {
 protected:
  Replica() {
    replica.execute(
        "create table heartbeat (ts date); insert into heartbeat values ('2016-11-14');"
        "create table t (id integer); insert into t values (1)");
  }

  void wait_for(std::string_view sql, std::string_view timeout = "1h") {
    project.define("  a: {kind: full, from: rds.t, to: dw.a}\n  b: {kind: full, from: rds.t, to: dw.b}\n",
                   fmt::format("connections: {{rds: '{}', dw: 'sqlite:dw.db'}}\n"
                               "defaults: {{wait_for: {{sql: \"{}\", every: 100ms, timeout: {}}}}}\n",
                               replica.url(), sql, timeout));
  }
  std::string reason() const { return project.instance("a").value("reason", ""); }
  bool is_told_no() const {
    return project.gets_file("state/daysync.sock") &&
           eventually([&] { return reason().contains("is not true"); });
  }
  void pass_midnight() const {
    replica.execute(std::string(GetParam() == Engine::sqlite ? "pragma busy_timeout = 60000;" : "") +
                    "insert into t values (2); update heartbeat set ts = '2016-11-15'");
  }

  static constexpr const char* past_midnight = "select max(ts) >= '${yyyy-mm-dd+1}' from heartbeat";
  TestDatabase replica{GetParam()};
  DaemonProject project;
};

INSTANTIATE_TEST_SUITE_P(WaitFor, Replica,
                         ::testing::Values(Engine::mysql, Engine::postgresql, Engine::sqlite),
                         ::testing::PrintToStringParamName());

TEST_P(Replica, HoldsAForegroundRunUntilItHasPassedMidnight) {
  wait_for(past_midnight);
  EXPECT_THAT(project.out({"plan", "--date", day, "a"}),
              HasSubstr("   waits up to 1h, asking rds every 100ms: select max(ts) >= '2016-11-15' from"));
  EXPECT_THAT(project.out({"check", "--connect"}), HasSubstr(": a: wait_for on rds is not yet true for 2"));
  Process run(project.command({"run", "--date", day}));
  ASSERT_TRUE(is_told_no());
  EXPECT_THAT(project.out({"why", "b", "--date", day}), HasSubstr("for its condition on rds"));
  EXPECT_EQ(project.runs(), Lines{});
  pass_midnight();
  EXPECT_EQ(run.wait().exit_code, 0);
  EXPECT_EQ(project.instance("b").at("rows"), 2);
  EXPECT_EQ(project.runs().size(), 2);
}

TEST_P(Replica, TheWaitOutlivesTheDaemonAndCanBeCancelled) {
  wait_for(past_midnight);
  Process& daemon = project.start_daemon();
  project.out({"run", "--date", day, "--no-wait"});
  ASSERT_TRUE(is_told_no());
  const std::string with_its_limit = reason();
  daemon.signal(SIGKILL);
  daemon.wait();
  project.start_daemon();
  ASSERT_TRUE(is_told_no());
  EXPECT_EQ(reason(), with_its_limit);
  project.out({"cancel", "b"});
  pass_midnight();
  ASSERT_TRUE(project.reaches("a", "succeeded"));
  EXPECT_EQ(project.instance("b").at("state"), "cancelled");
}

TEST_P(Replica, OnlyTrueOrACountLetsANodeGoAndNothingIsChanged) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"select count(*) + 1 from t;", ""},
      {"select sum(id) from t", ""},
      {"select 1 from t where id = 7", "still is not true: select 1 from t where id = 7"},
      {"select max(id) from t where id = 7", "still is not true"},
      {"select 1 union all select 0", "still is not true"},
      {"select 'yes'", "wait_for on rds failed: it gave 'yes', which is neither true nor false"},
      {"select nonsense from t", "wait_for on rds failed: "},
      {"delete from t returning id", "wait_for on rds failed: "}};
  for (const auto& [sql, failure] : cases) {
    wait_for(sql, "0");
    project.out({"rerun", "--date", day, "a"}, failure.empty() ? 0 : 1);
    EXPECT_THAT(reason(), HasSubstr(failure)) << sql;
  }
  EXPECT_THAT(project.out({"check", "--connect"}, 1), HasSubstr(": a: wait_for on rds failed: "));
  EXPECT_EQ(replica.value("select count(*) from t"), "1");
}

TEST(WaitFor, ASlowQuestionIsSharedBlocksNothingAndIsStoppedOnItsServer) {
  const TestDatabase replica(Engine::postgresql);
  DaemonProject project;
  std::string nodes = "  other: {kind: shell, command: 'true', wait_for: []}\n";
  for (int i = 0; i < 300; ++i) nodes += fmt::format("  t{}: {{kind: shell, command: 'true'}}\n", i);
  project.define(nodes, fmt::format("workers: 1\nconnections: {{rds: '{}'}}\ndefaults: {{wait_for: "
                                    "{{connection: rds, every: 1h, sql: select true from pg_sleep(600)}}}}\n",
                                    replica.url()));
  const auto asking = [&] {
    return replica.value(
        "select count(*) from pg_stat_activity where datname = current_database() and wait_event = "
        "'PgSleep'");
  };
  project.start_daemon();
  project.out({"run", "--date", day, "--no-wait", "t*"});
  ASSERT_TRUE(eventually([&] { return asking() != "0"; }));
  project.out({"run", "--date", day, "other"});
  EXPECT_EQ(asking(), "1");
  project.out({"cancel", "--all"});
  EXPECT_TRUE(eventually([&] { return asking() == "0"; }));
}

}  // namespace
}  // namespace daysync::testing
