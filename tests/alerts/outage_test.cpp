#include "tests/alerts/alerted_project.hpp"
#include "tests/support/test_database.hpp"

namespace daysync::testing {
namespace {

using Outage = Alerted;

// A date that has fallen due, whenever the test runs, and is the only one that the nodes have.
constexpr const char* one_night = "start: 2016-11-14, end: 2016-11-14";

TEST_F(Outage, ThreeHundredTablesLoseTheirSourceAndOneCommandRecoversTheNight) {
  const OwnServer server(Engine::mysql);
  const TestDatabase source(server);
  const TestDatabase warehouse(Engine::sqlite);
  std::string tables;
  std::string nodes;
  for (int i = 0; i < 300; ++i) {
    tables += fmt::format("create table t{0} (id int primary key) engine=MyISAM select {0} as id;\n", i);
    nodes += fmt::format("  t{0}: {{kind: full, from: rds.t{0}, to: dw.t{0}}}\n", i);
  }
  source.execute(tables);
  define(fmt::format(
      "connections: {{rds: '{}', dw: '{}'}}\ndefaults: {{retries: 1, retry_delay: 0, {}}}\nnodes:\n{}"
      "  report: {{kind: sql, connection: dw, after: [t7, t299],"
      " sql: create table total as select t7.id + t299.id from t7 join t299}}\n",
      source.url(), warehouse.url(), one_night, nodes));
  server.stop();
  project.start_daemon({});

  ASSERT_TRUE(gets_told(1));
  const Json alert = receiver.taken(hook).front();
  EXPECT_THAT(alert.value("text", ""), HasSubstr(": rds cannot be reached (20161114)\n  rds: Can't connect"));
  EXPECT_THAT(alert.value("text", ""), HasSubstr("\n  blocks 1 node: report\n"));
  EXPECT_THAT(alert.value("text", ""),
              ::testing::EndsWith(fmt::format("to go on: daysync rerun -c {}/daysync.yaml --failed",
                                              project.folder().path().string())));
  ASSERT_TRUE(eventually([&] { return out({"why"}).contains("fails 300 nodes: t0, t1"); }));
  EXPECT_THAT(out({"why"}), ::testing::StartsWith("Root cause: rds cannot be reached (20161114)\n"));
  EXPECT_THAT(out({"why", "report"}), HasSubstr("to go on: daysync rerun --failed\n"));

  project.start_daemon({});  // after kill -9
  server.restart();
  out({"rerun", "--failed"});
  EXPECT_EQ(warehouse.value("select * from total"), "306");
  EXPECT_EQ(out({"why"}), "Nothing has failed, and nothing is held back.\n");
  // A channel keeps its order, so nothing else was queued before the recovery.
  ASSERT_TRUE(gets_told(2));
  EXPECT_THAT(told(), ElementsAre("failure: rds cannot be reached", "recovery: recovered"));
  EXPECT_EQ(receiver.taken(hook).back().at("incidents"), alert.at("incidents"));
}

TEST_F(Outage, AGroupThatCannotBeListedSharesTheCauseOfItsSourceAndIsRecoveredWithIt) {
  const TestDatabase source(Engine::sqlite);
  source.execute("create table t1 (id int); create table t2 (id int); insert into t2 values (7)");
  const TestDatabase warehouse(Engine::sqlite);
  const auto with_source = [&](const std::string& url) {
    define(fmt::format(R"(connections: {{rds: '{}', dw: '{}'}}
nodes:
  ods: {{kind: full, from: rds.*, to: "dw.ods_${{table}}"}}
  one: {{kind: full, from: rds, query: select 1 as id, to: dw.one}}
)",
                       url, warehouse.url()));
  };
  with_source("sqlite:missing/shop.db");
  out({"run", "--date", "20161114"}, 1);
  with_source(source.url());
  out({"rerun", "--failed"});
  EXPECT_EQ(warehouse.value("select id from ods_t2"), "7");
  EXPECT_THAT(told(), ElementsAre("failure: rds cannot be opened", "recovery: recovered"));
}

TEST_F(Outage, ARefusedLoginAFullDiskAndAWrongColumnAreThreeCauses) {
  const TestDatabase source(Engine::postgresql);
  const TestDatabase warehouse(Engine::postgresql);
  source.execute("create table t (id int)");
  const auto fills = [](const char* name) {
    return fmt::format(
        "  {0}: {{kind: sql, connection: dw, sql: \"select 1; do $$ begin raise disk_full using "
        "message = 'could not extend {0}'; end $$\"}}\n",
        name);
  };
  define(fmt::format(R"(connections:
  src: '{0}'
  dw: '{1}'
  locked: 'postgresql://{2}:wrong-password@127.0.0.1:{3}/{4}'
nodes:
  a: {{kind: full, from: locked.t, to: dw.a}}
  b: {{kind: full, from: locked.t, to: dw.b}}
  c: {{kind: full, from: src.t, to: dw.c, columns: [nothing]}}
)",
                     source.url(), warehouse.url(), source.server().user, source.server().port,
                     source.name()) +
         fills("d") + fills("e"));
  const std::string end = out({"run", "--date", "20161114"}, 1);
  EXPECT_THAT(end, HasSubstr("3 root causes:"));
  EXPECT_THAT(end, HasSubstr("fails 2 nodes: d, e"));
  // With no daemon, the command itself has delivered them.
  EXPECT_THAT(told(), ::testing::UnorderedElementsAre("failure: locked refuses access", "failure: c failed",
                                                      "failure: the disk of dw, locked, src is full"));
}

TEST_F(Outage, APersonAtATerminalIsNotToldWhatTheyHaveJustSeen) {
  define("nodes:\n  watched: {kind: shell, command: exit 3}\n  unwatched: {kind: shell, command: exit 4}\n");
  project.start_daemon();
  Command at_terminal = project.command({});
  at_terminal.argv = {"script", "--quiet", "--return", "--command", "\"$BINARY\" run watched", "/dev/null"};
  at_terminal.env["BINARY"] = DAYSYNC_BINARY;
  const ProcessResult seen = run_process(at_terminal);
  EXPECT_THAT(seen.out, HasSubstr("watched failed")) << seen;
  project.start_daemon();
  out({"run", "unwatched"}, 1);
  ASSERT_TRUE(gets_told(1));
  out({"mark-done", "unwatched"});
  ASSERT_TRUE(gets_told(2));
  EXPECT_THAT(told(), ElementsAre("failure: unwatched failed", "recovery: recovered"));
}

TEST_F(Outage, ADeadlineThatPassedWhileTheDaemonWasDownIsToldAtItsStart) {
  define(
      "nodes:\n  slow: {kind: shell, schedule: '00:00', deadline: '00:00:01', command: 'exec tail -f "
      "/dev/null'}\n"
      "  gate: {kind: shell, schedule: manual, command: 'true'}\n");
  out({"run", "gate"});
  // As a daemon would have left it two days ago.
  output_of({.argv = {"sqlite3", project.folder().path() / "state/history.db",
                      "replace into alert_memory values (0, (strftime('%s') - 2 * 86400) * 1000000)"}});
  project.start_daemon({});
  ASSERT_TRUE(gets_told(1));
  EXPECT_THAT(
      told(),
      ElementsAre(::testing::MatchesRegex("deadline: the deadline of .* 00:00:01 was missed by slow .*")));
}

}  // namespace
}  // namespace daysync::testing
