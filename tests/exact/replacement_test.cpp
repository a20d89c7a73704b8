#include <fmt/format.h>

#include <csignal>

#include "pipeline.hpp"
#include "tests/support/eventually.hpp"

namespace daysync::testing {
namespace {

using ::testing::ElementsAre;

Lines merge_nodes(std::string_view merge_keys) {
  return {"delta: {kind: incremental, from: src.t, cursor: seen, to: dw.delta, partition: 'ds=${bizdate}'}",
          fmt::format("whole: {{kind: merge, from: dw.delta, to: dw.whole, {}}}", merge_keys)};
}

TEST_P(AnyRoute, ARerunLeavesNoneOfTheOldRows) {
  fill_source(30, "int", "0");
  configure_daily_copy();
  ASSERT_TRUE(succeeded(run()));
  for (const int left : {5, 0}) {
    source.execute(fmt::format("delete from t where id > {}", left));
    ASSERT_TRUE(succeeded(rerun()));
    EXPECT_EQ(warehouse.value("select count(*) from copy"), std::to_string(left));
  }
}

TEST_P(AnyRoute, AViewOfTheTargetShowsTheNewRows) {
  fill_source(1, "int", "1");
  configure_copy();
  ASSERT_TRUE(succeeded(run()));
  warehouse.execute("create view seen as select v from copy");
  source.execute("update t set v = 2");
  ASSERT_TRUE(succeeded(run(second_day)));
  EXPECT_EQ(warehouse.value("select v from seen"), "2");
}

TEST_P(AnyRoute, AMergeTakesWholeRowsKeepsDeletedOnesAndNeverRollsBack) {
  source.execute(
      "create table t (id int primary key, team int, seen date); "
      "insert into t values (1, 5, '2024-01-02'), (2, 6, '2024-01-02')");
  Lines nodes = merge_nodes("key: id");
  nodes.emplace_back("same: {kind: mirror, from: src.t, cursor: seen, to: dw.same}");
  configure(nodes);
  ASSERT_TRUE(succeeded(run()));
  source.execute("update t set team = null, seen = '2024-01-03' where id = 1; delete from t where id = 2");
  ASSERT_TRUE(succeeded(run(second_day)));
  ASSERT_TRUE(succeeded(run("20240104")));  // an empty increment
  ASSERT_TRUE(succeeded(rerun(first_day)));
  EXPECT_THAT(warehouse.lines("select id, team from whole order by id"), ElementsAre("1|NULL", "2|6"));
  EXPECT_THAT(warehouse.lines("select id, team from same"), ElementsAre("1|NULL"));
}

TEST_P(AnyRoute, ARepeatedKeyFailsAMergeUnlessItsVersionSettlesIt) {
  source.execute(
      "create table t (id int, edit int, v text, seen date); insert into t values "
      "(77, 3, 'new', '2024-01-02'), (77, 1, 'old', '2024-01-02'), (77, 3, 'new', '2024-01-02')");
  configure(merge_nodes("key: id"));
  EXPECT_TRUE(failed_naming(run(), {"id=77"}));
  configure(merge_nodes("key: id, version: edit"));
  ASSERT_TRUE(succeeded(run()));
  EXPECT_THAT(warehouse.lines("select id, edit, v from whole"), ElementsAre("77|3|new"));
}

TEST_P(AnyRoute, ANullInAKeyFailsAMerge) {
  source.execute(
      "create table t (shop int, item int, seen date); insert into t values (1, null, '2024-01-02')");
  configure(merge_nodes("key: [shop, item]"));
  EXPECT_TRUE(failed_naming(run(), {"item", "NULL"}));
}

TEST_P(IntoPostgres, ReplacingTablesNeverCascadesToThoseThatReferToThem) {
  fill_source(2, "int", "9");
  warehouse.execute(
      "create table a (id int primary key, v int); create table b (id int primary key, v int); "
      "create table link (a int references a on delete cascade, b int references b);");
  configure({"a: {kind: full, from: src.t, to: dw.a}", "b: {kind: full, from: src.t, to: dw.b}"});
  ASSERT_TRUE(succeeded(run()));
  warehouse.execute("insert into link values (1, 2)");
  const ProcessResult result = rerun();
  EXPECT_THAT(warehouse.lines("select * from link"), ElementsAre("1|2")) << result;
  EXPECT_EQ(warehouse.value("select count(*) from a join b using (id)"), "2");
}

TEST_P(AnyRoute, ALoadThatFailsLateLeavesTheOldRows) {
  fill_source(20'000, "int", "1");
  warehouse.execute("create table copy (id int, v int not null)");
  configure_copy();
  ASSERT_TRUE(succeeded(run()));
  source.execute("update t set v = 2; update t set v = null where id = 20000");
  EXPECT_TRUE(failed_naming(rerun(), {"id=20000"}));
  EXPECT_THAT(warehouse.lines("select v, count(*) from copy group by v"), ElementsAre("1|20000"));
}

// A run whose source has sent many rows, and now waits for ever.
class StalledLoad : public Pipeline {
 protected:
  void SetUp() override {
    fill_source(20'000, "int", "1");
    configure_copy();
    ASSERT_TRUE(succeeded(run()));
    configure_copy(fmt::format(", where: 'case when id < 20000 then true else {} end'",
                               from(Engine::mysql) ? "sleep(id) = 0" : "pg_sleep(id) is not null"));
    source.execute("update t set v = 2");
    loader.emplace(project.command({"rerun", "--date", first_day}));
    ASSERT_TRUE(eventually([&] { return !sleepers().empty() || !loader->running(); }));
    ASSERT_TRUE(loader->running()) << loader->wait();
  }

  void TearDown() override { end_sleepers(); }

  Lines sleepers() const {
    return source.lines(
        from(Engine::mysql)
            ? "select id from information_schema.processlist where db = database() and state = 'User sleep'"
            : "select pid from pg_stat_activity where datname = current_database() and wait_event = "
              "'PgSleep'");
  }

  void end_sleepers() const {
    for (const std::string& id : sleepers()) {
      // It may have ended since.
      run_process(
          source.client(from(Engine::mysql) ? "kill " + id : "select pg_terminate_backend(" + id + ")"));
    }
  }

  void expect_old_rows() const {
    EXPECT_THAT(warehouse.lines("select v, count(*) from copy group by v"), ElementsAre("1|20000"));
  }

  std::optional<Process> loader;
};

TEST_P(StalledLoad, KillingDaysyncLeavesTheOldRows) {
  loader->signal(SIGKILL);
  loader->wait();
  expect_old_rows();
}

TEST_P(StalledLoad, AStreamThatTheServerCutsFailsAndLeavesTheOldRows) {
  end_sleepers();
  EXPECT_TRUE(failed_naming(loader->wait(), {"src"}));
  expect_old_rows();
}

INSTANTIATE_TEST_SUITE_P(, StalledLoad, ::testing::ValuesIn(routes_from({Engine::mysql, Engine::postgresql})),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace daysync::testing
